import { type Deferred, deferred, endsWithin } from '../async.ts'
import type { Needs } from '../context.ts'
import type { Consumer } from '../queue/dispatcher.ts'
import type { Runner, RunnerProvider } from '../runner/launcher.ts'
import type { ToRunner, WorkBatch } from '../runner/protocol.ts'
import type { Plan } from '../sync/plan.ts'

const CLOSE_MS = 5000

/** The states of a runner, each with those that can follow it. */
const nextStates = {
  /** It is creating its plugins. */
  starting: ['ready', 'closing', 'dead'],
  /** It can seed, list and delete, but takes no items. */
  ready: ['working', 'draining', 'closing', 'dead'],
  /** It takes items too. */
  working: ['ready', 'draining', 'closing', 'dead'],
  /** It finishes what it has, and takes nothing new. */
  draining: ['closing', 'dead'],
  /** The daemon is ending it, so its death is no crash. */
  closing: ['dead'],
  dead: [],
}

export type RunnerState = keyof typeof nextStates

/** One runner of a run. */
export class RunnerHandle implements Consumer {
  #state: RunnerState = 'starting'
  /** The calls that it must finish before it may end. */
  readonly #tasks = new Set<Promise<unknown>>()
  /** Set from the start of its item loop until the end, which may be after it has left `working`. */
  #loop?: Deferred<void>
  #isSeeding = false
  #demand = 0
  #lastBatch = 0
  /** The last batch that it had been sent when its own `crawl` loop said that it only waits. */
  #idleAfter?: number

  constructor(
    private readonly runner: Runner,
    readonly provider: RunnerProvider,
    private readonly currentPlan: () => Plan,
    private readonly deps: Needs<'clock' | 'services'>,
    /** It is kept for seeding alone. */
    readonly seedsOnly: boolean,
  ) {}

  get rpc(): ToRunner {
    return this.runner.rpc
  }

  get state(): RunnerState {
    return this.#state
  }

  get plan(): Plan {
    return this.currentPlan()
  }

  get capacity(): number {
    return this.#state === 'working' ? this.#demand : 0
  }

  get isSeeding(): boolean {
    return this.#isSeeding
  }

  get isLooping(): boolean {
    return this.#loop !== undefined
  }

  /** Whether its own `crawl` loop is waiting for an item, and so can enqueue nothing. */
  get isWaiting(): boolean {
    return this.#idleAfter === this.#lastBatch
  }

  is(...states: RunnerState[]): boolean {
    return states.includes(this.#state)
  }

  /** Changes state if that is allowed, and tells whether it was. */
  moveTo(state: RunnerState): boolean {
    const isAllowed = (nextStates[this.#state] as RunnerState[]).includes(state)
    if (isAllowed) this.#state = state
    return isAllowed
  }

  send(batch: WorkBatch): void {
    this.#lastBatch = batch.id
    this.rpc.notify('work', batch)
  }

  recall(): Promise<void> {
    return this.rpc.call('recall')
  }

  /** A repository's own loop says how many batches it can hold. */
  setDemand(batches: number, idleAfter?: number): void {
    this.#demand = batches
    this.#idleAfter = idleAfter
  }

  /** Has it take items. The caller must call `loopEnded` once this has settled. */
  startLoop(hasOwnLoop: boolean): Promise<void> {
    this.moveTo('working')
    this.#loop = deferred()
    this.setDemand(hasOwnLoop ? 0 : Number.POSITIVE_INFINITY)
    return this.rpc.call('crawl')
  }

  loopEnded(): void {
    if (this.is('working')) this.moveTo('ready')
    this.#loop?.resolve()
    this.#loop = undefined
  }

  /** Keeps it from being retired until `task` has settled. */
  track<T>(task: Promise<T>): Promise<T> {
    this.#tasks.add(task)
    return task.finally(() => this.#tasks.delete(task))
  }

  async whileSeeding<T>(seed: () => Promise<T>): Promise<T> {
    this.#isSeeding = true
    return seed().finally(() => {
      this.#isSeeding = false
    })
  }

  /** Ends it once it has finished all that it has, however long that takes. */
  async retire(): Promise<void> {
    if (this.is('starting')) return this.#end()
    if (!this.moveTo('draining')) return
    await Promise.allSettled([this.rpc.call('drain', { abort: false })])
    await Promise.allSettled([...this.#tasks, this.#loop?.promise])
    await this.close()
  }

  /** Ends it within about `graceMs`, in which its items may finish, or must stop if `abort`. */
  async stop(graceMs: number, abort: boolean): Promise<void> {
    if (this.is('starting')) return this.#end()
    this.moveTo('draining')
    const drained = await endsWithin(this.deps.clock, graceMs, this.rpc.call('drain', { abort }))
    return drained ? this.close(Math.min(graceMs, CLOSE_MS)) : this.#end()
  }

  /** Lets its plugins close, and ends it. */
  async close(ms = CLOSE_MS): Promise<void> {
    this.moveTo('closing')
    await endsWithin(this.deps.clock, ms, this.rpc.call('close'))
    await this.#end()
  }

  kill(): void {
    this.moveTo('closing')
    this.runner.kill()
  }

  #end(): Promise<void> {
    this.moveTo('closing')
    return this.deps.services.end(this.runner)
  }
}
