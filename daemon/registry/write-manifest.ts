// The last step of the build.

import { chmod, readdir, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { pluginKinds } from '../../plugin-sdk/kinds.ts'
import { builtPath } from '../installation.ts'
import { definitionsIn, describe } from '../runner/host/load-plugin.ts'
import { bundledUrl, manifestPath } from './bundled.ts'

const manifest = []
for (const kind of pluginKinds) {
  for (const name of await readdir(join(dirname(manifestPath), kind))) {
    const module = await import(bundledUrl({ kind, name }))
    manifest.push(...definitionsIn(module.default).map(describe))
  }
}
await writeFile(manifestPath, JSON.stringify(manifest))
await chmod(builtPath('daemon/cli/main.js'), 0o755)
