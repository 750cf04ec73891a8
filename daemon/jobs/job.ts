import type { ItemInput, OutcomeFilter, RunSummary } from 'trawld/sdk'
import { Condition, Mutex } from '../async.ts'
import type { Needs } from '../context.ts'
import { definitionHash, outputIds } from '../definitions/fingerprint.ts'
import type { ResolvedJob } from '../definitions/resolve-job.ts'
import { messageOf, type TrawldError } from '../errors.ts'
import { type Ending, Run, type RunDeps, STOP_MS } from '../run/run.ts'
import type { RunEnd, RunRequest } from '../run/summary.ts'
import type { Pushed } from '../runner/protocol.ts'
import type { JobWriter } from '../store/job-writer.ts'
import { isBackground, type JobState, type RunState } from '../store/records.ts'
import {
  acceptFailures,
  addPinnedSeeds,
  approveHeld,
  dropPinnedSeeds,
  type FailureFilter,
  purge,
} from '../sync/bulk.ts'
import { requireStillHeld, type ShownHeld } from '../sync/held.ts'
import { JobDeletion } from './delete-job.ts'
import { findRun } from './history.ts'
import type { LaneClient } from './lanes.ts'
import { Pushes } from './pushes.ts'
import { isReplaced, replaceOldJob } from './renaming.ts'
import { type ScheduledJob, Scheduler } from './scheduler.ts'
import { type Command, type InternalState, JOB_EDITED, requireAllowed } from './states.ts'
import { Transitions } from './transitions.ts'
import { type RetiredOutput, UsedOutputs } from './used-outputs.ts'
import { resolveVersions, type Versions } from './versions.ts'
import { SourceWatcher } from './watcher.ts'

export type JobDeps = RunDeps &
  Needs<'catalog' | 'pluginCalls' | 'events' | 'health' | 'lanes' | 'wake' | 'forget'>

/** What a process does with a job: look at it, carry out its runs, or also keep its schedules. */
export type Role = 'none' | 'runs' | 'schedules'

export interface Approval extends ShownHeld {
  startRun?: boolean
}

/** One job in a live process. Commands and timers take turns under one lock. */
export class Job implements LaneClient {
  /** Signalled whenever its state may have changed. */
  readonly progress = new Condition()
  readonly scheduler: Scheduler
  readonly transitions: Transitions
  readonly watcher: SourceWatcher
  /** A failure that is not in the store: the store's own, or that of deleting the job. */
  fault?: RunSummary
  gone = false

  readonly #used: UsedOutputs
  readonly #deletion: JobDeletion
  readonly #pushes: Pushes
  readonly #lock = new Mutex()
  #versions: Versions = {}
  /** The run that has a slot, and when its ending will have been stored. */
  #active?: { run: Run; done: Promise<void> }
  #role: Role = 'none'
  #closed = false
  #isBlockReported = false

  constructor(
    readonly writer: JobWriter,
    private readonly deps: JobDeps,
  ) {
    this.transitions = new Transitions(writer, deps)
    this.#used = new UsedOutputs(writer, deps)
    this.#deletion = new JobDeletion(writer, this.#used, deps, () => this.recover())
    const controls: ScheduledJob = {
      internalState: () => this.internalState,
      begin: (request, more) => this.#begin(request, more),
      halt: () => this.#halt(),
      update: () => this.update(),
    }
    this.scheduler = new Scheduler(writer, this.transitions, deps.clock, controls)
    this.#pushes = new Pushes(writer, deps.clock, controls)
    this.watcher = new SourceWatcher(writer.job, deps, (pushed) => this.push(pushed))
    this.#resolve()
  }

  get name(): string {
    return this.writer.job
  }

  get activeRun(): Run | undefined {
    return this.#active?.run
  }

  /** The definition that its next run would have. */
  get latest(): ResolvedJob | undefined {
    return this.#versions.latest
  }

  /** Why it cannot run. */
  get problem(): TrawldError | undefined {
    return this.#versions.problem
  }

  get priority(): number {
    return this.deps.definitions.jobs.get(this.name)?.value?.priority ?? 5
  }

  get connection(): string | undefined {
    return this.latest?.repository?.connection
  }

  /** The outputs that were taken off it, and still hold its documents. */
  get retiredOutputs(): RetiredOutput[] {
    const { latest, ofRun, problem } = this.#versions
    // With no definition, there is no telling which outputs are still on it.
    if (problem && !latest) return []
    return this.#used.idsOutside(latest, ofRun).flatMap((id) => this.#used.retired(id) ?? [])
  }

