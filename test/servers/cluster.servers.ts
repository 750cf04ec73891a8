import { expect, test } from 'vitest'
import { deferred } from '../../daemon/async.ts'
import { eventually } from '../helpers/project.ts'
import { daemon, daemons, machine, notesOf, outside, PLUGIN, sharedStore } from './cluster.ts'

const { postgres, shared } = sharedStore()
const ended = (one, runId: string) =>
  eventually(async () => {
    const { lastRun } = await one.api('GET', 'jobs/job?wait=1000')
    return lastRun?.runId === runId && lastRun
  })
const names = async (one) =>
  (await one.api('GET', 'status')).daemons?.map(({ name }) => name.split(':')[0]).join('')

/** Keeps the last item from ending, so that a run lasts for as long as the test needs it. */
function holdOpen(world) {
  const { promise, resolve } = deferred()
  const last = Object.keys(world.texts).at(-1)
  world.before = async ({ input }) => input === last && promise
  return resolve
}

test('any daemon answers for a run that is spread over all, within its limits', async () => {
  const world = await outside(600)
  world.extra = { counts: true, locks: true }
  const [a, b, c] = await daemons(3, await shared())
  const events = (await c.request('GET', 'events')).body?.pipeThrough(new TextDecoderStream())
  const throttles = [{ bin: 'all', concurrency: 5 }]
  expect(await b.api('PUT', 'jobs/job', { ...world.job, throttles })).toMatchObject({
    state: 'idle',
  })
  const { runId } = await c.api('POST', 'jobs/job/start')
  expect(await ended(b, runId)).toMatchObject({ result: 'succeeded', added: 600 })

  expect(world.output()).toEqual(world.texts)
  expect([world.fetchers(), world.of('fetch').length]).toEqual([['a', 'b', 'c'], 600])
  expect(world.most).toMatchObject({ seed: 1, count: 1, locked: 1 })
  expect(world.most.fetch).toBeLessThanOrEqual(5)
  expect(world.of('count').map(({ input }) => input)).toEqual([...Array(600).keys()])
  for await (const text of events ?? []) if (text.includes('run.succeeded')) break

  const { items } = await c.api('GET', 'jobs/job/documents?limit=2')
  expect(items.map(({ id }) => id)).toEqual(['d000', 'd001'])
  expect(await c.api('POST', 'jobs/job/resume')).toMatchObject({ code: 'conflict' })
  expect(await c.api('GET', 'jobs')).toMatchObject([
    { name: 'job', leader: expect.stringMatching(/^a:/) },
  ])
  expect((await b.here.cli('status')).stdout).toMatch(/DAEMON.*\na:.*\nb:.*\nc:/)

  await c.api('DELETE', 'jobs/job')
  for (const one of [a, b, c]) {
    await eventually(async () => (await one.api('GET', 'jobs')).length === 0)
  }
  expect(world.output()).toEqual({})
  expect(world.notices.map(({ type }) => type)).toEqual(['run.succeeded'])
})

test('a daemon that joins takes work, and those that leave hand theirs back', async () => {
  const world = await outside(1500)
  const finish = holdOpen(world)
  const settings = await shared({ jobs: { job: world.job }, lease: '10m' })
  const a = await daemon('a', settings)
  const { runId } = await a.api('POST', 'jobs/job/start')
  await eventually(() => world.of('fetch').length > 0)
  const [b, c] = [await daemon('b', settings), await daemon('c', settings)]
  await eventually(() => world.fetchers().length === 3)
  for (const leaving of [b, a]) {
    leaving.child.kill('SIGTERM')
    expect(await leaving.code).toBe(0)
  }
  finish()
  expect(await ended(c, runId)).toMatchObject({ result: 'succeeded', added: 1500 })
  expect([world.of('fetch').length, world.of('seed').length]).toEqual([1500, 1])
})

