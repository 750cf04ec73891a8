import { mkdirSync, readdirSync, symlinkSync } from 'node:fs'
import { defineRepository, localPath, z } from 'trawld/sdk'
import { createPathRules, pathOptions } from 'trawld/sdk/content'
import { createInstance } from 'trawld/sdk/testing'
import { expect, test, vi } from 'vitest'
import { backup } from '../../daemon/backup/backup.ts'
import { describe } from '../../daemon/runner/host/load-plugin.ts'
import { checkDocument } from '../../daemon/runner/host/validate.ts'
import { openLevelStore } from '../../daemon/store/level/open.ts'
import search from '../../plugins/output/search/index.ts'
import { compilePattern } from '../../plugins/repository/web/patterns.ts'
import chunk from '../../plugins/transformation/chunk/index.ts'
import { project } from '../helpers/drop-ins.ts'
import { served } from '../helpers/served.ts'

const call = { signal: new AbortController().signal }
const excluding = (glob) => z.object(pathOptions).parse({ exclude: [glob] })

test.each([
  ['CURRENT', undefined],
  ['MANIFEST', undefined],
  ['MANIFEST', 'garbage '.repeat(9)],
  ['.ldb', undefined],
  ['.ldb', 'garbage '.repeat(99)],
])('a store whose %s is damaged is refused, with the way forward (%#)', async (part, content) => {
  const here = project()
  // The second opening turns the log into a table.
  for (const _ of [1, 2]) await (await openLevelStore(here.dir))?.close()
  const name = readdirSync(here.dir).find((name) => name.includes(part)) as string
  if (content) here.write({ [name]: content })
  else here.remove(name)
  const tables = () => readdirSync(here.dir).filter((name) => name.endsWith('.ldb'))
  const before = tables()
  await expect(openLevelStore(here.dir)).rejects.toThrow(/is damaged: .+\nMove .* aside.*restore/)
  expect(tables()).toEqual(before)
})

test('a backup replaces an older backup, and no other file', async () => {
  const { daemon } = (await served(['a'])).machine
  const here = project({ 'trawld.yaml': 'jobs:' })
  for (const _ of [1, 2]) await backup(daemon, here.path('backup.gz'))
  await expect(backup(daemon, here.path('trawld.yaml'))).rejects.toThrow('not a trawld')
  expect(here.read('trawld.yaml')).toBe('jobs:')
})

test.each([
  ['“*.md”', 'curly quotes'],
  ['private\\x.txt', 'backslash'],
  ['private\\*.txt', 'backslash'],
  ['private\notes', 'backslash'],
  ['a.txt, b.md', 'several globs'],
  ['*.txt;*.md', 'several globs'],
  ['*.txt *.md', 'several globs'],
])('the pattern %j is refused for paths and for URLs', (glob, cause) => {
  expect(() => excluding(glob)).toThrow(cause)
  expect(() => compilePattern(glob)).toThrow(cause)
})

test('braces are for paths only, and a bare comma for URLs only', () => {
  expect(() => compilePattern('*.{pdf,doc}')).toThrow('braces')
  expect(() => excluding('a.txt,b.md')).toThrow('several globs')
  expect(compilePattern('/a,b')(new URL('http://site.test/a,b'))).toBe(true)
})

test.each([
  ['/srv/docs/private', 'private/a'],
  ['/srv/docs/*.md', 'a.md'],
  ['Doe[,] Jane', 'Doe, Jane/a'],
  ['\\[old\\]', '[old]/a'],
])('the pattern %s keeps out %s', (glob, path) => {
  const rules = createPathRules({ ...excluding(glob), path: '/srv/docs' })
  expect([path, 'x/private/a.txt'].filter(rules)).toEqual([path])
})

test('a Windows path is refused elsewhere', () => {
  expect(() => localPath().parse('C:\\out\\c.jsonl')).toThrow('Windows path')
})

test('chunk and search say once that a document was never extracted', async () => {
  const log = { warn: vi.fn() } as any
  const document = { id: 'a', body: new Blob(['x']) }
  const [splitter, index] = [
    await createInstance(chunk, {}, { log }),
    await createInstance(search, {}, { log }),
  ]
  for (const _ of [1, 2]) {
    await splitter.transform(document, call)
    await index.write([{ ...document, op: 'upsert', key: 'a', job: 'job' }], call)
  }
  await Promise.all([splitter.close(), index.close()])
  const warning = [expect.stringContaining('put extract')]
  expect(log.warn.mock.calls).toEqual([warning, warning])
})

test('an index that cannot be reached is not taken for an empty one', async () => {
  // A loop of links stands in for a lack of permission, which root never has.
  const here = project()
  mkdirSync(here.path('data'))
  symlinkSync('search', here.path('data/search'))
  const index = await createInstance(search, {}, { dataDir: here.path('data') })
  await expect(index.search?.({ text: 'a', limit: 1, offset: 0 }, call)).rejects.toThrow('ELOOP')
  await index.close()
})

test('readers joined by commas are refused, and names that have commas are not', async () => {
  const empty = { ...search, create: () => ({ write() {}, search: () => [] }) }
  const { call } = await served(['a'], { outputs: ['search'] }, { plugins: [empty] })
  await expect(call('search', { q: 'a', reader: 'hr,eng' })).rejects.toThrow('not with commas')
  await expect(call('search', { q: 'a', job: 'nope' })).rejects.toMatchObject({ status: 404 })
  await expect(call('search', { q: 'a'.repeat(1001) })).rejects.toMatchObject({ status: 400 })
  const reader = ['cn=hr,dc=example', 'Doe, Jane']
  expect(await call('search', { q: 'a', job: 'job', reader })).toMatchObject({ items: [] })
})

test('a request cannot pile up problems without end', async () => {
  const { call } = await served(['a'])
  await expect(
    call('putJob', { name: 'new', definition: { arguments: { a: Array(100_000).fill({}) } } }),
  ).rejects.toThrow('100,000 values')
  const definition = Object.fromEntries(Array.from({ length: 500 }, (_, at) => [`k${at}`, 1]))
  const { problems } = await call('putJob', { name: 'new', definition }).catch((error) => error)
  expect(problems).toHaveLength(100)
})

test("a misspelt key of a plugin's definition is refused", () => {
  const plugin = defineRepository({ name: 'a', create() {}, reportDeletions: true } as any)
  expect(() => describe(plugin)).toThrow('did you mean "reportsDeletions"?')
})

test.each([1709287200, 1709287200000])('modified: %d is read in its own unit', (modified) => {
  expect(checkDocument({ modified }, () => {}).modified).toBe('2024-03-01T10:00:00.000Z')
})
