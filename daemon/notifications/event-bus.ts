import type { TrawldEvent } from 'trawld/sdk'
import type { Needs } from '../context.ts'
import type { Definitions } from '../definitions/definitions.ts'
import { eventsWanted, resolveStep, throughConnection } from '../definitions/resolve-step.ts'
import { digest } from '../digest.ts'
import { messageOf } from '../errors.ts'
import { type Notice, Outbox, type PreparedEvent } from './outbox.ts'

/** An event before it has its time and its job. */
export type EventDraft = Omit<TrawldEvent, 'time' | 'job'>

const NOTIFY_MS = 60_000
const warnings: TrawldEvent['type'][] = [
  'run.failed',
  'deletions.held',
  'job.blocked',
  'job.stale',
  'plugin.failed',
  'daemon.unhealthy',
]

/** Brings events to the log, to listeners, and to the notifications that want them. */
export class EventBus {
  readonly listeners = new Set<(event: TrawldEvent) => void>()
  /** Told of the events of other daemons. */
  readonly remoteListeners = new Set<(event: TrawldEvent) => void>()
  readonly outbox: Outbox

  constructor(
    private readonly deps: Needs<
      'store' | 'clock' | 'log' | 'scrubber' | 'catalog' | 'coordinator' | 'pluginCalls' | 'health'
    >,
    private readonly definitions: () => Definitions,
  ) {
    this.outbox = new Outbox(deps, (notice) => this.#send(notice))
  }

  /** Makes an event, with the notices to store in the same commit as its cause. */
  prepare(draft: EventDraft, job?: string): PreparedEvent {
    const { clock, scrubber } = this.deps
    const definitions = this.definitions()
    const time = new Date(clock.now()).toISOString()
    const event: TrawldEvent = { ...draft, message: scrubber.scrub(draft.message), time, job }

    // An event of the whole daemon goes once to each target, however many jobs name that target.
    const notices = new Map<string, Notice>()
    for (const name of job === undefined ? definitions.jobs.keys() : [job]) {
      const settings = definitions.jobs.get(name)?.value
      for (const [position, step] of settings?.notifications.entries() ?? []) {
        if (!settings || !eventsWanted(step, definitions.connectionSteps).includes(event.type)) {
          continue
        }
        const { name: plugin, options } = throughConnection(step, definitions.connectionSteps)
        const notice = { event, job: name, position, use: step.use, retry: settings.retry }
        notices.set(
          digest([plugin, options]),
          event.type === 'job.deleted' ? { ...notice, step } : notice,
        )
      }
    }
    return { event, rows: [...notices.values()].map((notice) => this.outbox.rowFor(notice)) }
  }

  publish({ event, rows }: PreparedEvent): void {
    const level = warnings.includes(event.type)
      ? 'warn'
      : event.type === 'daemon.idle'
        ? 'debug'
        : 'info'
    this.deps.log[level]({ job: event.job, event: event.type }, event.message)
    for (const listener of this.listeners) listener(event)
    this.outbox.post(rows)
  }

  /** For an event that goes with no other change to the store. */
  async raise(draft: EventDraft, job?: string): Promise<void> {
    const prepared = this.prepare(draft, job)
    const { store, log, health } = this.deps
    // A store that hangs must not delay the event that says so.
    if (!health.problem)
      await store.write(prepared.rows).catch((error) => log.error(messageOf(error)))
    this.publish(prepared)
  }

  async #send({ event, job, position, use, step: kept }: Notice): Promise<void> {
    const { catalog, pluginCalls } = this.deps
    const definitions = this.definitions()
    const settings = definitions.jobs.get(job)?.value
    const steps = settings?.notifications ?? []
    const step = kept ?? [steps[position], ...steps].find((candidate) => candidate?.use === use)
    // The notification has been taken off the job since.
    if (!step) return
    const path = ['jobs', job, 'notifications', position]
    const resolved = resolveStep(
      'notification',
      step,
      path,
      definitions.resolveContextFor(job, catalog),
    )
    await pluginCalls.invoke(resolved, 'notify', [event], {
      jobContext: definitions.jobContextFor(job),
      timeout: Math.min(settings?.itemTimeout ?? NOTIFY_MS, NOTIFY_MS),
      discardResult: true,
    })
  }
}
