import { SkipDocument } from 'trawld/sdk'
import { expect, test } from 'vitest'
import { systemClock } from '../../daemon/clock.ts'
import { Rpc } from '../../daemon/runner/rpc.ts'
import { ok, repositoryWith, testJob } from '../helpers/fakes.ts'
import { served } from '../helpers/served.ts'

const seed = ({ queue }) => queue.enqueue('a')

test('SkipDocument from process skips the item at once', async () => {
  let calls = 0
  const process = () => {
    calls++
    throw new SkipDocument('it is too deep')
  }
  const job = await testJob({ repository: repositoryWith({ seed, process }) })
  expect((await job.run()).summary).toMatchObject({ result: 'succeeded', skipped: 1 })
  expect([calls, (await job.explain('a')).reason]).toEqual([1, 'it is too deep'])
})

test('a timeout is recorded as one, with no code from the source', async () => {
  const process = () =>
    new Promise((_, reject) => {
      const signal = AbortSignal.timeout(1)
      signal.onabort = () => reject(signal.reason)
    })
  const job = await testJob({
    repository: repositoryWith({ seed, process }),
    retry: { attempts: 1 },
  })
  await job.run()
  expect(await job.explain('a')).toMatchObject({
    code: undefined,
    reason: expect.stringContaining('timeout'),
  })
})

test('of what a plugin stores, only secrets are masked', async () => {
  const stored = {
    team: 'Engineering Team',
    folder: 'quarterly-reports',
    refresh: 'plain-looking',
    next: 'a8F3k2Lm9Qx7Zp4Rt6Vw',
  }
  const repository = repositoryWith(({ state, log }) => ({
    async seed() {
      await state.update('sync', () => stored)
      log.info(Object.values(stored).join(', '))
    },
    process: () => ok(''),
  }))
  const job = await testJob({ repository })
  await job.run()
  expect(job.logs.map(({ msg }) => msg)).toContain(
    'Engineering Team, quarterly-reports, ********, ********',
  )
})

test('a state that cannot be read is not left locked', async () => {
  const plugin = repositoryWith(
    ({ state }) => ({ seed: () => state.update('key', () => 1), process: () => ok('') }),
    { name: 'stateful' },
  )
  const { machine, run } = await served([], { repository: 'stateful' }, { plugins: [plugin] })
  const { store } = machine.daemon
  const get = store.get
  store.get = () => {
    store.get = get
    return Promise.reject(new Error('a read error'))
  }
  expect(await run()).toMatchObject({ result: 'succeeded' })
  expect(machine.logs).toMatchObject([{ msg: expect.stringContaining('a read error') }])
})

test('the error of a message that has no reply is reported', async () => {
  const reported = new Promise((resolve) => {
    const onError = (method, error) => resolve(`${method}: ${error.message}`)
    const rpc = new Rpc<any, any>(() => {}, systemClock, onError)
    rpc.handle({ note: () => Promise.reject(new Error('it broke')) })
    rpc.receive([{ method: 'note' }])
  })
  expect(await reported).toBe('note: it broke')
})
