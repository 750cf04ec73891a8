import type { ItemInput, OutcomeFilter, RunSummary } from 'trawld/sdk'
import { Alarm, Condition, Mutex } from '../async.ts'
import type { DaemonContext } from '../context.ts'
import { definitionHash, outputIds, type ResolvedJob } from '../definitions/resolve-job.ts'
import { messageOf, TrawldError } from '../errors.ts'
import { type Ending, type Run, STOP_MS } from '../run/run.ts'
import type { RunRequest } from '../run/summary.ts'
import { countOf, HELD_INDEXES } from '../store/indexes.ts'
import type { JobWriter } from '../store/job-writer.ts'
import type { JobState, RunState } from '../store/records.ts'
import {
  acceptFailures,
  addPinnedSeeds,
  approveHeld,
  dropPinnedSeeds,
  type FailureFilter,
  purge,
} from '../sync/bulk.ts'
import { clearOutput } from './clear-output.ts'
import { Cookbook } from './cookbook.ts'
import { findRun } from './history.ts'
import type { LaneClient } from './lanes.ts'
import { isReplaced, replaceOldJob } from './renaming.ts'
import { Scheduler } from './scheduler.ts'
import { type Command, type InternalState, requireAllowed } from './states.ts'
import { Stint } from './stint.ts'
import { Transitions } from './transitions.ts'
import { type RetiredOutput, UsedOutputs } from './used-outputs.ts'

const MAX_DELETE_RETRY_MS = 300_000

/** What a process does with a job: look at it, carry out its runs, or also keep its timetable. */
export type Role = 'none' | 'runs' | 'schedules'

export interface Approval {
  startRun?: boolean
  /** How many the person who approves was shown. */
  expected?: number
}

/** One job in a live process. Commands and timers take turns under one lock. */
export class Job implements LaneClient {
  /** Signalled whenever its situation may have changed. */
  readonly progress = new Condition()
  readonly cookbook: Cookbook
  readonly scheduler: Scheduler
  readonly transitions: Transitions
  /** A failure that is not in the store: the store's own, or that of deleting the job. */
  fault?: RunSummary
  gone = false

  readonly #used: UsedOutputs
  readonly #lock = new Mutex()
  readonly #deleteRetry: Alarm
  #role: Role = 'none'
  #closed = false
  #deleteTries = 0
  #toldProblem?: string
  #stint?: Stint

