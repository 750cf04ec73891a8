import * as fs from 'node:fs'
import { dirname, join } from 'node:path'
import { DatabaseSync } from '@photostructure/sqlite'
import fc from 'fast-check'
import { checkOutput } from 'trawld/sdk/testing'
import { describe, expect, test, vi } from 'vitest'
import {
  call,
  instanceOf,
  listOf,
  scratchFolder,
  startWriter,
  upsert,
} from '../jsonl/test/fixtures.ts'
import search from './index.ts'

async function open(documents = {}, dataDir = scratchFolder()) {
  const output = await instanceOf(search, {}, { dataDir })
  const changes = Object.entries(documents).map(([id, document]) =>
    upsert(id, typeof document === 'string' ? { text: document } : document),
  )
  if (changes.length > 0) await output.write(changes, call)
  const hits = (text, more = {}) => output.search({ text, limit: 999, offset: 0, ...more }, call)
  const ids = async (text, more = {}) => (await hits(text, more)).map(({ id }) => id)
  return { output, hits, ids, dataDir, path: join(dataDir, 'search', 'index.db') }
}

function execute(path, sql) {
  const database = new DatabaseSync(path)
  database.exec(sql)
  database.close()
}

const highlighted = (hit) => hit.highlights.map((span) => hit.snippet.slice(...span))
const filler = (count) => ' filler'.repeat(count)

test('keeps the contract', async () => {
  const { hits, dataDir } = await open()
  const inDataDir = { ...search, create: (config) => search.create(config, { dataDir }) }
  // A hit has no key, but the contract's ids end with the digit that its keys repeat.
  const read = async () =>
    (await Promise.all(['one', 'two', 'three'].map((word) => hits(word))))
      .flat()
      .map(({ id, snippet }) => ({ key: id.at(-1), text: snippet }))
  await checkOutput(inDataDir, {}, { read })
})

describe('ranking', () => {
  test('puts a phrase before near words, and those before scattered ones', async () => {
    const { ids } = await open({
      scattered: `skip skip skip ${filler(20)} locked locked locked`,
      near: 'locked rows are the ones to skip',
      phrase: `${filler(500)} SKIP LOCKED`,
      half: 'skip',
    })
    expect(await ids('skip locked')).toEqual(['phrase', 'near', 'scattered'])
    expect(await ids('"skip locked"')).toEqual(['phrase'])
    expect(await ids('skip locked', { limit: 1, offset: 1 })).toEqual(['near'])
  })

  test('puts titles first, the closest one leading', async () => {
    const { ids } = await open({
      body: 'select select select',
      longer: { title: 'SELECT INTO' },
      exact: { title: 'SELECT', text: filler(500) },
    })
    expect(await ids('select')).toEqual(['exact', 'longer', 'body'])
  })
})

test.each([
  ['Les cafés', 'CAFE'],
  ['rows are locked', 'locks'],
  ['an e\u0301cole', 'école'],
  ['the ﬁrst hy\u00adphen', 'first hyphen'],
  ['before\0after', 'after'],
  ['今日の東京の天気は晴れです', '東京'],
  ['今日の東京の天気は晴れです', '天気東京'],
  ['使用PostgreSQL数据库', 'postgresql 数据'],
  ['我的猫很可爱', '猫'],
  ['서울에서 만나요', '서울'],
  ['ภาษาไทยง่ายมาก', 'ไทย'],
  ['Привет, мир', 'привет'],
])('%j is found by %j', async (text, query) => {
  const { ids } = await open({ wanted: text, other: '京の東 and other words' })
  expect(await ids(query)).toEqual(['wanted'])
})

