import { PermanentError, RetryLater, StopRun } from 'trawld/sdk'
import { describe, expect, test } from 'vitest'
import {
  fakeOutput,
  fakeSource,
  ok,
  range,
  repositoryWith,
  testJob,
  transformationWith,
} from '../helpers/fakes.ts'
import { served } from '../helpers/served.ts'

const fail = (message = 'it is down') => Promise.reject(new Error(message))

describe('an item', () => {
  test('is tried with a doubling delay, and again in every later run', async () => {
    const { source, run, clock } = await served({ a: { fail: true }, b: {} })
    const times: number[] = []
    source.before = ({ id }) => id === 'a' && times.push(clock.now())
    expect(await run()).toMatchObject({ result: 'partial', failed: 1, added: 1 })
    expect(times.map((time) => time - times[0])).toEqual([0, 1000, 3000, 7000])
    source.pages.a.fail = false
    expect(await run()).toMatchObject({ result: 'succeeded', added: 1 })
  })

  test('is not retried after a PermanentError, and StopRun fails the run', async () => {
    const { source, run } = await served({ a: { fail: new PermanentError('no') }, b: {} })
    await run()
    expect(source.calls).toEqual(['a', 'b'])
    source.pages.a.fail = new StopRun('the password is wrong')
    expect(await run()).toMatchObject({
      result: 'failed',
      error: expect.stringContaining('the password is wrong'),
    })
  })

  test('that asks to be tried later can pause its whole bin, and no other', async () => {
    const { source, run, clock } = await served(['a', 'b', 'c'], {
      throttles: [{ concurrency: 1 }],
    })
    source.seeds = [
      { id: 'a', bin: 'x' },
      { id: 'b', bin: 'x' },
      { id: 'c', bin: 'y' },
    ]
    const [start, times] = [clock.now(), {}]
    source.before = ({ id, attempt }) => {
      times[id] = clock.now() - start
      if (id === 'a' && attempt === 1) {
        throw new RetryLater('slow down', { after: 30_000, pauseBin: true })
      }
    }
    expect((await run()).added).toBe(3)
    expect(times).toEqual({ a: 30_000, b: 30_000, c: 0 })
  })

  test('that hangs has its signal aborted', async () => {
    const { source, run, call } = await served(['a', 'b'], {
      retry: { attempts: 1 },
      itemTimeout: '5s',
    })
    let reason: Error | undefined
    source.before = ({ id }, { signal }) =>
      id === 'a' &&
      new Promise(() =>
        signal.addEventListener('abort', () => {
          reason = signal.reason
        }),
      )
    await run()
    expect(reason?.message).toBe('no answer within 5s')
    expect((await call('explain', { id: 'a' })).status).toBe('failed')
  })

  test.each([
    ['throws', () => fail()],
    ['hangs', () => new Promise(() => {})],
    ['is rate-limited', () => Promise.reject(new RetryLater('slow', { after: 1, pauseBin: true }))],
  ])('that %s loses its copy only if it declared other permissions', async (_, mishap) => {
    const [staff, legal] = [[{ allow: ['staff'] }], [{ allow: ['legal'] }]]
    const pages = { moved: { acl: staff }, edited: { acl: staff }, same: { acl: staff } }
    const { source, run, call } = await served(pages, {
      retry: { attempts: 2 },
      itemTimeout: '5s',
      deletionGuard: { count: 0, fraction: 0 },
    })
    await run()
    source.pages.moved.acl = legal
    source.pages.edited.text = 'new'
    source.before = ({ id, declareAcl }) => {
      declareAcl(source.pages[id].acl)
      return mishap()
    }
    expect(await run()).toMatchObject({ failed: 3, deleted: 1, held: 0 })
    expect((await call('getJob')).counts.documents).toBe(2)

    source.before = undefined
    expect(await run()).toMatchObject({ result: 'succeeded', unchanged: 1, failed: 0 })
    expect((await call('getJob')).counts.documents).toBe(3)
  })

  test.each([
    [undefined, 'the outcome is not valid'],
    [{ status: 'fine' }, 'status'],
    [{ status: 'ok' }, 'the document is not valid'],
    [ok(5 as any), 'text'],
    [ok('x', { acl: [{ alow: ['ann'] }] }), 'alow'],
    [ok('x', { fields: { size: 1n } }), 'not JSON'],
    [ok('x', { modified: 'some day' }), 'modified'],
    [{ ...ok('x'), links: [{ url: 'no id' }] }, 'an enqueued item is not valid: id'],
    [{ ...ok('x'), links: ['x'.repeat(9000)] }, '8192'],
    [{ ...ok('x'), links: [{ id: 'b', data: 'x'.repeat(70_000) }] }, '64 kB'],
  ])('with a nonsense outcome (%#) fails alone, naming the cause', async (outcome, cause) => {
    const job = await testJob({
      repository: repositoryWith({
        seed: ({ queue }) => queue.enqueue(['bad', 'good']),
        process: ({ id }) => (id === 'bad' ? outcome : ok(id)),
      }),
    })
    expect((await job.run()).summary).toMatchObject({ failed: 1, added: 1 })
    expect((await job.explain('bad')).reason).toContain(cause)
  })

  test('whose transformation returns nothing fails, and keeps its copy', async () => {
    const job = await testJob({ repository: fakeSource(['a']).plugin })
    await job.run()
    await job.edit({ transformations: [transformationWith(() => {})] })
    expect((await job.run()).summary).toMatchObject({ failed: 1, deleted: 0 })
  })
})

