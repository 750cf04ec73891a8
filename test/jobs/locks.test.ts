import { expect, test } from 'vitest'
import { range } from '../helpers/fakes.ts'
import { DAY, HOUR, served } from '../helpers/served.ts'

test('a lock taken by an item that has timed out does not hold the run for ever', async () => {
  const { source, clock, call } = await served({ '/': {}, child: {} })
  source.before = async (item, { queue }) => {
    if (item.id !== '/') return
    await clock.sleep(item.attempt === 1 ? 130_000 : 20_000)
    const won = await queue.beginEvent('login')
    await queue.enqueue({ id: 'child', after: ['login'] })
    if (won) await queue.completeEvent('login')
  }
  await call('start')
  await clock.pass(DAY)
  expect((await call('getJob')).state).toBe('idle')
})

test('releasing a lock does not read every item that waits for another', async () => {
  const readsFor = async (size: number) => {
    const [waiters, lockers] = [range(size, 'w'), range(size, 'l')]
    const { source, machine, run, clock } = await served([...waiters, ...lockers, 'gate'], {
      concurrency: 2,
      itemTimeout: '1d',
    })
    source.seeds = ['gate']
    source.before = async ({ id }, { queue }) => {
      if (id.startsWith('w')) return
      await queue.beginEvent(id)
      if (id !== 'gate') return clock.sleep(1000)
      await queue.enqueue([...waiters.map((id) => ({ id, after: ['gate'] })), ...lockers])
      await clock.sleep(HOUR)
    }
    const { reader } = machine.daemon.job('job').writer
    const { indexed } = reader
    let reads = 0
    reader.indexed = async (index, within) => {
      const entries = await indexed(index, within)
      reads += entries.length
      return entries
    }
    await run()
    return reads
  }
  const [small, large] = [await readsFor(50), await readsFor(200)]
  expect(large, `${small} then ${large}`).toBeLessThan(small * 6)
})
