import { spawn } from 'node:child_process'
import { existsSync, mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { startJanitor } from './janitor.ts'

vi.mock('node:child_process', { spy: true })

test("the browser's folder is removed though the janitor was killed", async () => {
  const folder = mkdtempSync(join(tmpdir(), 'trawld-janitor-'))
  const janitor = startJanitor(folder)
  vi.mocked(spawn).mock.results[0].value.kill('SIGKILL')
  await janitor.cleanUp()
  expect(existsSync(folder)).toBe(false)
})
