import { describe, expect, test } from 'vitest'
import { range } from '../helpers/fakes.ts'
import { DAY, HOUR, served } from '../helpers/served.ts'

test('a store that fails is reported everywhere, and its run goes on when it is back', async () => {
  const { machine, call, clock, source, alerts, output, rest } = await served(range(5), {
    notifications: ['alert'],
    concurrency: 1,
  })
  source.before = () => clock.sleep(1000)
  const { runId } = await call('start')
  await clock.pass(2500)
  machine.onCommit = () => 'fail'
  await clock.pass(40_000)
  const cause = expect.stringContaining('No space left')
  expect(await call('status')).toMatchObject({ storeError: cause })
  expect(await call('getJob')).toMatchObject({ state: 'blocked', reason: cause })
  expect(alerts.heard).toMatchObject([{ type: 'daemon.unhealthy', message: cause }])

  machine.onCommit = () => undefined
  await clock.pass(2000)
  expect((await rest()).lastRun).toMatchObject({ runId, result: 'succeeded', added: 5 })
  await clock.pass(1000)
  expect(alerts.heard.map(({ type }) => type)).toEqual([
    'daemon.unhealthy',
    'daemon.recovered',
    'run.succeeded',
  ])
  expect(output.ids()).toHaveLength(5)
})

describe('after the clock has been a year ahead', () => {
  async function jumped(job: object, prepare = (_kit: any) => {}) {
    const kit = await served(['a'], job)
    await kit.clock.pass(1000)
    prepare(kit)
    kit.clock.jump(365 * DAY)
    await kit.clock.pass(HOUR / 4)
    kit.clock.jump(-365 * DAY)
    kit.source.calls = []
    return kit
  }

  test.each([
    [{ schedule: [{ every: '1h' }] }],
    [{ schedule: [{ cron: '0 * * * *' }], throttles: [{ bin: '*', rate: 1 }] }],
    [{ continuous: { recrawl: '10m', maxRecrawl: '1h', reseed: '30d' } }],
  ])('the job goes on: %j', async (job) => {
    const { clock, source } = await jumped(job)
    await clock.pass(2 * HOUR)
    expect(source.calls).toContain('a')
  })

  test('staleAfter still speaks', async () => {
    const { clock, source, events, machine } = await jumped({
      schedule: [{ every: '1h' }],
      staleAfter: '3h',
    })
    await machine.restart()
    const before = events('job.stale').length
    source.pages.a.fail = true
    await clock.pass(4 * HOUR)
    expect(events('job.stale')).toHaveLength(before + 1)
  })

  test('a retry is not a year away', async () => {
    const job = { schedule: [{ every: '1d' }], retry: { delay: '30m' } }
    const { source, rest } = await jumped(job, ({ source }) =>
      Object.assign(source.pages.a, { fail: true }),
    )
    source.pages.a.fail = false
    expect((await rest()).lastRun.endedAt).toMatch(/^2026-01-01/)
  })
})
