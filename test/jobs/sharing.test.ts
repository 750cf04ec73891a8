import { describe, expect, test } from 'vitest'
import { ok, range, repositoryWith } from '../helpers/fakes.ts'
import { HOUR, served } from '../helpers/served.ts'

describe('lanes', () => {
  async function crowded(lanes, priorities: Record<string, number>) {
    const kit = await served(['a'], null as any, { lanes })
    kit.source.before = () => kit.clock.sleep(10_000)
    for (const [name, priority] of Object.entries(priorities)) {
      await kit.call('putJob', { name, definition: { ...kit.usual, priority } })
      await kit.call('start', { name })
    }
    const running = async () =>
      (await kit.call('listJobs'))
        .filter(({ state }) => state === 'running')
        .map(({ name }) => name)
    return { ...kit, running }
  }

  test('let the highest priority in first, and say when the daemon is idle', async () => {
    const { clock, events, call, usual } = await crowded([{ priority: 1, slots: 1 }], {
      first: 1,
      low: 2,
      high: 9,
      raised: 1,
    })
    await call('putJob', { name: 'raised', definition: { ...usual, priority: 10 } })
    await clock.pass(HOUR)
    expect(events('run.started').map(({ job }) => job)).toEqual(['first', 'raised', 'high', 'low'])
    expect(events('daemon.idle')).toHaveLength(1)
  })

  test('keep a high lane for high priorities, and can be changed while runs wait', async () => {
    const lanes = [
      { priority: 1, slots: 1 },
      { priority: 8, slots: 1 },
    ]
    const { running, machine } = await crowded(lanes, { a: 5, b: 5, urgent: 8 })
    expect(await running()).toEqual(['a', 'urgent'])
    await machine.reconfigure({ lanes: [...lanes, { priority: 5, slots: 1 }] })
    expect(await running()).toEqual(['a', 'b', 'urgent'])
  })
})

describe('throttles', () => {
  async function twoJobs(throttles, plugins: any[] = []) {
    const connections = { site: { use: plugins[0]?.name ?? 'source' } }
    const kit = await served(
      range(20),
      { repository: 'site', workers: 3, throttles },
      { connections, plugins },
    )
    await kit.call('putJob', {
      name: 'other',
      definition: { ...kit.usual, repository: 'site', workers: 3, throttles },
    })
    const runBoth = async () => {
      await kit.call('start')
      await kit.run('other')
      await kit.rest()
    }
    return { ...kit, runBoth }
  }
  const gaps = (times: number[]) =>
    new Set(times.slice(1).map((time, index) => time - times[index]))

  test('hold a concurrency across runners and the jobs of a connection, which take turns', async () => {
    const { source, clock, runBoth, events } = await twoJobs([{ concurrency: 3 }])
    let [now, most] = [0, 0]
    source.before = async () => {
      most = Math.max(most, ++now)
      await clock.sleep(1000)
      now--
    }
    await runBoth()
    expect(most).toBe(3)
    const [first, second] = events('run.succeeded').map(({ time }) => Date.parse(time))
    expect(second - first).toBeLessThan(4000)
  })

  test('hold a rate', async () => {
    const { source, clock, runBoth } = await twoJobs([{ rate: 2 }])
    const times: number[] = []
    source.before = () => times.push(clock.now())
    await runBoth()
    expect([times.length, gaps(times)]).toEqual([40, new Set([500])])
  })

  test('space the requests of a plugin that asks for turns', async () => {
    const times: number[] = []
    const asker = repositoryWith(
      ({ throttle }) => ({
        seed: ({ queue }) => queue.enqueue(range(10)),
        process: () => throttle('api').then(() => times.push(clock.now()) && ok('text')),
      }),
      { name: 'asker' },
    )
    const { clock, runBoth } = await twoJobs([{ bin: 'ap*', rate: 4 }], [asker])
    await runBoth()
    expect([times.length, gaps(times)]).toEqual([20, new Set([250])])
  })

  test('never let a slow host with a long queue starve the others', async () => {
    const slow = range(20_000, 'http://slow.test/')
    const others = range(1500, 'http://host').map((host) => `${host}.test/`)
    const { source, clock, call } = await served([...slow, ...others], {
      throttles: [{ bin: 'slow.*', concurrency: 2 }],
    })
    source.before = ({ id }) => clock.sleep(id.includes('slow') ? 60_000 : 100)
    await call('start')
    await clock.pass(30_000)
    expect(source.calls).toHaveLength(1502)
    expect((await call('getQueue', { groupBy: 'bin' })).items).toEqual([
      { key: 'slow.test', count: 20_000 },
    ])
  })
})

describe('a notification', () => {
  test('gets the events that it lists, with what to do', async () => {
    const { run, clock, alerts } = await served(
      { a: { fail: true }, b: {} },
      { notifications: [{ use: 'alert', events: ['run.started', 'run.partial', 'daemon.idle'] }] },
    )
    await run()
    await clock.pass(1000)
    expect(alerts.heard).toMatchObject([
      { type: 'run.started', job: 'job' },
      {
        type: 'run.partial',
        run: { added: 1, failed: 1 },
        advice: expect.stringContaining('trawld status job'),
      },
      { type: 'daemon.idle' },
    ])
  })

  test('that is owed survives a restart', async () => {
    const { run, clock, alerts, machine } = await served(['a'], { notifications: ['alert'] })
    alerts.before = () => Promise.reject(new Error('it is down'))
    await run()
    await clock.pass(1500)
    machine.kill()
    alerts.before = undefined
    await machine.boot()
    await clock.pass(HOUR)
    await machine.restart()
    await clock.pass(HOUR)
    expect(alerts.heard).toMatchObject([{ type: 'run.succeeded' }])
  })

  test('that hangs holds up no run, and is given up on in the end', async () => {
    const { run, clock, alerts, machine } = await served(['a'], { notifications: ['alert'] })
    alerts.before = () => new Promise(() => {})
    const before = clock.now()
    await run()
    await run()
    expect(clock.now() - before).toBeLessThan(1000)
    await clock.pass(HOUR)
    expect(machine.logs.filter(({ msg }) => msg.startsWith('gave up on sending'))).toHaveLength(2)
    expect(machine.launcher.alive.size).toBe(0)
  })
})

test('a run uses all its workers, but one fewer while it has little to fetch', async () => {
  const { source, machine, clock, run } = await served(range(100), { workers: 3, concurrency: 4 })
  let most = 0
  source.before = async () => {
    most = Math.max(most, machine.launcher.alive.size)
    await clock.sleep(100)
  }
  expect(await run()).toMatchObject({ added: 100 })
  expect(most).toBe(3)
  most = 0
  expect(await run()).toMatchObject({ unchanged: 100 })
  expect(most).toBe(2)
  expect(await run('job', { mode: 'full' })).toMatchObject({ unchanged: 100 })
  expect(most).toBe(3)
})
