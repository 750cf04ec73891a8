import assert from 'node:assert/strict'
import { sampleRun } from '../../daemon/run/sample-summary.ts'
import { defineRepository, type PluginDefinition } from '../define.ts'
import type { Change, Document, Upsert } from '../document.ts'
import { eventTypes } from '../events.ts'
import type { Repository } from '../instances.ts'
import { checkFailingSource } from './failing-source.ts'
import { endsWhenAborted, type Options, withInstance } from './instance-checks.ts'
import { openJob } from './open-job.ts'
import { itemOf, queueWith } from './repository-calls.ts'
import type { SandboxOptions } from './sandbox.ts'
import type { TestJob, TestJobDefinition } from './test-job.ts'
import { TestState } from './test-state.ts'

async function withJob<T>(
  definition: TestJobDefinition,
  shared: SandboxOptions,
  use: (job: TestJob) => Promise<T>,
): Promise<T> {
  const job = await openJob(definition, shared)
  return use(job).finally(job.close)
}

async function cleanRun(job: TestJob, mode?: 'full') {
  const run = await job.run({ mode })
  const { result, error } = run.summary
  const cause = error ?? job.logs.findLast(({ level }) => level === 'warn')?.msg
  assert.equal(result, 'succeeded', `the run must succeed: ${cause}`)
  return run
}

/** Runs three times over a source that stays the same, and returns what the first run delivered. */
function checkSteadiness(definition: TestJobDefinition, shared: SandboxOptions): Promise<Upsert[]> {
  return withJob(definition, shared, async (job) => {
    await cleanRun(job)
    const records = job.records()
    const written = ({ changes }: { changes: Change[] }) =>
      changes.map(({ op, id }) => `${op} ${id}`)
    assert.deepEqual(written(await cleanRun(job)), [], 'a second run must write nothing')
    assert.deepEqual(
      written(await cleanRun(job, 'full')),
      [],
      'the same source must give the same documents',
    )
    return records
  })
}

/**
 * Checks a repository against a source that holds some documents and does not change: `check()`
 * passes, later runs write nothing, `process` honours its signal, and a request that fails deletes
 * and changes nothing. Resolves to the records.
 */
export async function checkRepository(
  plugin: PluginDefinition<'repository'>,
  options: Options = {},
): Promise<Upsert[]> {
  const state = new TestState()
  let makesRequests = false
  const intercept = () => {
    makesRequests = true
    return undefined
  }
  const shared = { state, host: { intercept } }
  const records = await checkSteadiness({ repository: [plugin, options] }, shared)
  const [first] = records
  assert.ok(first, 'the source must hold at least one document')
  const checkSignals = async (instance: Repository) => {
    const queue = queueWith()
    const item = itemOf({ id: first.id, url: first.url })
    await endsWhenAborted('seed', (signal) => instance.seed({ queue, signal }))
    await endsWhenAborted('process', (signal) => instance.process?.(item, { queue, signal }))
    await endsWhenAborted('crawl', (signal) => instance.crawl?.({ queue, signal }))
  }
  await withInstance(plugin, options, checkSignals, state)
  const indexed = new Set(records.map(({ id }) => id))
  if (makesRequests) await checkFailingSource({ plugin, options, state, indexed })
  return records
}

/** A repository that gives these documents, under their `id`s or else `1`, `2` and so on. */
export function repositoryOf(
  documents: (Document & { id?: string })[],
): PluginDefinition<'repository'> {
  const byId = () =>
    new Map(documents.map((document, index) => [document.id ?? String(index + 1), document]))
  return defineRepository({
    name: 'documents',
    revision: 1,
    create() {
      const current = byId()
      return {
        seed: async ({ queue }) => void (await queue.enqueue([...current.keys()])),
        process({ id }) {
          const document = current.get(id)
          return document ? { status: 'ok', document } : { status: 'gone' }
        },
      }
    },
  })
}

/**
 * Checks a transformation on sample documents: `check()` passes, the same input gives the same
 * result, and it honours its signal. Resolves to the records that it made.
 */
export async function checkTransformation(
  plugin: PluginDefinition<'transformation'>,
  options: Options,
  documents: (Document & { id?: string })[],
): Promise<Upsert[]> {
  assert.ok(documents.length > 0, 'give at least one document')
  const state = new TestState()
  const records = await checkSteadiness(
    {
      repository: repositoryOf(documents),
      transformations: [[plugin, options]],
    },
    { state },
  )
  await withInstance(
    plugin,
    options,
    (instance) =>
      endsWhenAborted('transform', (signal) =>
        instance.transform({ id: '1', ...documents[0] }, { signal }),
      ),
    state,
  )
  return records
}

/** Checks a notification: `check()` passes, it sends every type of event, and it honours its signal. */
export function checkNotification(
  plugin: PluginDefinition<'notification'>,
  options: Options = {},
): Promise<void> {
  const time = new Date().toISOString()
  const run = sampleRun('test')
  return withInstance(plugin, options, async (instance) => {
    for (const type of eventTypes) {
      const ofJob = !/^(plugin|daemon)\./.test(type)
      const event = { type, time, message: `A test of ${type}`, ...(ofJob && { job: 'test' }) }
      await instance.notify(type.startsWith('run.') ? { ...event, run } : event, {
        signal: new AbortController().signal,
      })
    }
    await endsWhenAborted('notify', (signal) =>
      instance.notify({ type: 'daemon.idle', time, message: 'A test' }, { signal }),
    )
  })
}

/** Checks an authority: it knows this user and no made-up one, and honours its signal. Resolves to the user's names. */
export async function checkAuthority(
  plugin: PluginDefinition<'authority'>,
  options: Options,
  user: string,
): Promise<string[]> {
  const call = { signal: new AbortController().signal }
  let names: string[] = []
  await withInstance(plugin, options, async (instance) => {
    names = (await instance.namesOf(user, call)) ?? []
    const areNames = names.length > 0 && names.every((name) => typeof name === 'string')
    assert.ok(areNames, `namesOf must give ${user} a list of strings`)
    // The last two would match anyone if they were put into a pattern or a filter as they are.
    for (const stranger of ['no-such-user-5f1c', '*', `${user}*`]) {
      const given = (await instance.namesOf(stranger, call)) ?? []
      assert.deepEqual(given, [], `the unknown user ${stranger} must have no names`)
    }
    await endsWhenAborted('namesOf', (signal) => instance.namesOf(user, { signal }))
  })
  return names
}
