import { dirname } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { endsWithin } from '../async.ts'
import { systemClock } from '../clock.ts'
import { digest } from '../digest.ts'
import { messageOf } from '../errors.ts'
import type { Launcher } from '../runner/launcher.ts'
import type { PluginCode } from '../runner/protocol.ts'
import type { Registered } from './catalog.ts'
import { contentDigest } from './content-digest.ts'
import { type DropIn, filesAt } from './discover.ts'
import { packagesOf } from './packages.ts'

const IMPORT_MS = 10_000

export interface Probed {
  plugins: Registered[]
  /** The files that it imported, or tried to. */
  imports: string[]
  /** The files and folders of the packages that it depends on. */
  packages?: string[]
  error?: string
}

/** esbuild's "Transform failed with 1 error:\nfile:line:column: ERROR: …", on one line. */
function tidy(message: string): string {
  return (
    message
      .replace(/^Transform failed with \d+ errors?:\n(.*?):\d+: ERROR:/, '$1:')
      .split('\n')[0] ?? ''
  )
}

/** Imports a drop-in in a runner of its own, and takes the snapshot that later runners load. */
export async function probe(dropIn: DropIn, launcher: Launcher): Promise<Probed> {
  const { path, entry, folder } = dropIn
  const url = pathToFileURL(entry).href
  const runner = launcher.launch({ stallTimeout: IMPORT_MS / 2, codes: [] })
  let code: PluginCode | undefined
  try {
    const described = runner.rpc.call('describe', { url, sources: {} })
    if (!(await endsWithin(systemClock, IMPORT_MS, described))) {
      throw new Error(`it did not finish loading within ${IMPORT_MS / 1000}s`)
    }
    const { plugins, sources, error } = await described
    const imports = Object.keys(sources).map((source) => fileURLToPath(source))
    if (error) return { plugins: [], imports, error: tidy(error) }

    // The imported text is hashed, not the files, which may have been saved again since.
    const others = folder ? (await filesAt(folder)).filter((file) => !imports.includes(file)) : []
    const own = [Object.values(sources).sort(), await contentDigest(dirname(entry), others)]
    const texts = Object.entries(sources).map(
      ([file, text]) => [fileURLToPath(file), text] as const,
    )
    const { hash, paths: packages } = await packagesOf([...imports, ...others], new Map(texts))
    const build = digest(hash ? [...own, hash] : own)
    code = { url, sources }
    const registered = { source: path, code, build }
    return { plugins: plugins.map((plugin) => ({ ...plugin, ...registered })), imports, packages }
  } catch (error) {
    return {
      plugins: [],
      imports: [],
      error: messageOf(error).replace('the runner died: ', 'while loading, '),
    }
  } finally {
    // It has loaded exactly the snapshot, so a job that is waiting for this plugin can have it.
    if (code) launcher.recycle(runner, [code])
    else runner.kill()
  }
}
