import { sleep } from '../async.ts'
import type { Clock } from '../clock.ts'
import type { Needs } from '../context.ts'
import { planOf, withAttachments } from '../definitions/fingerprint.ts'
import { type ResolvedJob, stepsOf } from '../definitions/resolve-job.ts'
import { digest } from '../digest.ts'
import { messageOf } from '../errors.ts'
import { formatDuration } from '../format.ts'
import type { Logger } from '../log.ts'
import type { Limits } from '../queue/dispatcher.ts'
import { RunQueue } from '../queue/queue.ts'
import { limitsFrom } from '../queue/throttles.ts'
import { toFailure } from '../runner/failure.ts'
import type { RunnerProvider } from '../runner/launcher.ts'
import type { JobContext, QueueApi } from '../runner/protocol.ts'
import type { JobWriter } from '../store/job-writer.ts'
import type { ItemRecord, RunState } from '../store/records.ts'
import type { Plan } from '../sync/plan.ts'
import { hasNewPushes, takePushes } from '../sync/pushes.ts'
import { bindCursors, cursorFingerprint } from '../sync/rules/cursor.ts'
import { nextTry } from '../sync/rules/retry.ts'
import { runPhases } from './phases.ts'
import { queueHandlers } from './queue-handlers.ts'
import type { RunnerHandle } from './runner-handle.ts'
import { type PoolOwner, RunnerPool, type RunnerSpec } from './runner-pool.ts'
import { setupOf } from './setup.ts'

/** How long items get to stop when a run is paused, aborted or fails. */
export const STOP_MS = 700
/** How long a run that has got through waits for its plugins to close. */
const FINISH_MS = 5000
const DEFAULT_CONCURRENCY = { process: 16, crawl: 1000 }

export type RunDeps = Needs<
  | 'store'
  | 'clock'
  | 'log'
  | 'scrubber'
  | 'launcher'
  | 'services'
  | 'coordinator'
  | 'definitions'
  | 'binsFor'
>

/** A dry run opens no output, and tells of each document that it would change. */
export interface DryRun {
  jobContext: JobContext
  changed(change: 'added' | 'updated' | 'deleted', id: string): void
}

/** `halted` means that someone stopped it, and it can be resumed from what is stored. */
export type Ending = { type: 'finished' | 'halted' } | { type: 'failed'; reason: string }

/** A run, from when it gets a slot until it ends or is halted. Resuming it makes a new `Run`. */
export class Run implements PoolOwner {
  readonly queue: RunQueue
  readonly pool: RunnerPool
  readonly clock: Clock
  readonly log: Logger
  readonly scrub: (text: string) => string
  readonly #stop = new AbortController()
  readonly #jobContext: JobContext
  #job: ResolvedJob
  #ending?: Ending
  #wasHalted = false
  #poolClosed?: Promise<void>

