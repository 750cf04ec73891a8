import type { TrawldEvent } from 'trawld/sdk'
import type { DaemonContext } from '../context.ts'
import { eventsWanted, resolveStep, throughConnection } from '../definitions/resolve-step.ts'
import { digest } from '../digest.ts'
import { messageOf } from '../errors.ts'
import type { EventDraft } from '../run/summary.ts'
import { type Notice, Outbox, type PreparedEvent } from './outbox.ts'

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

  constructor(private readonly deps: Omit<DaemonContext, 'herald'>) {
    this.outbox = new Outbox(deps.store, deps.clock, deps.log, deps.coordinator, (notice) =>
      this.#send(notice),
    )
  }

  prepare(drafts: EventDraft, job?: string): PreparedEvent {
    const { definitions, clock, scrubber } = this.deps
    const time = new Date(clock.now()).toISOString()
    const event: TrawldEvent = { ...drafts, message: scrubber.scrub(drafts.message), time, job }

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
  async raise(drafts: EventDraft, job?: string): Promise<void> {
    const prepared = this.prepare(drafts, job)
    const { store, log, health } = this.deps
    // A store that hangs must not hold up the news of that.
    if (!health.problem)
      await store.write(prepared.rows).catch((error) => log.error(messageOf(error)))
    this.publish(prepared)
  }

  async #send({ event, job, position, use, step: kept }: Notice): Promise<void> {
    const { definitions, catalog, pluginCalls } = this.deps
    const settings = definitions.jobs.get(job)?.value
    const steps = settings?.notifications ?? []
    const step = kept ?? [steps[position], ...steps].find((candidate) => candidate?.use === use)
    // The notification has been taken off the job since.
    if (!step) return
    const path = ['jobs', job, 'notifications', position]
    await pluginCalls.call(
      resolveStep('notification', step, path, definitions.resolveContextFor(job, catalog)),
      {
        method: 'notify',
        argument: event,
        jobContext: definitions.jobContextFor(job),
        timeout: Math.min(settings?.itemTimeout ?? NOTIFY_MS, NOTIFY_MS),
      },
    )
  }
}
