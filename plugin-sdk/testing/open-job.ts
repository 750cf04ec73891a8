import { LOCAL } from '../../daemon/api/access.ts'
import { hookOperation } from '../../daemon/api/hook-operation.ts'
import { escapePlaceholders } from '../../daemon/config/expand.ts'
import { mapMembers } from '../../daemon/config/json-schema.ts'
import type { Daemon } from '../../daemon/daemon.ts'
import { runToEnd } from '../../daemon/jobs/run-to-end.ts'
import { forgetNames, identify, readerFor } from '../../daemon/plugin-calls/search/authorities.ts'
import { explain } from '../../daemon/reports/explain.ts'
import type { HookCall } from '../../daemon/runner/protocol.ts'
import { defineOutput, type PluginKind } from '../define.ts'
import type { Change, Json, Upsert } from '../document.ts'
import type { TrawldEvent } from '../events.ts'
import { mayRead } from '../search/permissions.ts'
import { openSandbox, type SandboxOptions } from './sandbox.ts'
import type { TestJob, TestJobDefinition, TestRequest, TestStep } from './test-job.ts'

const JOB = 'test'

function literally(value: unknown): unknown {
  return typeof value === 'string' ? escapePlaceholders(value) : mapMembers(value, [], literally)
}

function byIdAndPart(a: Upsert, b: Upsert): number {
  if (a.id !== b.id) return a.id < b.id ? -1 : 1
  return (a.part ?? 0) - (b.part ?? 0)
}

function hookCallOf({ method = 'POST', headers, query, body, json }: TestRequest): HookCall {
  const type = json === undefined ? undefined : { 'content-type': 'application/json' }
  const all = new Headers(type)
  for (const [name, value] of Object.entries(headers ?? {})) all.set(name, value)
  return {
    method,
    headers: [...all],
    query: new URLSearchParams(query).toString(),
    body: Buffer.from(body ?? JSON.stringify(json) ?? '').toString('base64'),
  }
}

/** Resolves to the summary of the run or refresh that `push` began, if it began one. */
async function workAfter(daemon: Daemon, push: () => Promise<unknown>) {
  const job = daemon.job(JOB)
  if (job.problem) throw job.problem
  const before = [job.writer.state.lastRun?.runId, job.writer.state.lastRefresh?.runId]
  await job.activate('runs')
  await push()
  await job.progress.until(() => job.atRest)
  await daemon.events.outbox.sent()
  const { lastRun, lastRefresh } = job.writer.state
  return job.fault ?? [lastRun, lastRefresh].find((one) => one && !before.includes(one.runId))
}

/** `createTestJob`, with what the kit's own checks may set. */
export async function openJob(
  definition: TestJobDefinition,
  shared?: SandboxOptions,
): Promise<TestJob> {
  const sandbox = await openSandbox(shared)
  const { daemon, catalog } = sandbox
  const held = new Map<string, Upsert>()
  let changes: Change[] = []
  let events: TrawldEvent[] = []
  daemon.events.listeners.add((event) => events.push(event))

  const recorder = defineOutput({
    name: 'test-kit',
    create: () => ({
      write(batch) {
        for (const change of batch) {
          changes.push(change)
          if (change.op === 'upsert') held.set(change.key, change)
          else held.delete(change.key)
        }
      },
    }),
  })
  const register =
    (kind: PluginKind) =>
    (step: TestStep<PluginKind>): object => {
      const [plugin, options = {}] = Array.isArray(step) ? step : [step]
      if (typeof plugin === 'string') catalog.addBundled()
      else catalog.put(plugin)
      const branch = kind === 'output' && (options.transformations as TestStep<PluginKind>[])
      return {
        use: typeof plugin === 'string' ? plugin : plugin.name,
        ...options,
        ...(branch && { transformations: branch.map(register('transformation')) }),
      }
    }

  let current = definition
  const edit = async (edits: Partial<TestJobDefinition>) => {
    current = { ...current, ...edits }
    const {
      repository,
      transformations = [],
      outputs = [],
      notifications = [],
      authority,
      retry,
      ...rest
    } = current
    const job = {
      workers: 1,
      ...rest,
      retry: { delay: '1ms', ...retry },
      repository: register('repository')(repository),
      ...(authority && { authority: register('authority')(authority) }),
      transformations: transformations.map(register('transformation')),
      outputs: [recorder, ...outputs].map(register('output')),
      notifications: notifications.map(register('notification')),
    }
    await daemon.reconfigure(sandbox.configOf({ [JOB]: literally(job) }))
  }
  await edit({}).catch(async (error) => {
    await sandbox.close()
    throw error
  })

  return {
    async run(options = {}) {
      changes = []
      events = []
      const summary = await runToEnd(daemon.job(JOB), options)
      await daemon.events.outbox.sent()
      return { summary, changes, events }
    },
    async refresh(ids) {
      changes = []
      events = []
      const job = daemon.job(JOB)
      const summary = await workAfter(daemon, () => job.push({ ids: ids.map(String) }))
      if (!summary) throw new Error(`nothing was refreshed, and the job is ${job.internalState}`)
      return { summary, changes, events }
    },
    async receive(request) {
      changes = []
      events = []
      const caller = { signal: new AbortController().signal, emit() {}, access: LOCAL }
      const input = { name: JOB, request: hookCallOf(request) }
      let answer: { accepted: number; reply?: unknown; refused?: string } = { accepted: 0 }
      const summary = await workAfter(daemon, async () => {
        try {
          answer = await hookOperation.run(daemon, input, caller)
        } catch (error) {
          const { type, reason } = Object(error)
          if (type !== 'push_refused') throw error
          answer.refused = reason
        }
      })
      return { ...answer, reply: answer.reply as Json, summary, changes, events }
    },
    async visibleTo(user) {
      forgetNames(daemon)
      const identity = await identify(user, JOB, daemon)
      if (identity.hasFailed) throw new Error(identity.why)
      const isVisible = mayRead(readerFor(identity))
      const ids = [...held.values()].filter(({ acl = [] }) => isVisible(acl)).map(({ id }) => id)
      return [...new Set(ids)].sort()
    },
    records: () => [...held.values()].sort(byIdAndPart),
    explain: (id) => explain(daemon.job(JOB), id, daemon),
    enqueue: (items) => daemon.job(JOB).enqueue(items),
    edit,
    logs: sandbox.logs,
    dataDir: sandbox.dataDir,
    close: sandbox.close,
  }
}