test('a kill, a freeze and a restart of PostgreSQL leave the output as a clean run would', async () => {
  const world = await outside(2500)
  const finish = holdOpen(world)
  const [a, b, c] = await daemons(3, await shared({ jobs: { job: world.job }, lease: '4s' }))
  const { runId } = await c.api('POST', 'jobs/job/start')
  const goesOn = async (fetchers: string) => {
    const from = world.of('fetch').length + 20
    await eventually(() => world.fetchers(from).join('') === fetchers)
  }
  await goesOn('abc')

  a.child.kill('SIGKILL')
  await eventually(async () => (await names(c)) === 'bc')
  await goesOn('bc')

  b.child.kill('SIGSTOP')
  await eventually(async () => (await names(c)) === 'c')
  await goesOn('c')
  b.child.kill('SIGCONT')
  await goesOn('bc')

  await postgres().server.kill()
  await eventually(async () => (await c.api('GET', 'jobs/job')).code === 'unavailable')
  await postgres().server.start()
  await goesOn('bc')

  finish()
  expect(await ended(b, runId)).toMatchObject({ result: 'succeeded', added: 2500, failed: 0 })
  expect(world.output()).toEqual(world.texts)
  const ofRuns = () => world.notices.filter(({ type }) => !type.startsWith('daemon.'))
  await eventually(() => ofRuns().length > 0)
  expect(ofRuns().map(({ type }) => type)).toEqual(['run.succeeded'])
})

test.each([
  ['leader', 0],
  ['lender', 1],
])('the next run repairs the late write of a %s that was frozen', async (_, position) => {
  const world = await outside(300)
  const all = await daemons(2, await shared({ jobs: { job: world.job }, lease: '4s' }))
  const [frozen, other] = [all[position], all[1 - position]]
  const late = deferred()
  let stalled: any[] | undefined
  world.before = async ({ method, who, input }) => {
    if (method !== 'write' || who !== 'ab'[position] || stalled || input.length < 2) return
    stalled = input
    frozen.child.kill('SIGSTOP')
    await late.promise
  }
  await ended(other, (await other.api('POST', 'jobs/job/start')).runId)
  const [edited, removed] = stalled ?? []
  world.texts[edited.id] = 'a later text'
  delete world.texts[removed.id]
  expect(await other.run('job')).toMatchObject({ result: 'succeeded', deleted: 1 })

  late.resolve()
  await eventually(() => world.output()[removed.id])
  frozen.child.kill('SIGCONT')
  await eventually(async () => (await names(other)).length === 2)
  expect(await other.run('job')).toMatchObject({ result: 'succeeded', deleted: 1 })
  expect(world.output()).toEqual(world.texts)
})

test('the runners of a frozen daemon stop trying to write', async () => {
  const world = await outside(1)
  const job = { ...world.job, retry: { attempts: 100, delay: '1ms' } }
  const failing = PLUGIN.replace(
    /write: \(changes\) => (.*) \}\),/,
    'async write(changes) { for (;;) await $1 } }),',
  )
  const settings = await shared({ jobs: { job }, lease: '4s' })
  const a = await daemon('a', settings, { 'plugins/outside.ts': failing })
  const b = await daemon('b', { ...settings, jobs: {} })
  world.before = () => new Promise((resolve) => setTimeout(resolve, 20))
  await a.api('POST', 'jobs/job/start')
  await eventually(() => world.of('write').length > 0)
  a.child.kill('SIGSTOP')
  await eventually(async () => (await names(b)) === 'b')
  const writes = world.of('write').length
  await b.here.cli('status')
  expect(world.of('write')).toHaveLength(writes)
})

test('a daemon with no plugin, or another version of it, takes no work and says why', async () => {
  const world = await outside(200)
  const settings = await shared({ jobs: { job: world.job } })
  const a = await daemon('a', settings, { 'plugins/outside.ts': 'export default 1' })
  const b = await daemon('b', settings)
  const lanes = [{ priority: 1, slots: 2 }]
  const c = await daemon('c', { ...settings, lanes }, { 'plugins/outside.ts': `${PLUGIN}\nvoid 2` })
  expect(await a.run('job')).toMatchObject({ added: 200 })
  expect(world.fetchers()).toEqual(['b'])
  expect(await notesOf(b)).toEqual([
    expect.stringContaining('there is no output "target"'),
    '',
    expect.stringMatching(/differs from that of a:\d+ in: lanes\n.*"source" is another version/),
  ])

  c.here.write({ 'plugins/outside.ts': PLUGIN })
  await eventually(async () => !(await notesOf(b))[2].includes('version'))
  world.texts = Object.fromEntries(Object.keys(world.texts).map((id) => [id, 'new']))
  world.latency = 100
  await a.run('job')
  expect(world.fetchers()).toEqual(['b', 'c'])
})

