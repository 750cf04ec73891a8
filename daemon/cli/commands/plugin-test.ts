import { spawnSync } from 'node:child_process'
import { readdir } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { TrawldError } from '../../errors.ts'
import { builtPath } from '../../installation.ts'
import { statOf } from '../../registry/discover.ts'
import { dropInNamed } from '../named-drop-in.ts'
import type { CommonFlags } from '../session.ts'

const TEST = /\.(test|spec)\.m?[jt]s$/

async function testsAt(path: string): Promise<string[]> {
  const found = await statOf(path)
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
export async function testPlugin(path: string, flags: CommonFlags): Promise<number> {
  const named = (await statOf(path)) ? undefined : await dropInNamed(path, flags)
  const files = await testsAt(named?.path ?? resolve(path))
  if (files.length === 0) {
    throw new TrawldError('no_such_file', `there is no *.test.ts file for ${path}`)
  }
  const script = builtPath('daemon/runner/process/import-files.js')
  const { status } = spawnSync(process.execPath, ['--test-reporter=spec', script, ...files], {
    stdio: 'inherit',
  })
  return status === 0 ? 0 : 1
}
