import { chmodSync, readdirSync, statSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { claim } from '../../daemon/cli/data-dir.ts'
import { createFolder } from '../../plugins/repository/filesystem/test/folder.ts'

/** Opens a data directory that has these files, and gives the names that others are shut out of. */
async function privateAfterOpening(files: Record<string, string>) {
  const { root, at } = createFolder(files)
  const names = () => ['.', ...readdirSync(root)].sort()
  for (const name of names()) chmodSync(at(name), 0o755)
  const found = await claim(root, 'test')
  if ('store' in found) await found.store.close()
  return names().filter((name) => (statSync(at(name)).mode & 0o077) === 0)
}

describe.skipIf(process.platform === 'win32')('an existing data directory', () => {
  test('becomes private', async () => {
    const names = await privateAfterOpening({ 'search/index.db': '', 'embed/cache.db': '' })
    expect(names).toEqual(['.', 'embed', 'holder.json', 'search', 'store'])
  })

  test("keeps its mode, and that of the user's own folders, if it has another use", async () => {
    const files = { 'notes.md': '', 'git/project/a.md': '', 'search/index.db': '' }
    expect(await privateAfterOpening(files)).toEqual(['holder.json', 'search', 'store'])
  })
})
