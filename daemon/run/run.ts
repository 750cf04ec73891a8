import type { DaemonContext } from '../context.ts'
import { planOf, type ResolvedJob, setupOf, stepsOf } from '../definitions/resolve-job.ts'
import { digest } from '../digest.ts'
import { messageOf } from '../errors.ts'
import { formatDuration } from '../format.ts'
import type { Limits } from '../queue/dispatcher.ts'
import { RunQueue } from '../queue/queue.ts'
import { type Bins, limitsFrom } from '../queue/throttles.ts'
import type { JobContext, Launcher, RunnerProvider } from '../runner/protocol.ts'
import type { Services } from '../runner/services.ts'
import type { JobWriter } from '../store/job-writer.ts'
import type { ItemRecord, RunState } from '../store/records.ts'
import type { Plan } from '../sync/plan.ts'
import { bindCursors, cursorFingerprint } from '../sync/rules/cursor.ts'
import { Course, type CourseOptions } from './phases.ts'
import { queueApiFor } from './queue-handlers.ts'
import type { RunnerHandle } from './runner-handle.ts'
import { type Brief, RunnerPool } from './runner-pool.ts'

/** How long items get to stop when a run is paused, aborted or fails. */
export const STOP_MS = 700
/** How long a run that has got through waits for its plugins to close. */
const FINISH_MS = 5000
const DEFAULT_CONCURRENCY = { process: 16, crawl: 1000 }

export interface RunDeps extends Omit<CourseOptions, 'resolved' | 'signal'> {
  launcher: Launcher
  remoteProviders(resolved: ResolvedJob): RunnerProvider[]
  services: Services
  bins: Bins
  jobContext: JobContext
  dry?: boolean
}

export function runDeps(writer: JobWriter, resolved: ResolvedJob, deps: DaemonContext): RunDeps {
  const { clock, launcher, services } = deps
  const { job } = writer
  return {
    writer,
    clock,
    launcher,
    services,
    remoteProviders: (current) => deps.coordinator.remoteProviders(job, current),
    scrub: deps.scrubber.scrub,
    bins: deps.binsFor(resolved.repository?.connection ?? `job/${job}`),
    log: deps.log.child({ job }),
    jobContext: deps.definitions.jobContextFor(job, resolved.settings),
  }
}

/** `halted` means that someone stopped it, and the run is as it was left. */
export type Ending = { type: 'finished' | 'halted' } | { type: 'failed'; reason: string }

/** One stretch of a run, from when it gets a slot until it ends or is halted. */
export class Run {
  readonly queue: RunQueue
  readonly #pool: RunnerPool
  readonly #course: Course
  readonly #stop = new AbortController()
  #ending?: Ending
  #dismissed?: Promise<void>
  #loops = false
  #briefed: string

