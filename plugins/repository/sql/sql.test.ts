import { existsSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { DatabaseSync } from '@photostructure/sqlite'
import { exactNumber } from 'trawld/sdk/content'
import { createInstance } from 'trawld/sdk/testing'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import sql from './index.ts'
import { testDatabase } from './test/suite.ts'
import { dateOf } from './values.ts'

const folder = mkdtempSync(join(tmpdir(), 'trawld-sql-'))
const path = join(folder, 'shop.db')
const database = new DatabaseSync(path)
database.exec(`
  PRAGMA synchronous = OFF;
  CREATE TABLE numbers AS
  WITH RECURSIVE up (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up LIMIT 2500) SELECT n FROM up`)
afterAll(() => {
  database.close()
  rmSync(folder, { recursive: true })
})

testDatabase({
  options: () => ({ path }),
  async run(statement, values: any[] = []) {
    // Texts go as bytes, since the driver would end one at a NUL.
    const marks = values.map((value) => (typeof value === 'string' ? 'CAST(? AS TEXT)' : '?'))
    const bound = values.map((value) => (typeof value === 'string' ? Buffer.from(value) : value))
    database.prepare(statement.replaceAll('?', () => marks.shift() as string)).run(...bound)
  },
  types: { timestamp: 'text', bytes: 'blob', binaryKey: 'blob' },
  numbers: 'numbers',
  storesNul: true,
})

const signal = new AbortController().signal

async function open(more = {}) {
  const options = { path, query: 'SELECT n AS id FROM numbers', columns: { text: 'id' }, ...more }
  const instance = await createInstance(sql, options)
  onTestFinished(instance.close)
  return instance
}

test("does not keep the file's writers waiting while it lists", async () => {
  const pages: number[] = []
  const enqueue = (items) => {
    database.exec('UPDATE numbers SET n = n WHERE n = 1')
    pages.push(items.length)
  }
  await (await open()).seed({ queue: { enqueue }, signal } as any)
  expect(pages).toEqual([1000, 1000, 500])
})

test('follows a file that is replaced while the job goes on', async () => {
  const exported = join(folder, 'export.db')
  function exportRow(id: number) {
    const draft = new DatabaseSync(`${exported}.draft`)
    draft.exec(`PRAGMA synchronous = OFF; CREATE TABLE numbers AS SELECT ${id} AS n`)
    draft.close()
    renameSync(`${exported}.draft`, exported)
  }
  const listed: string[] = []
  const enqueue = (items) => listed.push(...items.map(({ id }) => id))
  exportRow(1)
  const instance = await open({ path: exported })
  await instance.seed({ queue: { enqueue }, signal } as any)
  exportRow(2)
  const outcome = await instance.process?.({ id: '2', attempt: 1 } as any, { signal } as any)
  expect(outcome?.status).toBe('ok')
  exportRow(3)
  await instance.seed({ queue: { enqueue }, signal } as any)
  expect(listed).toEqual(['1', '3'])
})

test('denies a reader whose name is padded, as PostgreSQL pads a char(n)', async () => {
  const query = "SELECT 1 AS id, 'bob     ' AS banned"
  const instance = await open({ query, columns: { text: ['id'], deny: 'banned' } })
  const outcome = await instance.process?.({ id: '1', attempt: 1 } as any, { signal } as any)
  expect(outcome).toMatchObject({ document: { acl: [{ deny: ['bob'] }] } })
})

test('refuses a missing file without making it, and a file of another kind', async () => {
  const other = join(folder, 'other.db')
  await expect(open({ path: other })).rejects.toThrow(/no SQLite file at .*other.db/)
  expect(existsSync(other)).toBe(false)
  writeFileSync(other, 'id,note\n'.repeat(100))
  const check = async () => (await open({ path: other })).check?.({ signal })
  await expect(check()).rejects.toThrow(/other.db: file is not a database/)
})

test('refuses a request for TLS that the MySQL driver would ignore', async () => {
  const url = 'mysql://127.0.0.1/shop?ssl-mode=REQUIRED'
  await expect(open({ path: undefined, url })).rejects.toThrow(/ask MySQL for TLS with/)
})

test('makes a number only of what a double holds exactly', () => {
  const texts = ['9.50', '-0.000001', '9007199254740993', '0.1234567890123456789', 'NaN']
  expect(texts.map(exactNumber)).toEqual([9.5, -0.000001, ...texts.slice(2)])
})

test('reads dates as databases keep them', () => {
  const noon = new Date('2026-01-02T12:00:00Z')
  const spellings = [+noon, +noon / 1000, '2026-01-02 12:00', '2026-01-02T13:00:00+01:00']
  for (const value of spellings) expect(dateOf(value)).toEqual(noon)
  for (const value of [null, '0000-00-00 00:00:00', 'infinity']) {
    expect(dateOf(value)).toBeUndefined()
  }
})
