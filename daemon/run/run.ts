import type { Home } from '../context.ts'
import { planOf, type Recipe, setupOf, stepsOf } from '../definitions/resolve-job.ts'
import { digest } from '../digest.ts'
import { messageOf } from '../errors.ts'
import { formatDuration } from '../format.ts'
import type { Limits } from '../queue/dispatcher.ts'
import { RunQueue } from '../queue/queue.ts'
import { type Bins, limitsFrom } from '../queue/throttles.ts'
import type { Launcher, Site, Surroundings } from '../runner/protocol.ts'
import type { Services } from '../runner/services.ts'
import type { Ledger } from '../store/job-writer.ts'
import type { ItemRecord, RunState } from '../store/records.ts'
import type { Plan } from '../sync/plan.ts'
import { bindCursors, cursorFingerprint } from '../sync/rules/cursor.ts'
import { Course, type CourseOptions } from './phases.ts'
import { queueApiFor } from './queue-handlers.ts'
import type { Member } from './runner-handle.ts'
import { type Brief, Crew } from './runner-pool.ts'

/** How long items get to stop when a run is paused, aborted or fails. */
export const STOP_MS = 700
/** How long a run that has got through waits for its plugins to close. */
const FINISH_MS = 5000
const DEFAULT_CONCURRENCY = { process: 16, crawl: 1000 }

export interface ExecutionOptions extends Omit<CourseOptions, 'recipe' | 'signal'> {
  launcher: Launcher
  lenders(recipe: Recipe): Site[]
  services: Services
  bins: Bins
  surroundings: Surroundings
  dry?: boolean
}

export function executionOptions(ledger: Ledger, recipe: Recipe, home: Home): ExecutionOptions {
  const { clock, launcher, services } = home
  const { job } = ledger
  return {
    ledger,
    clock,
    launcher,
    services,
    lenders: (current) => home.company.lenders(job, current),
    scrub: home.scrubber.scrub,
    bins: home.binsFor(recipe.repository?.connection ?? `job/${job}`),
    log: home.log.child({ job }),
    surroundings: home.definitions.surroundingsFor(job, recipe.settings),
  }
}

/** `halted` means that someone stopped it, and the run is as it was left. */
export type Ending = { type: 'finished' | 'halted' } | { type: 'failed'; reason: string }

/** One stretch of a run, from when it gets a slot until it ends or is halted. */
export class Execution {
  readonly queue: RunQueue
  readonly #crew: Crew
  readonly #course: Course
  readonly #stop = new AbortController()
  #ending?: Ending
  #dismissed?: Promise<void>
  #loops = false
  #briefed: string