  get internalState(): InternalState {
    const { run, paused, deleting } = this.writer.state
    if (deleting) return 'deleting'
    if (this.deps.definitions.retired.has(this.name)) return 'retired'
    if (this.problem) return run ? 'blocked-run' : 'blocked'
    if (this.fault || paused === 'failure') return 'failed'
    if (paused) return 'paused'
    if (run && !isBackground(run.kind)) return this.#active ? 'running' : 'queued'
    const { settings, repository } = this.latest ?? {}
    return settings?.continuous || repository?.watch ? 'resting' : 'idle'
  }

  /** Whether it will do nothing more until someone acts, or its time comes. */
  get atRest(): boolean {
    const { run, paused, deleting } = this.writer.state
    if (this.#active) return false
    if (this.gone || this.internalState === 'retired') return true
    return Boolean(this.fault || this.problem || paused || !(run || deleting))
  }

  /** Waits at most `ms` for it to come to rest. */
  async rest(ms: number): Promise<void> {
    let late = false
    const cancel = this.deps.clock.after(ms, () => {
      late = true
      this.progress.changed()
    })
    await this.progress.until(() => late || this.#closed || this.atRest)
    cancel()
  }

  activate(role: Role): Promise<void> {
    this.#role = role
    return this.#underLock(() => {})
  }

  /** Brings the job in line with its definition, its plugins and the time. */
  update(): Promise<void> {
    return this.#underLock(() => {}).catch((error) =>
      this.deps.log.error({ job: this.name }, messageOf(error)),
    )
  }

  /** Tries again what failed with a `fault`. */
  recover(): Promise<void> {
    this.fault = undefined
    return this.update()
  }

  /** Stops working on the job. Its run stays as it is, to resume by itself. */
  async close(graceMs: number): Promise<void> {
    this.#closed = true
    this.progress.changed()
    this.#stopTriggers()
    this.#deletion.stop()
    this.activeRun?.halt(graceMs, true)
    await this.#lock.run(() => this.#halt())
    this.#stopTriggers()
  }

  start(request: RunRequest, command: 'start' | 'restart' = 'start'): Promise<string> {
    return this.#underLock(async () => {
      const { runId } = request
      const known =
        runId &&
        (this.writer.state.run?.runId === runId ||
          (await findRun(this.deps.store, this.name, runId)))
      if (runId && known) return runId
      this.#require(command)
      return (await this.#begin(request)).runId
    })
  }

