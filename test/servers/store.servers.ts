import { cpSync } from 'node:fs'
import { Level } from 'level'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { leadOf } from '../../daemon/cluster/backend.ts'
import { PostgresLease } from '../../daemon/cluster/postgres/lease.ts'
import { KvStore } from '../../daemon/store/kv/kv-store.ts'
import { migrations } from '../../daemon/store/postgres/migrations.ts'
import { postgresKeyspace } from '../../daemon/store/postgres/postgres-keyspace.ts'
import { project } from '../helpers/drop-ins.ts'
import { simulate } from '../simulation/simulate.ts'
import { storeConformance } from '../store/conformance.ts'
import { startPostgres } from './databases.ts'

let postgres: Awaited<ReturnType<typeof startPostgres>>
beforeAll(async () => {
  postgres = await startPostgres()
})
afterAll(() => postgres.server.close())

async function join(url: string) {
  const lease = await PostgresLease.take({ url, leaseMs: 120_000 })
  onTestFinished(() => lease.leave())
  const led = await lease.claim({ [leadOf('job')]: true, [leadOf('job2')]: true })
  const keyspace = postgresKeyspace(
    () => lease,
    () => lease.leave(),
  )
  return { lease, led, keyspace }
}

storeConformance(async () => {
  const url = await postgres.newDatabase()
  return async () => (await join(url)).keyspace
})

test('the promise holds for random lives on PostgreSQL', async () => {
  const { lease, keyspace } = await join(await postgres.newDatabase())
  await lease.claim({ [leadOf('neighbour')]: true, [leadOf('renamed')]: true })
  for (let seed = 1; seed <= 40; seed++) {
    await lease.data`DELETE FROM trawld.entries`
    await simulate(seed, { disk: keyspace })
  }
})

test('a store of format 1 is migrated, and keeps every entry', async () => {
  const folder = project().path('store')
  cpSync(new URL('../fixtures/format-1/directory/store', import.meta.url), folder, {
    recursive: true,
  })
  const level = new Level(folder)
  const entries = await level.iterator().all()
  await level.close()
  const { keyspace } = await join(await postgres.newDatabase())
  await keyspace.apply(entries)
  expect(await keyspace.getMany(['format'])).toEqual(['1'])

  const store = await KvStore.open(keyspace)
  const { format, ...kept } = Object.fromEntries(await keyspace.entries({ limit: 10_000 }))
  const { format: _, ...before } = Object.fromEntries(entries)
  expect(format).toBe('2')
  expect(kept).toMatchObject(before)
  expect(await store.job('books').scan({ limit: 100 })).toHaveLength(18)
  expect(await store.get('lastUsed', 'books')).toMatchObject({ pathBase: true })
})

test('only the daemon that leads a job can change it', async () => {
  const url = await postgres.newDatabase()
  const [first, second] = [await join(url), await join(url)]
  expect([first.led.length, second.led]).toEqual([2, []])
  await expect(second.keyspace.apply([['key', 'second']], 'job')).rejects.toThrow('no longer leads')
  await first.keyspace.apply([['key', 'first']], 'job')

  await first.lease.release([leadOf('job')])
  await expect(first.keyspace.apply([['key', undefined]], 'job')).rejects.toThrow('no longer leads')
  await expect(first.keyspace.clear('key', 'job')).rejects.toThrow('no longer leads')
  expect(await second.keyspace.getMany(['key'])).toEqual(['first'])
})

test('a daemon whose lease has run out is expelled, and can commit nothing', async () => {
  const url = await postgres.newDatabase()
  const late = await join(url)
  await late.lease.control`UPDATE trawld.daemons SET expires = now()`
  const next = await join(url)
  expect([next.led.length, (await next.lease.readMembers()).length]).toEqual([2, 1])
  await expect(late.keyspace.apply([['key', 'late']], 'job')).rejects.toThrow()
  await expect(late.keyspace.apply([['key', 'late']])).rejects.toThrow()
  expect(await next.keyspace.getMany(['key'])).toEqual([undefined])
})

test('daemons that start together migrate once, and refuse a newer schema', async () => {
  const url = await postgres.newDatabase()
  const [{ lease }] = await Promise.all([join(url), join(url), join(url)])
  expect(await lease.control`SELECT FROM trawld.migrations`).toHaveLength(migrations.length)
  await lease.control`INSERT INTO trawld.migrations VALUES (${migrations.length + 1})`
  await expect(join(url)).rejects.toThrow('upgrade trawld')
})

test('a wrong password, and a database that cannot hold all text, are named', async () => {
  const wrong = postgres.options.url.replace('@', ':wrong@')
  await expect(join(wrong)).rejects.toHaveProperty('cause.code', '28P01')
  const latin = await postgres.newDatabase(`TEMPLATE template0 ENCODING LATIN1 LOCALE 'C'`)
  await expect(join(latin)).rejects.toHaveProperty(
    'cause.message',
    expect.stringContaining('LATIN1'),
  )
})