  constructor(
    private recipe: Recipe,
    private readonly options: ExecutionOptions,
  ) {
    const { ledger, clock, launcher, services, bins, log, scrub } = options
    const { number, mode, kind } = this.#run
    const fail = this.#fail
    this.queue = new RunQueue({
      ledger,
      clock,
      bins,
      limits: this.#limits(),
      plan: planOf(recipe, ledger.state),
      run: { number, mode, kind, lastListing: ledger.state.lastListing },
      settled: (after, before) => this.#settled(after, before),
      changed: () => this.#crew.noteQueue(),
      failed: fail,
    })
    const { queue } = this
    const stuck = (member: Member, reason: string) => this.#crew.stuck(member, reason)
    const wrote = () => this.#crew.noteProgress()
    const brief = this.#brief()
    this.#briefed = digest(brief.setup)
    this.#crew = new Crew(brief, {
      launcher,
      lenders: () => options.lenders(this.recipe),
      clock,
      log,
      queue,
      fail,
      api: (member) => ({
        ...services.for(member.runner, log),
        ...queueApiFor(member, { queue, ledger, clock, scrub, fail, stuck, wrote }),
      }),
      opened: (loops) => {
        this.#loops = loops
        queue.dispatcher.limits = this.#limits()
      },
    })
    const { signal } = this.#stop
    this.#course = new Course(queue, this.#crew, { ...options, recipe: () => this.recipe, signal })
  }

  /** Whether the run takes items that are enqueued through the API. */
  get accepting(): boolean {
    return this.#course.accepting && !this.#ending
  }

  /** Resolves, never rejects, once every runner is dead and its last report is applied. */
  async run(): Promise<Ending> {
    const { clock } = this.options
    const { timeout } = this.recipe.settings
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
    await this.options.ledger
      .commit(({ transaction }) => transaction.releaseLeases())
      .catch(() => {})
    return this.#ending as Ending
  }

  /** With `finish`, the items in flight may use the time to finish; otherwise they are told to stop. */
  halt(graceMs: number, finish = false): void {
    this.#end({ type: 'halted' }, graceMs, finish)
  }

  /** Takes up new code, credentials or throttles. */
  refresh(recipe: Recipe): void {
    if (this.#ending) return
    this.recipe = recipe
    this.queue.dispatcher.limits = this.#limits()
    this.queue.dispatcher.wake()
    const brief = this.#brief()
    const briefed = digest(brief.setup)
    const plan = planOf(recipe, this.options.ledger.state)
    const samePlan = cursorFingerprint(plan) === cursorFingerprint(this.queue.plan)
    if (briefed === this.#briefed && samePlan) return
    this.#briefed = briefed
    this.queue.plan = plan
    this.#crew.rebrief(brief)
    if (samePlan) return
    // If this cannot be stored, nor can the cursor that it voids.
    const voidCursor = this.options.ledger.commit(({ state, run }) => bindCursors(state, run, plan))
    voidCursor.catch(this.#fail)
  }

  /** Takes up the daemons that have come, and lets go of those that are leaving. */
  reviewLenders(): void {
    this.#crew.review()
  }

  get #run(): RunState {
    return this.options.ledger.state.run as RunState
  }

  readonly #fail = (error: unknown): void => {
    this.#end({ type: 'failed', reason: this.options.scrub(messageOf(error)) }, STOP_MS)
  }

  #end(ending: Ending, graceMs: number, finish = ending.type === 'finished'): void {
    if (this.#ending) return
    this.#ending = ending
    this.#stop.abort(new Error('the run is stopping'))
    this.queue.close()
    this.#dismissed = this.#crew.dismiss(graceMs, !finish)
  }

  #limits(): Limits {
    const { settings, repository } = this.recipe
    const usual = DEFAULT_CONCURRENCY[this.#loops ? 'crawl' : 'process']
    return {
      concurrency: settings.concurrency ?? repository?.plugin.concurrency ?? usual,
      of: limitsFrom([...settings.throttles, ...(repository?.plugin.throttles ?? [])]),
    }
  }

  #brief(): Brief {
    const { recipe } = this
    const { ledger, surroundings, dry } = this.options
    const setup = setupOf(recipe, surroundings, dry)
    let plan: Plan | undefined
    return {
      setup: this.#run.kind === 'deletions' ? { ...setup, repository: undefined } : setup,
      // Taken when first needed, which is after the outputs' epochs are settled.
      plan: () => {
        plan ??= planOf(recipe, ledger.state)
        return plan
      },
      codes: stepsOf(recipe).map(({ plugin }) => plugin.code),
      workers: recipe.settings.workers,
      parallel: recipe.repository?.plugin.parallel === true,
    }
  }

  #settled({ id, outcome, place, tally }: ItemRecord, before: ItemRecord): void {
    const { log, changed } = this.options
    // What is accepted needs no warning, and what is withheld gets one for all.
    const isQuiet = place || outcome?.accepted || outcome?.withheld
    if (outcome?.status === 'failed') log[isQuiet ? 'debug' : 'warn']({ id }, outcome.reason)
    else if (this.#loops) this.#crew.noteProgress()
    const counted = before.run === this.#run.number && before.tally === tally
    if ((tally === 'added' || tally === 'updated') && !counted) changed?.(tally, id)
  }
}
