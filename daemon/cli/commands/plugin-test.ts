import { spawnSync } from 'node:child_process'
import { readdir, stat } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { TrawldError } from '../../errors.ts'
import { builtPath } from '../../installation.ts'

const TEST = /\.(test|spec)\.m?[jt]s$/

async function testsAt(path: string): Promise<string[]> {
  const found = await stat(path).catch(() => undefined)
  if (found?.isDirectory()) {
    const names = (await readdir(path)).filter(
      (name) => name !== 'node_modules' && !name.startsWith('.'),
    )
    const inner = await Promise.all(names.map((name) => testsAt(join(path, name))))
    return [...new Set(inner.flat())].sort()
  }
  if (TEST.test(path)) return found ? [path] : []
  return /\.m?[jt]s$/.test(path) ? testsAt(path.replace(/\.\w+$/, '.test$&')) : []
}

/** Runs `node:test` files with the loader that runners use, so `trawld/sdk` resolves as it does there. */
export async function testPlugin(path: string): Promise<number> {
  const files = await testsAt(resolve(path))
  if (files.length === 0) {
    throw new TrawldError('no_such_file', `there is no *.test.ts file for ${path}`)
  }
  const script = builtPath('daemon/runner/process/import-files.js')
  const { status } = spawnSync(process.execPath, ['--test-reporter=spec', script, ...files], {
    stdio: 'inherit',
  })
  return status === 0 ? 0 : 1
}