  constructor(
    readonly writer: JobWriter,
    private readonly deps: DaemonContext,
  ) {
    this.cookbook = new Cookbook(writer.job, deps)
    this.transitions = new Transitions(writer, deps)
    this.#used = new UsedOutputs(writer, deps)
    const job = this
    const timed = {
      get internalState() {
        return job.internalState
      },
      begin: this.#begin.bind(this),
      halt: this.#halt.bind(this),
    }
    this.scheduler = new Scheduler(timed, writer, this.transitions, deps, () => this.update())
    this.#deleteRetry = new Alarm(deps.clock, () => {
      this.fault = undefined
      this.update()
    })
    this.cookbook.update(writer.state.deleting !== undefined)
  }

  get name(): string {
    return this.writer.job
  }

  get activeRun(): Run | undefined {
    return this.#stint?.activeRun
  }

  get priority(): number {
    return this.deps.definitions.jobs.get(this.name)?.value?.priority ?? 5
  }

  get connection(): string | undefined {
    return this.cookbook.latest?.repository?.connection
  }

  /** The outputs that were taken off it, and still hold its documents. */
  get retiredOutputs(): RetiredOutput[] {
    const { latest, kept, problem } = this.cookbook
    // With no recipe, there is no telling which outputs are still on it.
    if (problem && !latest) return []
    return this.#used.idsOutside(latest, kept).flatMap((id) => this.#used.retired(id) ?? [])
  }

  get internalState(): InternalState {
    const { run, paused, deleting } = this.writer.state
    if (deleting) return 'deleting'
    if (this.deps.definitions.retired.has(this.name)) return 'retired'
    if (this.cookbook.problem) return run ? 'blocked-run' : 'blocked'
    if (this.fault || paused === 'failure') return 'failed'
    if (paused) return 'paused'
    if (run && run.kind !== 'revisit') return this.#stint ? 'running' : 'queued'
    return this.cookbook.latest?.settings.continuous ? 'resting' : 'idle'
  }

  /** Whether it will do nothing more until someone acts, or its time comes. */
  get atRest(): boolean {
    const { run, paused, deleting } = this.writer.state
    if (this.gone || (this.internalState === 'retired' && !this.#stint)) return true
    return (
      !this.#stint && (!!this.fault || !!this.cookbook.problem || !!paused || !(run || deleting))
    )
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

  /** The store works again, so a run that failed for want of it goes on. */
  recover(): Promise<void> {
    this.fault = undefined
    return this.update()
  }

  /** Stops working on the job. Its run stays as it is, to resume by itself. */
  async close(graceMs: number): Promise<void> {
    this.#closed = true
    this.progress.changed()
    this.scheduler.stop()
    this.#deleteRetry.clear()
    this.#stint?.halt(graceMs, true)
    await this.#lock.run(() => this.#halt())
    this.scheduler.stop()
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
    expected,
  }: Approval = {}): Promise<{ approved: number; runId?: string }> {
    return this.#command('approve-deletions', async () => {
      const held = countOf(this.writer.state, ...HELD_INDEXES)
      if (expected !== undefined && held !== expected) {
        throw new TrawldError(
          'held_changed',
          `${held} deletions are held now, not ${expected}; look again`,
        )
      }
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
      const ids = outputIds(this.cookbook.latest as ResolvedJob)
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
  async deleteOutput(name: string, keepDocuments: boolean): Promise<void> {
    const { writer, deps } = this
    const outputs = this.retiredOutputs.filter((output) => output.name === name)
    if (outputs.length === 0) {
      throw new TrawldError('no_such_output', `${this.name} has no retired output "${name}"`)
    }
    const settings = deps.definitions.settingsOf(this.name)
    const resolved = this.cookbook.latest ?? { settings, transformations: [], outputs: [] }
    for (const output of outputs) {
      const check = () => {
        if (!this.#closed && this.retiredOutputs.some(({ id }) => id === output.id)) return
        throw new TrawldError(
          'wrong_state',
          `${name} is back on ${this.name}, or the daemon is stopping`,
        )
      }
      await clearOutput({ writer, deps, used: this.#used, resolved, check }, output, keepDocuments)
    }
  }

  /** Stops these failures from making runs partial, for as long as their causes stay the same. */
  acceptFailures(filter: FailureFilter, accepted: boolean): Promise<number> {
    this.#refuseWhileDeleting()
    return acceptFailures(this.writer, filter, accepted)
  }

  enqueue(items: ItemInput[]): Promise<number> {
    this.#refuseWhileDeleting()
    return this.activeRun?.accepting
      ? this.activeRun.queue.enqueuePinned(items)
      : addPinnedSeeds(this.writer, items, this.deps.clock.now())
  }

  async purge(filter: OutcomeFilter): Promise<number> {
    this.#refuseWhileDeleting()
    const purged = await (this.activeRun
      ? this.activeRun.queue.purge(filter)
      : purge(this.writer, filter))
    const everything = filter.status === undefined && filter.code === undefined
    return purged + (everything ? await dropPinnedSeeds(this.writer) : 0)
  }

  admit(): void {
    const stint = new Stint(this.writer, this.cookbook, this.transitions, this.#used, this.deps)
    this.#stint = stint
    stint.done = stint
      .run()
      .then((ending) => this.#conclude(ending))
      .catch((error) => {
        this.#noteFault(messageOf(error))
        if (this.writer.state.deleting) this.#retryDeleting(1000)
      })
      .finally(() => {
        this.#stint = undefined
        this.deps.lanes.leave(this)
        this.progress.changed()
        if (!stint.halted) this.update()
      })
  }

  #require(command: Command): void {
    requireAllowed(
      this.name,
      this.internalState,
      command,
      this.cookbook.problem?.message ?? this.writer.state.paused,
    )
  }

  #refuseWhileDeleting(): void {
    if (this.writer.state.deleting) {
      throw new TrawldError('wrong_state', `${this.name} is being deleted`)
    }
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
          .catch(this.#advanceAgain)
          .finally(() => this.progress.changed())
      }
    })
  }

  async #advance(): Promise<void> {
    if (this.gone || this.#closed) return
    const { cookbook, writer, deps } = this
    if (!writer.state.deleting && (await isReplaced(this.name, deps))) await this.#delete(false)
    if (writer.state.deleting === 'records') return this.#vanish()
    if (this.internalState === 'retired') {
      // Its run stays as it is, to go on if the job is put back.
      await this.#halt()
      this.scheduler.stop()
      return cookbook.update(false)
    }
    cookbook.update(writer.state.deleting !== undefined)
    if (this.#role === 'none') return
    if (cookbook.problem) await this.#halt()
    else if (cookbook.kept) this.activeRun?.refresh(cookbook.kept)
    await this.#tellProblem()

    const settings = deps.definitions.jobs.get(this.name)?.value
    if (writer.state.deleting) {
      if (!writer.state.run && !this.#stint && cookbook.latest) {
        await this.#begin({ kind: 'deletions' })
      }
    } else if (this.#role === 'schedules' && settings) {
      await this.scheduler.act(settings)
    }
    const { run, paused } = writer.state
    const isHeldUp = paused || cookbook.problem || this.fault || deps.health.problem
    if (run && !isHeldUp) deps.lanes.join(this)
    else if (!this.#stint) deps.lanes.leave(this)
  }

  /** No timetable would come back to a job that is on its way out. */
  readonly #advanceAgain = (error: unknown): never => {
    const isLeaving = this.writer.state.deleting || this.deps.definitions.renamed.has(this.name)
    if (isLeaving) this.#retryDeleting(1000)
    throw error
  }

  async #tellProblem(): Promise<void> {
    const problem = this.cookbook.problem?.message
    const isNews = problem !== undefined && this.#toldProblem === undefined
    this.#toldProblem = problem
    if (!isNews) return
    const advice = 'It keeps its queue, and goes on by itself once that is mended.'
    await this.deps.events.raise(
      { type: 'job.blocked', message: `${this.name} is blocked: ${problem}`, advice },
      this.name,
    )
  }

  async #begin(request: RunRequest, more?: (state: JobState) => void): Promise<RunState> {
    await this.#halt()
    this.cookbook.kept = undefined
    this.cookbook.update(this.writer.state.deleting !== undefined)
    const { latest, problem } = this.cookbook
    if (!latest) throw problem ?? this.deps.definitions.missing('jobs', this.name)
    if (!this.writer.state.deleting) await this.#used.note(latest, this.cookbook.definitions)
    const run = await this.transitions.begin(request, definitionHash(latest), more)
    this.cookbook.kept = latest
    this.fault = undefined
    return run
  }

  async #delete(keepDocuments: boolean): Promise<void> {
    await this.#halt()
    await this.#end({ result: 'aborted', error: 'the job is being deleted' })
    await this.transitions.change((state) => {
      if (keepDocuments || !state.counts.items) state.deleting = 'records'
      else state.deleting ??= 'documents'
    })
  }

  async #halt(): Promise<void> {
    const stint = this.#stint
    if (!stint) return this.deps.lanes.leave(this)
    stint.halt(STOP_MS)
    await stint.done
  }

  async #end(end: Parameters<Transitions['end']>[0]): Promise<void> {
    await this.transitions.end(end)
    this.cookbook.kept = undefined
    this.fault = undefined
  }

  async #conclude(ending: Ending): Promise<void> {
    if (ending.type === 'halted') return
    const resolved = this.cookbook.kept as ResolvedJob
    if (this.writer.state.deleting) return this.#afterDeleting(ending, resolved)
    if (ending.type !== 'failed') {
      await replaceOldJob(this.writer, resolved.settings, this.deps)
      return this.#end({ result: 'finished' })
    }
    // The run is left as it is, to go on when the store does.
    if (!(await this.deps.health.check())) return this.#noteFault(ending.reason)
    const suspend = resolved.settings.onFailure === 'suspend'
    await this.#end({ result: 'failed', error: ending.reason, suspend })
  }

  async #afterDeleting(ending: Ending, { settings }: ResolvedJob): Promise<void> {
    const refused = this.writer.state.run?.totals.failed
    if (ending.type !== 'failed' && !refused) {
      return this.transitions.change((state) => {
        state.deleting = 'records'
      })
    }
    this.#noteFault(
      ending.type === 'failed' ? ending.reason : `an output refused ${refused} deletions`,
    )
    await this.transitions.change(({ run }) => void delete run?.totals.failed)
    this.#retryDeleting(settings.retry.delay)
  }

  #retryDeleting(firstDelay: number): void {
    const delay = Math.max(firstDelay, 100) * 2 ** this.#deleteTries++
    this.#deleteRetry.set(this.deps.clock.now() + Math.min(delay, MAX_DELETE_RETRY_MS))
  }

  async #vanish(): Promise<void> {
    this.scheduler.stop()
    this.#deleteRetry.clear()
    this.deps.lanes.leave(this)
    await this.deps.forget(this.name)
    this.gone = true
  }

  #noteFault(error: string): void {
    const { run } = this.writer.state
    this.deps.log.error({ job: this.name }, error)
    const endedAt = new Date(this.deps.clock.now()).toISOString()
    if (run) this.fault = { ...this.transitions.summary(run), result: 'failed', error, endedAt }
  }
}