test('lanes hold across daemons, and a schedule fires once', async () => {
  const world = await outside(40)
  const settings = await shared({ lanes: [{ priority: 1, slots: 1 }] })
  const job = { ...world.job, schedule: [{ every: '1h' }] }
  const finish = holdOpen(world)
  const a = await daemon('a', { ...settings, jobs: { first: job } })
  await eventually(() => world.of('fetch').length > 0)
  const b = await daemon('b', { ...settings, jobs: { first: job, second: job } })
  const states = async () => (await a.api('GET', 'jobs')).map(({ state }) => state).join()
  await eventually(async () => (await states()) === 'running,queued')
  expect((await b.api('GET', 'status')).lanes).toEqual([{ priority: 1, slots: 1, taken: 1 }])
  await eventually(() => world.of('fetch').length === 40)
  expect(world.of('seed')).toHaveLength(1)

  finish()
  await eventually(async () => (await states()) === 'idle,idle')
  a.child.kill('SIGTERM')
  await a.code
  expect(await b.rest('first')).toMatchObject({ state: 'idle' })
  expect(world.of('seed').map((call) => call.job)).toEqual(['first', 'second'])
})

test('backup and restore move an installation into PostgreSQL with no recrawl', async () => {
  const world = await outside(50)
  const jobs = { job: { ...world.job, outputs: [...world.job.outputs, 'search'] } }
  const here = machine('a', { jobs })
  expect(await here.json('run')).toMatchObject([{ added: 50 }])
  await here.json('backup', 'state.gz')

  const settings = await shared({ jobs })
  here.write({ 'trawld.yaml': { machine: 'a', ...settings } })
  expect((await here.cli('status')).stderr).toContain('backup and restore move it')
  expect(await here.json('restore', 'state.gz')).toMatchObject([{ items: 50 }])
  expect(await here.json('run')).toMatchObject([{ unchanged: 50 }])

  const b = await daemon('b', settings)
  await here.serve()
  expect(await b.here.json('restore', here.path('state.gz'))).toMatchObject([{ items: 50 }])
  await eventually(async () => (await b.api('GET', 'jobs/job')).state === 'idle')
  expect(await b.run('job')).toMatchObject({ unchanged: 50 })
  expect([world.of('fetch').length, world.fetchers()]).toEqual([50, ['a']])
})

test('a database that cannot be reached is named, without its password', async () => {
  const store = postgres().urlWithPassword.replace(/postgres$/, 'absent')
  const { code, stderr } = await machine('a', { store }).cli('serve', '--port', '0')
  expect([code, stderr]).toEqual([1, expect.stringContaining('database "absent" does not exist')])
  expect(stderr).not.toMatch(/horse|\n +at /)
})

test('a daemon with other network settings is reported', async () => {
  const world = await outside(1)
  const settings = await shared({ jobs: { job: world.job } })
  const a = await daemon('a', settings)
  await daemon('b', { ...settings, network: { proxy: world.url } })
  expect((await notesOf(a))[1]).toContain('network')
})

test('a command that waits for a run outlives the only daemon', async () => {
  const world = await outside(300)
  const settings = await shared({ jobs: { job: world.job } })
  const a = await daemon('a', settings)
  const ran = machine('laptop', settings).cli('run', 'job')
  await eventually(() => world.of('fetch').length > 0)
  a.child.kill('SIGTERM')
  expect(await ran).toMatchObject({ code: 0 })
  expect(world.output()).toEqual(world.texts)
})

test('a token works on every daemon, and revoking it ends its streams on all', async () => {
  const [a, b] = await daemons(2, await shared())
  const { token } = await a.api('POST', 'tokens', { name: 'app', scope: 'read' })
  const events = await b.request('GET', 'events', undefined, token)
  expect(events.status).toBe(200)
  const cutOff = expect(events.text()).rejects.toThrow('terminated')
  await a.api('DELETE', 'tokens/app')
  expect((await b.request('GET', 'jobs', undefined, token)).status).toBe(401)
  await cutOff
  const { items } = await b.api('GET', 'audit')
  expect(items.map(({ action }) => action)).toEqual(['revoke-token', 'create-token'])
})