test('any query is only words', async () => {
  const { ids, hits } = await open({ a: 'cats or dogs near title', b: 'cats' })
  for (const query of ['cats OR dogs', 'NEAR (cats dogs)', 'title: -cats*', '"dogs', '^dogs ＂']) {
    expect(await ids(query)).toEqual(['a'])
  }
  expect(await ids(' * "" ')).toEqual([])
  await expect(ids('a'.repeat(1001))).rejects.toThrow('at most 1000 characters')

  const piece = fc.oneof(
    fc.constantFrom(...'" \' ( ) * : ^ + - , \0 \ud800 AND NOT cats 東'.split(' '), ' '),
    fc.string({ unit: 'binary', maxLength: 3 }),
  )
  const findsOnlyWhatIsThere = fc.asyncProperty(fc.array(piece), async (pieces) => {
    for (const hit of await hits(pieces.join(''))) expect(hit.snippet).toMatch(/^cats/)
  })
  await fc.assert(findsOnlyWhatIsThere, { seed: 1, numRuns: 300 })
})

test('a hit has its source, and a snippet around the closest match', async () => {
  const source = { id: 'a\0b', part: 2, url: 'https://example.org/', title: 'Title' }
  const text = `skip${filler(99)} 😀 \x02\x1b use\n\nSKIP LOCKED here${filler(99)}`
  const { hits } = await open({ a: { ...source, text }, b: '今日の東京の天気' })

  const [hit] = await hits('skip locked')
  expect(hit).toMatchObject({ job: 'j', ...source })
  expect(hit.snippet).toMatch(/^…filler .* 😀 use SKIP LOCKED here .* filler…$/)
  expect(highlighted(hit)).toEqual(['SKIP LOCKED'])
  expect(await hits('東京')).toMatchObject([{ snippet: '今日の東京の天気', highlights: [[3, 5]] }])
})

test('a snippet is found deep in a large document that is full of other matches', async () => {
  const { hits } = await open({ a: `${'skip '.repeat(200_000)}locked${filler(9000)} end` })
  expect(highlighted((await hits('skip locked'))[0])).toEqual(['skip locked'])
  expect((await hits('skip'))[0].snippet).toMatch(/^…?skip .* skip…$/)
  expect(highlighted((await hits('end locked'))[0])).toHaveLength(1)
})

test('filters by job and by reader before it pages', async () => {
  const { ids } = await open({
    open: { text: 'word', job: 'other' },
    nobody: { text: 'word', acl: [{ allow: [] }] },
    staff: { text: 'word', acl: [{ allow: ['staff'], deny: ['eve'] }] },
    twoLevels: { text: 'word', acl: [{ allow: ['staff'] }, { allow: ['ann'] }] },
    notEve: { text: 'word', acl: [{ deny: ['eve'] }] },
  })
  expect(await ids('word')).toHaveLength(5)
  expect(await ids('word', { job: 'other', limit: 1 })).toEqual(['open'])
  expect(await ids('word', { exceptJobs: ['j', 'absent'], limit: 1 })).toEqual(['open'])
  expect(await ids('word', { exceptJobs: ['j'], job: 'j' })).toEqual([])
  expect(await ids('word', { reader: [] })).toEqual(['notEve', 'open'])
  expect(await ids('word', { reader: ['ann'] })).toEqual(['notEve', 'open'])
  expect(await ids('word', { reader: ['staff', 'eve'], limit: 1 })).toEqual(['open'])
  expect(await ids('word', { reader: ['staff', 'ann'], job: 'j' })).toEqual([
    'notEve',
    'staff',
    'twoLevels',
  ])
})

test('searching, listing or checking before any run creates nothing', async () => {
  const { output, ids, dataDir } = await open()
  await output.check(call)
  expect(await ids('word')).toEqual([])
  expect(await listOf(output)).toEqual([])
  expect(fs.readdirSync(dataDir)).toEqual([])
})

