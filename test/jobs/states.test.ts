import { describe, expect, test } from 'vitest'
import { allowedCommands, commands, commandTable, stateOf } from '../../daemon/jobs/states.ts'
import { range } from '../helpers/fakes.ts'
import { DAY, HOUR, served } from '../helpers/served.ts'

const down = () => Promise.reject(new Error('it is down'))

/** A stored job that has run once, and whose next items take ten seconds each. */
async function stored(job = {}) {
  const kit = await served(range(3), null as any)
  await kit.call('putJob', { definition: { ...kit.usual, ...job } })
  await kit.call('restart')
  await kit.rest()
  kit.source.before = () => kit.clock.sleep(10_000)
  return kit
}

const withLanes = ({ machine }, slots) => machine.reconfigure({ lanes: [{ priority: 1, slots }] })

const ways = {
  idle: () => {},
  resting: ({ call, usual }) =>
    call('putJob', { definition: { ...usual, continuous: { recrawl: '1d' } } }),
  queued: (kit) => withLanes(kit, 0).then(() => kit.call('start')),
  running: ({ call }) => call('start'),
  paused: ({ call }) => call('start').then(() => call('pause')),
  async failed({ source, run }) {
    source.seeds = [{}]
    await run()
    source.seeds = undefined
  },
  blocked: ({ machine, source }) => machine.catalog.remove(source.plugin),
  'blocked-run': (kit) => kit.call('start').then(() => ways.blocked(kit)),
  async retired({ call, machine, usual, rest, run, source }) {
    source.before = undefined
    await call('deleteJob')
    await rest()
    await machine.reconfigure({ jobs: { job: usual } })
    await run()
    await machine.reconfigure({})
  },
  deleting({ output, call }) {
    output.before = down
    return call('deleteJob')
  },
}

describe.each(Object.keys(commandTable))('a job that is %s', (internalState) => {
  test.each(commands)(
    'takes %s as the table says, across restarts, and never gets stuck',
    async (command) => {
      const kit = await stored()
      const { machine, call, clock, source, output } = kit
      const now = async () => {
        await clock.pass(100)
        return machine.daemon.jobs.get('job')?.internalState
      }
      await ways[internalState](kit)
      expect(await now()).toBe(internalState)
      await machine.restart()
      expect(await now()).toBe(internalState)
      expect((await call('getJob')).state).toBe(stateOf(internalState as any))

      output.before = command === 'delete' ? down : output.before
      const reply = await call(command === 'delete' ? 'deleteJob' : command).catch((error) => error)
      const allowed = allowedCommands(internalState as any).includes(command)
      expect(reply.code).toBe(allowed ? undefined : 'conflict')
      const next =
        command === 'delete' ? 'deleting' : (commandTable[internalState][command] ?? internalState)
      // A queued job runs at once, unless there is no slot.
      const expected = next === 'queued' && internalState !== 'queued' ? 'running' : next
      expect(await now()).toBe(expected)
      await machine.restart()
      expect(await now()).toBe(expected)

      output.before = undefined
      machine.catalog.put(source.plugin)
      await withLanes(kit, 1)
      await clock.pass(HOUR)
      if (next === 'deleting') {
        return expect([machine.daemon.jobs.size, output.ids()]).toEqual([0, []])
      }
      if (next === 'retired') await call('putJob', { definition: kit.usual })
      await call('restart')
      expect((await kit.rest()).lastRun.result).toBe('succeeded')
    },
  )
})

test('the same run id twice starts once, even after it has ended', async () => {
  const { call, rest } = await stored()
  expect(await call('start', { runId: 'mine' })).toEqual({ runId: 'mine' })
  expect(await call('start', { runId: 'mine' })).toEqual({ runId: 'mine' })
  await rest()
  await call('start', { runId: 'mine' })
  expect((await call('getJob')).state).toBe('idle')
  expect((await call('listRuns')).items).toHaveLength(2)
})

test('a pause takes hold within a second, and the run then goes on where it was', async () => {
  const { call, rest, clock, source, machine } = await stored({ concurrency: 1 })
  const { runId } = await call('start')
  await clock.pass(15_000)
  const before = clock.now()
  expect(await call('pause')).toMatchObject({
    state: 'paused',
    reason: 'manual',
    counts: { waiting: 2 },
  })
  expect(clock.now() - before).toBeLessThan(1000)
  expect(machine.launcher.alive.size).toBe(0)
  source.calls.length = 0
  await call('resume')
  expect((await rest()).lastRun).toMatchObject({ runId, unchanged: 3, failed: 0 })
  expect(source.calls).toEqual(['d001', 'd002'])
})