  constructor(
    readonly writer: JobWriter,
    job: ResolvedJob,
    private readonly deps: RunDeps,
    readonly dryRun?: DryRun,
  ) {
    const { number, mode, kind, wanted } = this.state
    this.clock = deps.clock
    this.log = deps.log.child({ job: writer.job })
    this.scrub = deps.scrubber.scrub
    this.#job = job
    this.#jobContext =
      dryRun?.jobContext ?? deps.definitions.jobContextFor(writer.job, job.settings)
    this.pool = new RunnerPool(this.#spec(), this, deps)
    this.queue = new RunQueue({
      writer,
      clock: deps.clock,
      bins: deps.binsFor(job.repository?.connection ?? `job/${writer.job}`),
      limits: this.#limits(),
      plan: planOf(job, writer.state),
      run: { number, mode, kind, wanted, lastListing: writer.state.lastListing },
      settled: (after, before) => this.#settled(after, before),
      changed: () => this.pool.noteQueue(),
      failed: this.fail,
    })
  }

  /** As last committed. */
  get state(): RunState {
    return this.writer.state.run as RunState
  }

  /** The job's definition, with any new code and credentials. */
  get job(): ResolvedJob {
    return this.#job
  }

  /** Aborts when it ends. */
  get signal(): AbortSignal {
    return this.#stop.signal
  }

  /** Whether `halt` was called, even after it had ended. */
  get wasHalted(): boolean {
    return this.#wasHalted
  }

  /** Resolves, and never rejects, once every runner is dead and its last result is applied. */
  async execute(): Promise<Ending> {
    const { clock, writer } = this
    const startedAt = clock.now()
    const { timeout = 0 } = this.#job.settings
    const timedOut = () =>
      this.fail(`it ran for longer than its timeout of ${formatDuration(timeout)}`)
    const cancelTimeout = timeout ? clock.after(timeout - this.state.activeMs, timedOut) : undefined
    try {
      const { baseDir } = this.deps.definitions.config
      const { attachmentsHash } = await withAttachments(this.#job, baseDir)
      this.signal.throwIfAborted()
      this.#use({ ...this.#job, attachmentsHash })
      await runPhases(this)
      this.#end({ type: 'finished' }, FINISH_MS, false)
    } catch (error) {
      this.fail(error)
    }
    cancelTimeout?.()
    await this.#poolClosed
    const ending = this.#ending as Ending
    const lastCommit = writer.commit(({ reader, run }) => {
      reader.rewindQueue()
      if (ending.type === 'halted') run.activeMs += clock.now() - startedAt
    })
    await lastCommit.catch(() => {})
    return ending
  }

  /** With `finish`, the items in flight may use the time to finish; otherwise they are told to stop. */
  halt(graceMs: number, finish = false): void {
    this.#wasHalted = true
    this.#end({ type: 'halted' }, graceMs, !finish)
  }

  readonly fail = (error: unknown): void => {
    this.#end({ type: 'failed', reason: this.scrub(messageOf(error)) }, STOP_MS, true)
  }

  /** Takes up new code, credentials or throttles. */
  refresh(given: ResolvedJob): void {
    if (this.#ending) return
    const job = { ...given, attachmentsHash: this.#job.attachmentsHash }
    const plan = planOf(job, this.writer.state)
    const isSamePlan = cursorFingerprint(plan) === cursorFingerprint(this.queue.plan)
    if (isSamePlan && digest(this.#spec(job).setup) === digest(this.#spec().setup)) {
      this.#job = job
      return this.queue.dispatcher.setLimits(this.#limits())
    }
    this.#use(job)
    if (isSamePlan) return
    this.writer.commit(({ state, run }) => bindCursors(state, run, plan)).catch(this.fail)
  }

  /**
   * Runs a task in a runner, with the job's retries. With `isolate`, the first crash costs no try,
   * and the task moves to a runner with no items, since an item may have caused the crash.
   */
  async withRunner<T>(task: (handle: RunnerHandle) => Promise<T>, isolate = false): Promise<T> {
    const { clock, signal } = this
    let isIsolated = false
    for (let tries = 0; ; ) {
      const handle = await this.pool.acquire(isIsolated)
      try {
        return await handle.track(task(handle))
      } catch (error) {
        signal.throwIfAborted()
        if (isolate && !isIsolated && handle.rpc.closed) {
          isIsolated = true
          continue
        }
        const failure = toFailure(error)
        const due = nextTry(failure, ++tries, this.#job.settings.retry, clock.now())
        if (due === undefined) throw error
        this.log.warn(`${failure.reason}; trying again`)
        await sleep(clock, due - clock.now(), signal)
      } finally {
        if (handle.seedsOnly) void handle.retire()
      }
    }
  }

  /** Whether pushes have come that it has yet to take up. */
  get hasNewPushes(): boolean {
    return hasNewPushes(this.writer.state) && !this.queue.stopped && !this.dryRun
  }

  takePushes(): Promise<void> {
    const { writer, queue } = this
    const isInFlight = (record: ItemRecord) => queue.isInFlight(record)
    return takePushes(writer, this.deps.store, queue.ruleContext(), isInFlight)
  }

  remoteProviders(): RunnerProvider[] {
    return this.dryRun ? [] : this.deps.coordinator.remoteProviders(this.writer.job, this.#job)
  }

  handlersFor(handle: RunnerHandle): QueueApi {
    return queueHandlers(handle, this)
  }

  runnerStarted(): void {
    this.queue.dispatcher.setLimits(this.#limits())
  }

  #use(job: ResolvedJob): void {
    this.#job = job
    this.queue.setPlan(planOf(job, this.writer.state))
    this.queue.dispatcher.setLimits(this.#limits())
    this.pool.reconfigure(this.#spec())
  }

  #end(ending: Ending, graceMs: number, abort: boolean): void {
    if (this.#ending) return
    this.#ending = ending
    this.#stop.abort(new Error('the run is stopping'))
    this.queue.close()
    this.#poolClosed = this.pool.close(graceMs, abort)
  }

  #limits(): Limits {
    const { settings, repository } = this.#job
    const usual = DEFAULT_CONCURRENCY[this.pool.hasOwnLoop ? 'crawl' : 'process']
    return {
      concurrency: settings.concurrency ?? repository?.plugin.concurrency ?? usual,
      of: limitsFrom([...settings.throttles, ...(repository?.plugin.throttles ?? [])]),
    }
  }

  #spec(job = this.#job): RunnerSpec {
    const setup = setupOf(job, this.#jobContext, this.dryRun && true)
    let plan: Plan | undefined
    return {
      setup: this.state.kind === 'deletions' ? { ...setup, repository: undefined } : setup,
      // Made when first needed, which is after the outputs have been checked.
      plan: () => {
        plan ??= planOf(job, this.writer.state)
        return plan
      },
      codes: stepsOf(job).map(({ plugin }) => plugin.code),
      workers: job.settings.workers,
      parallel: job.repository?.plugin.parallel === true,
    }
  }

  #settled({ id, outcome, place, countedAs }: ItemRecord, before: ItemRecord): void {
    // An accepted failure needs no warning, and withheld texts get one for all.
    const isQuiet = place || outcome?.accepted || outcome?.withheld
    if (outcome?.status === 'failed') this.log[isQuiet ? 'debug' : 'warn']({ id }, outcome.reason)
    else if (this.pool.hasOwnLoop) this.pool.noteProgress()
    if (countedAs !== 'added' && countedAs !== 'updated') return
    const wasCounted = before.run === this.state.number && before.countedAs === countedAs
    if (!wasCounted) this.dryRun?.changed(countedAs, id)
  }
}