describe('a listing', () => {
  test("gives ids exactly, passes other jobs' records, and lets them write", async () => {
    const odd = { id: `\0 é 🙂${'東'.repeat(8000)}`, part: 0 }
    const { output, dataDir } = await open({ first: odd })
    const others = Array.from({ length: 4001 }, (_, at) => upsert(`other${at}`, { job: 'other' }))
    await output.write([...others, upsert('last')], call)
    const other = await open({}, dataDir)
    const records: unknown[] = []
    for await (const record of output.list({ ...call, job: 'j' })) {
      await other.output.write([upsert('other0', { job: 'other' })], call)
      records.push(record)
    }
    expect(records).toEqual([
      { key: 'first', ...odd },
      { key: 'last', id: 'last' },
    ])
  })

  test('fails if the index is removed under it', async () => {
    const { output, path } = await open({ a: 'word' })
    const listing = output.list({ ...call, job: 'j' })
    await listing.next()
    fs.rmSync(path)
    await expect(listing.next()).rejects.toThrow('was replaced while it was being listed')
  })
})

describe('the generation', () => {
  test('outlasts a restart, and the deletion of every record', async () => {
    const { output, dataDir } = await open({ a: 'word' })
    const first = await output.generation(call)
    await output.write([{ op: 'delete', key: 'a', job: 'j', id: 'a' }], call)
    await output.close()
    expect(await (await open({}, dataDir)).output.generation(call)).toBe(first)
  })

  const losses = {
    removed: (path) => fs.rmSync(path),
    'removed with its folder': (path) => fs.rmSync(dirname(path), { recursive: true }),
    truncated: (path) => fs.truncateSync(path),
    'emptied with SQL': (path) => execute(path, 'DELETE FROM words'),
    'overwritten with an older copy': (path) => fs.copyFileSync(`${path}.old`, path),
    'restored with its folder': (path) =>
      fs.cpSync(`${dirname(path)}.old`, dirname(path), { recursive: true }),
  }

  test.each(Object.keys(losses))('changes when the index is %s', async (loss) => {
    const { output, path, dataDir } = await open({ oldest: 'word' })
    fs.cpSync(dirname(path), `${dirname(path)}.old`, { recursive: true })
    fs.copyFileSync(path, `${path}.old`)
    await output.write([upsert('older', { text: 'word' })], call)
    const before = await output.generation(call)
    const searcher = await open({}, dataDir)
    expect(await searcher.ids('word')).toHaveLength(2)

    losses[loss](path)
    expect(await searcher.ids('word')).toEqual([])
    const after = await output.generation(call)
    expect(after).not.toBe(before)
    await output.write([upsert('new', { text: 'word' })], call)
    expect(await searcher.ids('word')).toEqual(['new'])
    expect(await output.generation(call)).toBe(after)
  })

  test('heeds a count of writes that an earlier release left beside the index', async () => {
    const { output, path, dataDir } = await open({ a: 'word' })
    const before = await output.generation(call)
    fs.rmSync(join(dataDir, 'search.writes'))
    fs.writeFileSync(`${path}.writes`, `${before} 1\n`)
    expect(await output.generation(call)).toBe(before)
    fs.writeFileSync(`${path}.writes`, `${before} 2\n`)
    expect(await output.generation(call)).not.toBe(before)
  })
})

test('a newer format, or a damaged file, is refused with the remedy', async () => {
  const { output, ids, path } = await open({ a: 'word' })
  execute(path, 'PRAGMA user_version = 2')
  await expect(ids('word')).rejects.toThrow(`${path} has a newer format (2, not 1). Upgrade`)
  await expect(output.write([upsert('b')], call)).rejects.toMatchObject({ name: 'StopRun' })

  fs.writeFileSync(path, 'not an index '.repeat(99))
  await expect(output.check(call)).rejects.toThrow(/not a database.*Remove the file/)
})

test.skipIf(process.platform === 'win32')(
  'concurrent writers that are killed lose nothing that they acknowledged',
  async () => {
    const { output, ids, dataDir } = await open()
    const before = await output.generation(call)
    const writers = ['a', 'b'].map((name) => startWriter('search', dataDir, name))
    await vi.waitUntil(() => writers.every((writer) => writer.acknowledged().length > 3), 30_000)
    await Promise.all(writers.map((writer) => writer.kill()))

    expect(await output.generation(call)).toBe(before)
    const acknowledged = writers.flatMap((writer) => writer.acknowledged())
    expect(await ids('filler')).toEqual(expect.arrayContaining(acknowledged))
  },
)
