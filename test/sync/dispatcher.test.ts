import { expect, test } from 'vitest'
import { Buffers } from '../../daemon/queue/buffers.ts'
import { Dispatcher } from '../../daemon/queue/dispatcher.ts'
import { Bins } from '../../daemon/queue/throttles.ts'
import { FakeClock } from '../helpers/fake-clock.ts'

test('a runner that is kept for a suspect takes an item that comes back ahead of it', async () => {
  const clock = new FakeClock()
  const items = ['first', 'suspect'].map((id, at) => ({
    seq: at + 1,
    record: { id, firstRun: 1, run: 1 },
  }))
  const buffers = new Buffers()
  buffers.append({ bin: '', priority: 5 }, items, false)
  const prefetcher: any = {
    buffers,
    items: new Map(items.map((one) => [one.seq, one])),
    refill() {},
  }
  const locks: any = { blocks: () => false, release() {} }
  const limits = { concurrency: 2, of: () => ({}) }
  const dispatcher = new Dispatcher(prefetcher, locks, new Bins(), clock, {} as any, limits)
  dispatcher.suspects.add('suspect')
  const sent: any[] = []
  const runner: any = { plan: { outputs: [] }, capacity: 9, send: (batch) => sent.push(batch) }
  dispatcher.add(runner)
  await clock.pass(10)

  dispatcher.batchShortened(runner, sent[0].id, [1])
  dispatcher.batchEnded(runner, sent[0].id)
  await clock.pass(10)
  expect(sent.map(({ items }) => items[0].id)).toEqual(['first', 'first'])
})
