import { defineTransformation } from 'trawld/sdk'
import { createInstance, createTestJob } from 'trawld/sdk/testing'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import sql from '../../plugins/repository/sql/index.ts'
import { testDatabase } from '../../plugins/repository/sql/test/suite.ts'
import { startMariadb, startPostgres } from './databases.ts'
import { call, expectSuccess } from './output-suite.ts'

const subjects = [
  {
    name: 'PostgreSQL',
    start: startPostgres,
    withValues: (text: string, at = 0) => text.replaceAll('?', () => `$${++at}`),
    types: { timestamp: 'timestamp', bytes: 'bytea', binaryKey: 'bytea' },
    series: (count: number) => `generate_series(1, ${count}) AS n`,
    storesNul: false,
    choice: 'mood',
    moment: `'2026-01-02 21:00:00.000001+09'::timestamptz`,
  },
  {
    name: 'MariaDB',
    start: startMariadb,
    withValues: (text: string) => text,
    types: { timestamp: 'datetime(6)', bytes: 'blob', binaryKey: 'binary(2)' },
    series: (count: number) => `(SELECT seq AS n FROM seq_1_to_${count}) AS numbers`,
    storesNul: true,
    choice: `enum('sad', 'glad')`,
    moment: 'FROM_UNIXTIME(1767355200.000001)',
  },
]

describe.each(subjects)('$name', ({ start, withValues, series, moment, choice, ...traits }) => {
  let database: Awaited<ReturnType<typeof start>>
  beforeAll(async () => {
    database = await start()
  })
  afterAll(() => database?.server.close())

  testDatabase({
    ...traits,
    options: () => database.options,
    run: (statement, values) => database.query(withValues(statement), values),
    numbers: series(2500),
  })

  function optionsFor(query: string, more = {}) {
    return { ...database.options, query, columns: { text: 'note' }, ...more }
  }

  async function jobOf(query: string, transformations: any[] = []) {
    const job = await createTestJob({ repository: [sql, optionsFor(query)], transformations })
    onTestFinished(job.close)
    return job
  }

  test("gives times in UTC, whatever the server's zone", async () => {
    const job = await jobOf(`SELECT 1 AS id, 'a' AS note, ${moment} AS at`)
    await expectSuccess(job)
    expect(job.records()[0].fields).toEqual({ at: '2026-01-02T12:00:00.000001Z' })
  })

  test('reads enums, JSON and floats', async () => {
    if (choice === 'mood') await database.query(`CREATE TYPE mood AS ENUM ('sad', 'glad')`)
    await database.query(
      `CREATE TABLE typed (id ${choice}, note text, tags json, share real, day date)`,
    )
    await database.query(`INSERT INTO typed VALUES ('glad', 'a', '{"a":[1]}', 0.1, '2026-01-02')`)
    const job = await jobOf('SELECT * FROM typed')
    await expectSuccess(job)
    expect(job.records()).toMatchObject([
      { id: 'glad', fields: { tags: { a: [1] }, share: 0.1, day: '2026-01-02' } },
    ])
    expect(job.logs.filter(({ level }) => level === 'warn')).toEqual([])
  })

  test('keeps every digit in JSON and in arrays', async () => {
    const long = '1234567890123456789'
    const isPostgres = choice === 'mood'
    const type = isPostgres ? 'jsonb' : 'json'
    await database.query(`CREATE TABLE exact (id integer, note text, barred ${type}, more json)`)
    await database.query(`INSERT INTO exact VALUES (1, 'a', '[${long}]', '{"é":${long}}')`)
    const arrays = `, ARRAY[${long}] AS a, ARRAY[${long}::numeric] AS b, ARRAY['${long}'::jsonb] AS c`
    const query = `SELECT exact.* ${isPostgres ? arrays : ''} FROM exact`
    const columns = { text: 'note', deny: 'barred' }
    const job = await createTestJob({ repository: [sql, optionsFor(query, { columns })] })
    onTestFinished(job.close)
    await expectSuccess(job)
    const fields = { more: { é: long }, ...(isPostgres && { a: [long], b: [long], c: [long] }) }
    expect(job.records()).toMatchObject([{ acl: [{ deny: [long] }], fields }])
  })

  test('names a column that the query gives twice', async () => {
    const { summary } = await (await jobOf('SELECT 1 AS id, 2 AS note, 3 AS id')).run()
    expect(summary.error).toMatch(/two columns named id|Duplicate column name 'id'/)
  })

  test('says that a password is wrong, without showing it', async () => {
    const instance = await createInstance(sql, optionsFor('SELECT 1', { password: 'hunter22' }))
    onTestFinished(instance.close)
    const error: any = await Promise.resolve(instance.check?.(call)).catch((error) => error)
    expect(error).toMatchObject({ name: 'StopRun', message: expect.stringMatching(/password/) })
    expect(error.message).not.toContain('hunter22')
  })

  test('throws when the server is killed in the middle of a listing', async () => {
    const query = `SELECT n AS id, 'a' AS note FROM ${series(1_000_000)}`
    const instance = await createInstance(sql, optionsFor(query))
    onTestFinished(instance.close)
    onTestFinished(() => database.server.start())
    const queue = { enqueue: () => database.server.kill() }
    await expect(instance.seed({ queue, ...call } as any)).rejects.toThrow()
  })

  test('loses nothing when the server is killed in the middle of a run', async () => {
    await database.query('CREATE TABLE many (id integer PRIMARY KEY, note text)')
    await database.query(`INSERT INTO many SELECT n, 'old' FROM ${series(1500)}`)
    let killed = false
    const killer = defineTransformation({
      name: 'killer',
      create: () => ({
        async transform(document) {
          if (document.text !== 'new' || killed) return document
          await database.server.kill()
          killed = true
          return document
        },
      }),
    })
    const job = await jobOf('SELECT * FROM many', [killer])
    await expectSuccess(job)

    await database.query(`UPDATE many SET note = 'new'`)
    expect((await job.run()).summary.result).not.toBe('succeeded')
    expect(job.records()).toHaveLength(1500)

    await database.server.start()
    await expectSuccess(job)
    expect(job.records().filter(({ text }) => text === 'new')).toHaveLength(1500)
  })
})
