import { expect, test } from 'vitest'
import { range } from '../helpers/fakes.ts'
import { served } from '../helpers/served.ts'

async function filled() {
  const kit = await served(range(10), { retry: { attempts: 1 }, concurrency: 1, batchSize: 1 })
  await kit.run()
  function empty() {
    kit.output.records.clear()
    kit.output.generation++
  }
  return { ...kit, empty }
}

test('an output that is emptied while a run waits to delete is filled by another run', async () => {
  const { source, output, clock, call, run, empty, events } = await filled()
  delete source.pages.d009
  output.before = () => Promise.reject(new Error('it is down'))
  expect(await run()).toMatchObject({ result: 'failed' })

  output.before = undefined
  empty()
  await call('resume')
  await clock.until(() => events('run.succeeded').length === 2)
  expect(events('run.partial')).toHaveLength(1)
  expect(output.ids()).toEqual(range(9))
})

test('a push that finds an output emptied starts a run, which fills it', async () => {
  const { output, clock, call, rest, empty, events } = await filled()
  empty()
  await call('refresh', { ids: ['d000'] })
  await clock.until(() => events('run.succeeded').length === 2)
  expect((await rest()).lastRefresh).toMatchObject({ result: 'partial' })
  expect(output.ids()).toEqual(range(10))
})

test.each([1, 2, 3, 4])(
  'a resumed run fills an emptied output, if killed at commit %i',
  async (nth) => {
    const { source, output, machine, call, run, rest, empty } = await filled()
    source.pages.d009.text = 'edited'
    output.before = () => Promise.reject(new Error('it is down'))
    expect(await run()).toMatchObject({ result: 'failed' })

    output.before = undefined
    empty()
    await call('resume')
    let commits = 0
    machine.onCommit = () => (++commits === nth ? 'after' : undefined)
    await rest()
    await machine.restart()
    await rest()
    expect(output.ids()).toEqual(range(10))
  },
)
