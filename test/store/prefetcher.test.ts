import { expect, test } from 'vitest'
import { Prefetcher } from '../../daemon/queue/prefetcher.ts'
import { JobWriter } from '../../daemon/store/job-writer.ts'
import { KvStore } from '../../daemon/store/kv/kv-store.ts'
import { memoryKeyspace } from '../../daemon/store/level/memory.ts'
import { FakeClock } from '../helpers/fake-clock.ts'

async function prefetcherOnSlowDisk() {
  const clock = new FakeClock()
  const disk = memoryKeyspace()
  const delays = { write: 0, read: 0 }
  const store = await KvStore.open({
    ...disk,
    apply: async (writes) =>
      (delays.write && (await clock.sleep(delays.write))) || disk.apply(writes),
    entries: (range) => disk.entries(range).finally(() => clock.sleep(delays.read)),
  })
  const writer = await JobWriter.open(store, clock, 'job')
  const enqueue = (id: string) =>
    writer.commit((tx) => tx.put({ id, firstRun: 1, run: 1, place: { seq: 0 } }), [id])
  const hooks = { wanted: () => 9, changed() {}, failed() {} }
  const prefetcher = new Prefetcher(writer, { follow() {} } as any, clock, hooks)
  return { clock, delays, enqueue, prefetcher }
}

test('an item whose commit lands just after its partition was read is still read ahead', async () => {
  const { clock, delays, enqueue, prefetcher } = await prefetcherOnSlowDisk()
  await clock.drive(enqueue('first'))
  Object.assign(delays, { write: 15, read: 10 })
  await clock.drive(Promise.all([enqueue('second'), prefetcher.start()]))
  await clock.pass(1000)
  expect([...prefetcher.items.values()].map(({ record }) => record.id)).toEqual(['first', 'second'])
})

test('a prefetcher that was closed before its start reads nothing', async () => {
  const { clock, enqueue, prefetcher } = await prefetcherOnSlowDisk()
  await clock.drive(enqueue('first'))
  prefetcher.close()
  await clock.drive(prefetcher.start())
  await clock.pass(1000)
  expect(prefetcher.items.size).toBe(0)
})
