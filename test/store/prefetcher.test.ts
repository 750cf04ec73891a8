import { expect, test } from 'vitest'
import { Feeder } from '../../daemon/queue/prefetcher.ts'
import { Ledger } from '../../daemon/store/job-writer.ts'
import { KeyedStore } from '../../daemon/store/kv/kv-store.ts'
import { memoryKeyspace } from '../../daemon/store/level/memory.ts'
import { FakeClock } from '../helpers/fake-clock.ts'

async function feederOnSlowDisk() {
  const clock = new FakeClock()
  const disk = memoryKeyspace()
  const delays = { write: 0, read: 0 }
  const store = await KeyedStore.open({
    ...disk,
    apply: async (writes) =>
      (delays.write && (await clock.sleep(delays.write))) || disk.apply(writes),
    entries: (range) => disk.entries(range).finally(() => clock.sleep(delays.read)),
  })
  const ledger = await Ledger.open(store, clock, 'job')
  const enqueue = (id: string) =>
    ledger.commit((batch) => batch.put({ id, born: 1, run: 1, place: { turn: 0 } }), [id])
  const hooks = { wanted: () => 9, changed() {}, failed() {} }
  const feeder = new Feeder(ledger, { follow() {} } as any, clock, hooks)
  return { clock, delays, enqueue, feeder }
}

test('an item whose commit lands just after its line was read is still leased', async () => {
  const { clock, delays, enqueue, feeder } = await feederOnSlowDisk()
  await clock.drive(enqueue('first'))
  Object.assign(delays, { write: 15, read: 10 })
  await clock.drive(Promise.all([enqueue('second'), feeder.start()]))
  await clock.pass(1000)
  expect([...feeder.leases.values()].map(({ record }) => record.id)).toEqual(['first', 'second'])
})

test('a feeder that was closed before its start leases nothing', async () => {
  const { clock, enqueue, feeder } = await feederOnSlowDisk()
  await clock.drive(enqueue('first'))
  feeder.close()
  await clock.drive(feeder.start())
  await clock.pass(1000)
  expect(feeder.leases.size).toBe(0)
})