  pause(): Promise<void> {
    return this.#command('pause', async () => {
      await this.#halt()
      // The run may have ended by itself in the meantime.
      this.#require('pause')
      await this.transitions.pause('manual')
    })
  }

  resume(): Promise<void> {
    return this.#command('resume', async () => {
      await this.transitions.resume()
      this.fault = undefined
    })
  }

  abort(): Promise<void> {
    return this.#command('abort', async () => {
      await this.#halt()
      await this.#end({ result: 'aborted' })
    })
  }

  /** Approves what is held now. An idle job carries that out at once, and any other when its run ends. */
  approveDeletions({
    startRun = true,
    ...shown
  }: Approval = {}): Promise<{ approved: number; runId?: string }> {
    return this.#command('approve-deletions', async () => {
      await requireStillHeld(this.writer, shown)
      const { deletions, texts } = await approveHeld(this.writer)
      const approved = deletions + texts
      const isFree = this.internalState === 'idle' || this.internalState === 'resting'
      if (approved === 0 || !startRun || !isFree) return { approved }
      // No text is stored, so an approved one must be fetched again.
      const { runId } = await this.#begin({ kind: texts > 0 ? 'crawl' : 'deletions' })
      return { approved, runId }
    })
  }

  redeliver(): Promise<string> {
    return this.#command('redeliver', async () => {
      const ids = outputIds(this.latest as ResolvedJob)
      const forgetHashes = ({ outputs }: JobState) => {
        for (const id of ids) outputs[id] = { ...outputs[id], epoch: (outputs[id]?.epoch ?? 0) + 1 }
      }
      return (await this.#begin({}, forgetHashes)).runId
    })
  }

  resetCursor(): Promise<void> {
    return this.#command('reset-cursor', () =>
      this.transitions.change((state) => void delete state.cursor),
    )
  }

  /** Starts removing the job's documents, and then the job; or just the job, with `keepDocuments`. */
  delete(keepDocuments: boolean): Promise<void> {
    return this.#command('delete', () => this.#delete(keepDocuments))
  }

  /** Removes its documents from the retired outputs of this name, or just forgets those outputs. */
  deleteOutput(name: string, keepDocuments: boolean): Promise<void> {
    return this.#deletion.deleteOutput(name, keepDocuments, {
      inUse: this.latest?.outputs ?? [],
      retired: () => (this.#closed ? [] : this.retiredOutputs),
    })
  }

  /** Stops these failures from making runs partial, for as long as their causes stay the same. */
  acceptFailures(filter: FailureFilter, accepted: boolean): Promise<number> {
    this.#deletion.refuseMeanwhile()
    return acceptFailures(this.writer, filter, accepted)
  }

  /** Has an unfinished run try its failures again. A new run does that anyway. */
  requeueFailures(): Promise<void> {
    return this.#underLock(async () => {
      const queue = this.activeRun?.queue
      if (queue?.isOpen) return void (await queue.enqueueExisting({ status: 'failed' }))
      if (queue) return
      await this.transitions.change(({ run }) => {
        if (run?.kind === 'crawl') run.retrying = true
      })
    })
  }

  enqueue(items: ItemInput[]): Promise<number> {
    this.#deletion.refuseMeanwhile()
    return this.activeRun?.queue.isOpen
      ? this.activeRun.queue.enqueuePinned(items)
      : addPinnedSeeds(this.writer, items, this.deps.clock.now())
  }

  /** Has these items processed as soon as the job is free. Resolves once that is durable. */
  async push(pushed: Pushed): Promise<void> {
    this.#deletion.refuseMeanwhile()
    if (this.internalState === 'retired') throw this.deps.definitions.missing('jobs', this.name)
    await this.#pushes.store(pushed)
    this.activeRun?.queue.progress.changed()
    if (this.writer.state.run?.kind !== 'refresh' || !this.#active) await this.update()
  }

  async purge(filter: OutcomeFilter): Promise<number> {
    this.#deletion.refuseMeanwhile()
    const purged = await (this.activeRun
      ? this.activeRun.queue.purge(filter)
      : purge(this.writer, filter))
    const everything = filter.status === undefined && filter.code === undefined
    return purged + (everything ? await dropPinnedSeeds(this.writer) : 0)
  }

  admit(): void {
    const run = new Run(this.writer, this.#versions.ofRun as ResolvedJob, this.deps)
    const done = this.#execute(run).finally(() => {
      this.#active = undefined
      this.deps.lanes.leave(this)
      this.progress.changed()
      if (!run.wasHalted) this.update()
    })
    this.#active = { run, done }
  }

  /** Stops whatever could begin a run by itself. */
  #stopTriggers(): void {
    this.scheduler.stop()
    this.#pushes.stop()
    this.watcher.stop()
  }

  #require(command: Command): void {
    const why = this.problem?.message ?? this.writer.state.paused
    requireAllowed(this.name, this.internalState, command, why)
  }

  #command<T>(command: Command, work: () => Promise<T>): Promise<T> {
    return this.#underLock(() => {
      this.#require(command)
      return work()
    })
  }

  /** Whatever `work` does or fails to do, the job is then set going if it should be. */
  #underLock<T>(work: () => T | Promise<T>): Promise<T> {
    return this.#lock.run(async () => {
      try {
        return await work()
      } finally {
        await this.#advance()
          .catch((error) => {
            // Nothing else would wake a job that is being deleted or replaced.
            const { renamed } = this.deps.definitions
            if (this.writer.state.deleting || renamed.has(this.name)) this.#deletion.retryLater()
            throw error
          })
          .finally(() => this.progress.changed())
      }
    })
  }

  /** Does whatever the job's state calls for next. */
  async #advance(): Promise<void> {
    if (this.gone || this.#closed) return
    const { writer, deps } = this
    if (!writer.state.deleting && (await isReplaced(this.name, deps))) await this.#delete(false)
    if (writer.state.deleting === 'records') return this.#erase()
    if (this.internalState === 'retired') {
      // Its run stays as it is, to go on if the job is put back.
      await this.#halt()
      this.#stopTriggers()
      return this.#resolve()
    }
    this.#resolve()
    if (this.#role === 'none') return
    if (this.problem) await this.#halt()
    else if (this.#versions.ofRun) this.activeRun?.refresh(this.#versions.ofRun)
    await this.#reportBlock()

    const settings = deps.definitions.jobs.get(this.name)?.value
    if (writer.state.deleting) {
      if (!writer.state.run && !this.#active && this.latest)
        await this.#begin({ kind: 'deletions' })
    } else if (this.#role === 'schedules' && settings) {
      await this.scheduler.act(settings)
    }
    await this.#pushes.act()
    const isWatched = this.#role === 'schedules' && !this.problem && !writer.state.deleting
    this.watcher.follow(isWatched ? this.latest : undefined)
    if (this.#wantsSlot && !this.#versions.ofRun) {
      await this.#adoptStoredRun().catch((error) => this.#noteError(error))
    }
    if (this.#wantsSlot) deps.lanes.join(this)
    else if (!this.#active) deps.lanes.leave(this)
  }

  get #wantsSlot(): boolean {
    const { run, paused } = this.writer.state
    return Boolean(run) && !(paused || this.problem || this.fault || this.deps.health.problem)
  }

  #resolve(): void {
    this.#versions = resolveVersions(this.writer, this.#versions.ofRun, this.deps)
  }

  #setRunVersion(ofRun: ResolvedJob | undefined): void {
    this.#versions = { ...this.#versions, ofRun }
    this.fault = undefined
  }

  async #reportBlock(): Promise<void> {
    const { name, problem } = this
    const isNew = problem && !this.#isBlockReported
    this.#isBlockReported = problem !== undefined
    if (!isNew) return
    const message = `${name} is blocked: ${problem.message}`
    const advice = 'It keeps its queue, and goes on by itself once that is mended.'
    await this.deps.events.raise({ type: 'job.blocked', message, advice }, name)
  }

  /** The definition as it is now, whose outputs are noted before anything is written to them. */
  async #takeLatest(): Promise<ResolvedJob> {
    this.#versions = resolveVersions(this.writer, undefined, this.deps)
    const { latest, problem } = this.#versions
    if (!latest) throw problem ?? this.deps.definitions.missing('jobs', this.name)
    if (!this.writer.state.deleting) await this.#used.note(latest)
    return latest
  }

  async #begin(request: RunRequest, more?: (state: JobState) => void): Promise<RunState> {
    await this.#halt()
    const latest = await this.#takeLatest()
    const run = await this.transitions.begin(request, definitionHash(latest), more)
    this.#setRunVersion(latest)
    return run
  }

  /** A run from before a restart goes on, unless the job has been edited since. */
  async #adoptStoredRun(): Promise<void> {
    const latest = await this.#takeLatest()
    const { kind, mode, closesAt, definition } = this.writer.state.run as RunState
    const hash = definitionHash(latest)
    if (definition !== hash) {
      await this.transitions.begin({ kind, mode, closesAt }, hash, undefined, JOB_EDITED)
    }
    this.#setRunVersion(latest)
  }

  async #execute(run: Run): Promise<void> {
    try {
      await this.transitions.started()
      await this.#conclude(run, await run.execute())
    } catch (error) {
      run.fail(error)
      this.#noteError(error)
    }
  }

  async #conclude(run: Run, ending: Ending): Promise<void> {
    if (ending.type === 'halted') return
    const { settings } = run.job
    if (this.writer.state.deleting) {
      const problem = await this.#deletion.afterRun(run, ending)
      if (problem) this.#noteFault(problem)
    } else if (ending.type !== 'failed') {
      await replaceOldJob(this.writer, settings, this.deps)
      await this.#end({ result: 'finished' })
    } else if (await this.deps.health.check()) {
      const suspend = settings.onFailure === 'suspend' && run.state.kind !== 'refresh'
      await this.#end({ result: 'failed', error: ending.reason, suspend })
    } else {
      // The run is left as it is, to go on when the store does.
      this.#noteFault(ending.reason)
    }
  }

  async #halt(): Promise<void> {
    if (!this.#active) return this.deps.lanes.leave(this)
    this.#active.run.halt(STOP_MS)
    await this.#active.done
  }

  async #end(end: RunEnd): Promise<void> {
    await this.transitions.end(end)
    this.#setRunVersion(undefined)
  }

  async #delete(keepDocuments: boolean): Promise<void> {
    await this.#halt()
    await this.#end({ result: 'aborted', error: 'the job is being deleted' })
    await this.#deletion.begin(keepDocuments)
  }

  async #erase(): Promise<void> {
    this.#stopTriggers()
    this.#deletion.stop()
    this.deps.lanes.leave(this)
    await this.deps.forget(this.name)
    this.gone = true
  }

  #noteError(error: unknown): void {
    this.#noteFault(messageOf(error))
    if (this.writer.state.deleting) this.#deletion.retryLater()
  }

  #noteFault(error: string): void {
    const { run } = this.writer.state
    this.deps.log.error({ job: this.name }, error)
    const endedAt = new Date(this.deps.clock.now()).toISOString()
    if (run) this.fault = { ...this.transitions.summary(run), result: 'failed', error, endedAt }
  }
}