  constructor(
    private resolved: ResolvedJob,
    private readonly options: RunDeps,
  ) {
    const { writer, clock, launcher, services, bins, log, scrub } = options
    const { number, mode, kind } = this.#run
    const fail = this.#fail
    this.queue = new RunQueue({
      writer,
      clock,
      bins,
      limits: this.#limits(),
      plan: planOf(resolved, writer.state),
      run: { number, mode, kind, lastListing: writer.state.lastListing },
      settled: (after, before) => this.#settled(after, before),
      changed: () => this.#pool.noteQueue(),
      failed: fail,
    })
    const { queue } = this
    const stuck = (member: RunnerHandle, reason: string) => this.#pool.stuck(member, reason)
    const wrote = () => this.#pool.noteProgress()
    const brief = this.#brief()
    this.#briefed = digest(brief.setup)
    this.#pool = new RunnerPool(brief, {
      launcher,
      remoteProviders: () => options.remoteProviders(this.resolved),
      clock,
      log,
      queue,
      fail,
      api: (member) => ({
        ...services.for(member.runner, log),
        ...queueApiFor(member, { queue, writer, clock, scrub, fail, stuck, wrote }),
      }),
      opened: (loops) => {
        this.#loops = loops
        queue.dispatcher.limits = this.#limits()
      },
    })
    const { signal } = this.#stop
    this.#course = new Course(queue, this.#pool, {
      ...options,
      resolved: () => this.resolved,
      signal,
    })
  }

  /** Whether the run takes items that are enqueued through the API. */
  get accepting(): boolean {
    return this.#course.accepting && !this.#ending
  }

  /** Resolves, never rejects, once every runner is dead and its last report is applied. */
  async run(): Promise<Ending> {
    const { clock } = this.options
    const { timeout } = this.resolved.settings
    const timedOut = () =>
      this.#fail(`it ran for longer than its timeout of ${formatDuration(timeout ?? 0)}`)
    const cancelTimeout = timeout ? clock.after(timeout - this.#run.activeMs, timedOut) : undefined
    try {
      await this.#course.follow()
      this.#end({ type: 'finished' }, FINISH_MS)
    } catch (error) {
      this.#fail(error)
    }
    cancelTimeout?.()
    await this.#dismissed
    await this.options.writer.commit(({ reader }) => reader.rewindQueue()).catch(() => {})
    return this.#ending as Ending
  }

  /** With `finish`, the items in flight may use the time to finish; otherwise they are told to stop. */
  halt(graceMs: number, finish = false): void {
    this.#end({ type: 'halted' }, graceMs, finish)
  }

  /** Takes up new code, credentials or throttles. */
  refresh(resolved: ResolvedJob): void {
    if (this.#ending) return
    this.resolved = resolved
    this.queue.dispatcher.limits = this.#limits()
    this.queue.dispatcher.wake()
    const brief = this.#brief()
    const briefed = digest(brief.setup)
    const plan = planOf(resolved, this.options.writer.state)
    const samePlan = cursorFingerprint(plan) === cursorFingerprint(this.queue.plan)
    if (briefed === this.#briefed && samePlan) return
    this.#briefed = briefed
    this.queue.plan = plan
    this.#pool.rebrief(brief)
    if (samePlan) return
    // If this cannot be stored, nor can the cursor that it voids.
    const voidCursor = this.options.writer.commit(({ state, run }) => bindCursors(state, run, plan))
    voidCursor.catch(this.#fail)
  }

  /** Takes up the daemons that have come, and lets go of those that are leaving. */
  updateProviders(): void {
    this.#pool.review()
  }

  get #run(): RunState {
    return this.options.writer.state.run as RunState
  }

  readonly #fail = (error: unknown): void => {
    this.#end({ type: 'failed', reason: this.options.scrub(messageOf(error)) }, STOP_MS)
  }

  #end(ending: Ending, graceMs: number, finish = ending.type === 'finished'): void {
    if (this.#ending) return
    this.#ending = ending
    this.#stop.abort(new Error('the run is stopping'))
    this.queue.close()
    this.#dismissed = this.#pool.dismiss(graceMs, !finish)
  }

  #limits(): Limits {
    const { settings, repository } = this.resolved
    const usual = DEFAULT_CONCURRENCY[this.#loops ? 'crawl' : 'process']
    return {
      concurrency: settings.concurrency ?? repository?.plugin.concurrency ?? usual,
      of: limitsFrom([...settings.throttles, ...(repository?.plugin.throttles ?? [])]),
    }
  }

  #brief(): Brief {
    const { resolved } = this
    const { writer, jobContext, dry } = this.options
    const setup = setupOf(resolved, jobContext, dry)
    let plan: Plan | undefined
    return {
      setup: this.#run.kind === 'deletions' ? { ...setup, repository: undefined } : setup,
      // Taken when first needed, which is after the outputs' epochs are settled.
      plan: () => {
        plan ??= planOf(resolved, writer.state)
        return plan
      },
      codes: stepsOf(resolved).map(({ plugin }) => plugin.code),
      workers: resolved.settings.workers,
      parallel: resolved.repository?.plugin.parallel === true,
    }
  }

  #settled({ id, outcome, place, countedAs }: ItemRecord, before: ItemRecord): void {
    const { log, changed } = this.options
    // What is accepted needs no warning, and what is withheld gets one for all.
    const isQuiet = place || outcome?.accepted || outcome?.withheld
    if (outcome?.status === 'failed') log[isQuiet ? 'debug' : 'warn']({ id }, outcome.reason)
    else if (this.#loops) this.#pool.noteProgress()
    const counted = before.run === this.#run.number && before.countedAs === countedAs
    if ((countedAs === 'added' || countedAs === 'updated') && !counted) changed?.(countedAs, id)
  }
}