test.each([
  ['suspend', 'paused'],
  ['abort', 'idle'],
])(
  'a run past its timeout fails, and with onFailure %s the job is %s',
  async (onFailure, state) => {
    const { run, call } = await stored({ timeout: '15s', concurrency: 1, onFailure })
    expect(await run()).toMatchObject({
      result: 'failed',
      error: expect.stringContaining('timeout of 15s'),
    })
    expect((await call('getJob')).state).toBe(state)
  },
)

test('a run keeps its definition, but takes new hosts, passwords and throttles at once', async () => {
  const { source, output, call, rest, clock, usual } = await served(range(10), null as any)
  const define = (options, job = {}) =>
    call('putJob', { definition: { ...usual, outputs: [{ use: 'index', ...options }], ...job } })
  const connect = (host) =>
    call('putConnection', {
      name: 'index',
      definition: { use: 'target', host, password: `${host}-secret` },
    })
  const used = new Set()
  output.before = (_, { host, password, index }) => void used.add(`${host} ${password} ${index}`)
  source.before = () => clock.sleep(1000)
  await connect('one')
  await define({}, { throttles: [{ concurrency: 1 }] })
  await call('start')
  await clock.pass(2500)
  await connect('two')
  await clock.pass(2000)
  await define({ index: 'other' }, { maxHops: 0 })
  const { lastRun } = await rest()
  expect(lastRun.added).toBe(10)
  expect(lastRun.elapsedMs).toBeLessThan(7000)
  expect([...used]).toEqual(['one one-secret main', 'two two-secret main'])
  expect((await call('getConnection', { name: 'index' })).jobs).toEqual(['job'])
  await expect(call('deleteConnection', { name: 'index' })).rejects.toThrow('used by job')
})

test('a blocked job says why, once, and goes on when its plugin returns', async () => {
  const { call, rest, clock, source, machine, events } = await stored()
  const { runId } = await call('start')
  machine.catalog.remove(source.plugin)
  await clock.pass(DAY)
  expect(await call('getJob')).toMatchObject({
    state: 'blocked',
    reason: expect.stringContaining('no repository "source"'),
  })
  machine.catalog.put(source.plugin)
  await clock.pass(1)
  expect((await rest()).lastRun).toMatchObject({ runId, result: 'succeeded' })
  expect(events('job.blocked')).toHaveLength(1)
})

describe('deleting a job', () => {
  test('removes its documents unguarded, survives a kill, and tells who asked', async () => {
    const { call, rest, clock, output, machine, alerts } = await stored({
      batchSize: 1,
      notifications: [{ use: 'alert', events: ['job.deleted'] }],
    })
    await call('start')
    output.after = () => machine.kill()
    await call('deleteJob')
    await rest()
    output.after = undefined
    await machine.boot()
    await clock.pass(HOUR)
    expect([output.ids(), await call('listJobs'), await machine.daemon.store.jobNames()]).toEqual([
      [],
      [],
      [],
    ])
    expect(alerts.heard).toMatchObject([{ type: 'job.deleted', job: 'job' }])
  })

  test('says what holds it up, and can give up on the documents', async () => {
    const { call, rest, output } = await stored()
    output.before = down
    await call('deleteJob')
    expect(await rest()).toMatchObject({
      state: 'deleting',
      reason: expect.stringContaining('it is down'),
    })
    expect(await call('deleteJob', { keepDocuments: true })).toMatchObject({ state: 'deleted' })
    expect(output.ids()).toHaveLength(3)
  })
})

test("a job in the file is the file's: it cannot be edited, and taking it out deletes nothing", async () => {
  const { call, run, machine, output, usual } = await served(['a'])
  await run()
  await expect(call('putJob', { definition: usual })).rejects.toThrow('belongs to /trawld.yaml')
  await expect(call('deleteJob')).rejects.toThrow('belongs to /trawld.yaml')
  await machine.reconfigure({})
  expect([await call('listJobs'), output.ids()]).toMatchObject([[{ state: 'retired' }], ['a']])
  await machine.reconfigure({ jobs: { job: usual } })
  expect((await run()).unchanged).toBe(1)
})
