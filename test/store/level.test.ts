import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Level } from 'level'
import { expect, test } from 'vitest'
import { levelKeyspace } from '../../daemon/store/level/level-keyspace.ts'
import { openLevelStore } from '../../daemon/store/level/open.ts'
import { project } from '../helpers/drop-ins.ts'
import { storeConformance } from './conformance.ts'

storeConformance(async () => {
  const folder = project().path('store')
  return async () => {
    const db = new Level(folder)
    await db.open()
    return levelKeyspace(db as any)
  }
})

test('a store has one opener at a time', async () => {
  const folder = project().path('store')
  const store = await openLevelStore(folder)
  expect(await openLevelStore(folder)).toBeUndefined()
  await store?.close()
})

async function storeWithLog(spoil: (log: Buffer) => Buffer) {
  const folder = project().path('store')
  const store = await openLevelStore(folder)
  for (const key of ['a', 'b']) await store?.write([{ table: 'jobs', key, value: key.repeat(99) }])
  await store?.close()
  const log = join(folder, readdirSync(folder).find((name) => name.endsWith('.log')) as string)
  writeFileSync(log, spoil(readFileSync(log)))
  return folder
}

test('a log that a kill cut short opens with all that came before', async () => {
  const store = await openLevelStore(await storeWithLog((log) => log.subarray(0, -9)))
  expect(await store?.list('jobs', { limit: 9 })).toMatchObject([{ key: 'a' }])
  await store?.close()
})

test('a garbled log is refused at every opening, until its marker is removed', async () => {
  const folder = await storeWithLog((log) => log.fill('x', 60, 70))
  for (const _ of [1, 2, 3]) {
    await expect(openLevelStore(folder)).rejects.toThrow(/log was garbled.*remove .*DAMAGED/s)
  }
  rmSync(join(folder, 'DAMAGED'))
  const store = await openLevelStore(folder)
  expect(await store?.list('jobs', { limit: 9 })).toEqual([])
  await store?.close()
})