describe('an output', () => {
  test('that is down for a while gets everything', async () => {
    const { output, run, clock } = await served(range(20))
    const until = clock.now() + 5000
    output.before = () => clock.now() < until && fail()
    expect(await run()).toMatchObject({ result: 'succeeded', added: 20 })
  })

  test.each([
    ['throws', () => fail(), 'it is down'],
    ['hangs', () => new Promise(() => {}), 'no answer within'],
  ])(
    'that %s for good fails the run, and resuming delivers everything',
    async (_, trouble, cause) => {
      const { output, run, call, rest } = await served(range(20))
      output.before = trouble
      const failed = await run()
      expect(failed).toMatchObject({
        result: 'failed',
        failed: 0,
        error: expect.stringContaining(cause),
      })
      expect(await rest()).toMatchObject({ state: 'paused', reason: 'failure' })
      output.before = undefined
      await call('resume')
      expect((await rest()).lastRun).toMatchObject({
        runId: failed.runId,
        result: 'succeeded',
        added: 20,
      })
    },
  )

  test('that answers 201, 429 and 400 has one done, one retried and one failed', async () => {
    const output = fakeOutput()
    let busy = true
    output.before = (changes) => {
      const failures = changes.flatMap(({ id, key }) =>
        id === 'bad'
          ? { key, reason: 'mapper_parsing_exception' }
          : id === 'busy' && busy
            ? { key, reason: '429', retry: true }
            : [],
      )
      busy = false
      return { failures }
    }
    const job = await testJob({
      repository: fakeSource(['bad', 'busy', 'fine']).plugin,
      outputs: [output.plugin],
    })
    expect((await job.run()).summary).toMatchObject({ added: 2, failed: 1 })
    expect(
      output.batches
        .flat()
        .map(({ id }) => id)
        .sort(),
    ).toEqual(['bad', 'busy', 'busy', 'fine'])
    expect(await job.explain('bad')).toMatchObject({
      indexed: false,
      reason: expect.stringContaining('mapper_parsing_exception'),
    })
    output.before = undefined
    expect((await job.run()).summary).toMatchObject({ added: 1, unchanged: 2 })
  })

  test('that refuses a whole batch for good fails only the change at fault', async () => {
    const output = fakeOutput()
    output.before = (changes) =>
      changes.some(({ id }) => id === 'd007') && Promise.reject(new PermanentError('too large'))
    const job = await testJob({
      repository: fakeSource(range(20)).plugin,
      outputs: [output.plugin],
    })
    expect((await job.run()).summary).toMatchObject({ added: 19, failed: 1 })
  })

  test('that is slow slows the fetching, and gets bounded batches', async () => {
    const { source, output, call, rest, clock } = await served(range(2000), { batchSize: 20 })
    output.before = () => clock.sleep(10_000)
    await call('start')
    await clock.pass(9000)
    expect(source.calls.length).toBeLessThan(200)
    expect((await rest()).lastRun.added).toBe(2000)
    expect(Math.max(...output.batches.map(({ length }) => length))).toBe(20)
  })
})

describe('seeding', () => {
  test('that throws fails the run with the reason; the next one starts afresh', async () => {
    const { source, run } = await served(['a'])
    source.seeds = [{ id: 'a', priorty: 1 }]
    const failed = await run()
    expect(failed).toMatchObject({ result: 'failed', error: expect.stringContaining('priorty') })
    source.seeds = undefined
    const next = await run()
    expect(next).toMatchObject({ result: 'succeeded', added: 1 })
    expect(next.runId).not.toBe(failed.runId)
  })

  test('may take long, but may not be silent for long', async () => {
    let pause = 60_000
    const slow = repositoryWith(
      {
        async seed({ queue }) {
          for (const id of range(5)) await clock.sleep(pause).then(() => queue.enqueue(id))
        },
        process: () => ok('text'),
      },
      { name: 'slow' },
    )
    const { run, clock } = await served(
      [],
      { repository: 'slow', onFailure: 'abort' },
      { plugins: [slow] },
    )
    expect((await run()).added).toBe(5)
    pause = 121_000
    expect(await run()).toMatchObject({
      result: 'failed',
      deleted: 0,
      error: expect.stringContaining('in seed: no answer'),
    })
  })
})

test('a run that is killed resumes by itself, redoing only what was in flight', async () => {
  const { source, call, rest, clock, machine } = await served(range(50), { concurrency: 2 })
  source.before = () => clock.sleep(1000)
  const { runId } = await call('start')
  for (let kills = 0; kills < 3; kills++) {
    await clock.pass(5500)
    await machine.restart()
  }
  expect((await rest()).lastRun).toMatchObject({ runId, result: 'succeeded', added: 50 })
  expect(source.calls).toHaveLength(50 + 3 * 2)
})

test('a run whose job was edited while it was down starts anew', async () => {
  const { source, call, rest, clock, machine } = await served(range(5))
  source.before = () => clock.sleep(1000)
  const { runId } = await call('start')
  await clock.pass(500)
  machine.settings.jobs.job.maxHops = 3
  await machine.restart()
  await rest()
  expect((await call('listRuns')).items).toMatchObject([
    { result: 'succeeded', added: 5 },
    { runId, result: 'aborted' },
  ])
})

test('a full disk under the store gives a clear error, and a later run completes', async () => {
  const { output, run, machine } = await served(range(20))
  let commits = 0
  machine.onCommit = () => (++commits > 6 ? 'fail' : undefined)
  expect(await run()).toMatchObject({
    result: 'failed',
    error: 'cannot write to the store: No space left on device',
  })
  machine.onCommit = () => undefined
  expect((await run()).result).toBe('succeeded')
  expect(output.ids()).toEqual(range(20))
})
