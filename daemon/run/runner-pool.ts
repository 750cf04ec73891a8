import { Alarm } from '../async.ts'
import type { Needs } from '../context.ts'
import type { Logger } from '../log.ts'
import type { RunQueue } from '../queue/queue.ts'
import { toFailure } from '../runner/failure.ts'
import type { RunnerExit, RunnerProvider } from '../runner/launcher.ts'
import type { PluginCode, QueueApi, RunSetup } from '../runner/protocol.ts'
import type { Plan } from '../sync/plan.ts'
import type { Failure } from '../sync/results.ts'
import { nextTry } from '../sync/rules/retry.ts'
import { grownSize, growthDelay, type Load } from './autoscale.ts'
import { RunnerHandle } from './runner-handle.ts'

/** How long another daemon is left alone after its runner has failed to start. */
const COOLDOWN_MS = 30_000

/** What runners are started with. A reload or a new password makes a new one. */
export interface RunnerSpec {
  setup: RunSetup
  plan(): Plan
  codes: PluginCode[]
  workers: number
  /** The repository's own loop may run in several runners. */
  parallel: boolean
}

/** What a pool needs of its run. */
export interface PoolOwner {
  readonly queue: RunQueue
  readonly log: Logger
  remoteProviders(): RunnerProvider[]
  handlersFor(handle: RunnerHandle): QueueApi
  /** A runner has started, so `hasOwnLoop` is known. */
  runnerStarted(): void
  fail(error: unknown): void
}

/** A run's runners: starts them as the queue asks, and replaces those that die or are out of date. */
export class RunnerPool {
  readonly #handles = new Map<RunnerHandle, Promise<void>>()
  readonly #cooldowns = new Map<RunnerProvider, number>()
  readonly #growth: Alarm
  /** Set while it waits to start runners again after a failure. */
  readonly #backOff: Alarm
  #phase: 'idle' | 'working' | 'closed' = 'idle'
  #size = 1
  #hasOwnLoop = false
  /** Failures in a row that no item can be blamed for. */
  #failures = 0

  constructor(
    private spec: RunnerSpec,
    private readonly run: PoolOwner,
    private readonly deps: Needs<'clock' | 'launcher' | 'services'>,
  ) {
    this.#growth = new Alarm(deps.clock, () => {
      const isStarting = this.#all.some((handle) => handle.is('starting'))
      if (!isStarting) this.#size = grownSize(this.#size, this.#load())
      this.#adjust()
    })
    this.#backOff = new Alarm(deps.clock, () => this.#adjust())
  }

  /** Whether the repository has a `crawl` loop, in place of `process`. */
  get hasOwnLoop(): boolean {
    return this.#hasOwnLoop
  }

  /** Whether no such loop could still enqueue something. */
  get isQuiet(): boolean {
    if (!this.#hasOwnLoop || this.run.queue.stopped) return true
    const looping = this.#all.filter(({ isLooping }) => isLooping)
    return looping.length > 0 && looping.every(({ isWaiting }) => isWaiting)
  }

  /** Resolves to a runner that has started, and rejects once the pool is closed. */
  async acquire(seedsOnly = false): Promise<RunnerHandle> {
    while (this.#phase !== 'closed') {
      const candidates = this.#active(seedsOnly)
      const found = candidates.find((handle) => !handle.is('starting'))
      if (found) return found
      if (seedsOnly && candidates.length === 0) this.#spawn(this.deps.launcher, true)
      else this.#adjust()
      await this.run.queue.progress.next()
    }
    throw new Error('the run is stopping')
  }

  startWork(): void {
    if (this.#phase === 'idle') this.#phase = 'working'
    this.updateProviders()
  }

  /** Uses the daemons that have come, and lets go of those that are leaving. */
  updateProviders(): void {
    if (this.#phase !== 'working') return
    this.#adjust()
    this.noteQueue()
  }

  /** To be called when the queue changes. */
  noteQueue(): void {
    const delay = this.#phase === 'working' ? growthDelay(this.#size, this.#load()) : undefined
    if (delay !== undefined) this.#growth.set(this.deps.clock.now() + delay)
  }

  noteProgress(): void {
    this.#failures = 0
  }

  /** Ends the item loops, and waits for every item in flight. The runners stay, for deleting. */
  async endWork(): Promise<void> {
    if (this.#phase === 'working') this.#phase = 'idle'
    this.#size = 1
    this.#growth.clear()
    const started = this.#all.filter((handle) => !handle.is('starting'))
    await Promise.allSettled(started.map(({ rpc }) => rpc.call('drain', { abort: false })))
    await this.run.queue.progress.until(() => !this.#all.some(({ isLooping }) => isLooping))
  }

  /** Items in flight finish on the old runners, while new ones take the rest. */
  reconfigure(spec: RunnerSpec): void {
    this.spec = spec
    this.#failures = 0
    this.#cooldowns.clear()
    for (const handle of this.#all) void handle.retire()
    if (this.#handles.size > 0) this.#adjust()
  }

  /** Ends every runner, giving the items in flight `graceMs` to finish, or to stop if `abort`. */
  async close(graceMs: number, abort: boolean): Promise<void> {
    this.#phase = 'closed'
    this.#growth.clear()
    this.#backOff.clear()
    this.run.queue.progress.changed()
    await Promise.all(this.#all.map((handle) => handle.stop(graceMs, abort)))
    await Promise.all(this.#handles.values())
  }

  /** Starts no runner for a while or, once the job's tries are used up, fails the run. */
  backOff(failure: Failure): void {
    if (this.#phase === 'closed' || this.#backOff.isSet) return
    const due = nextTry(failure, ++this.#failures, this.spec.setup.retry, this.deps.clock.now())
    if (due === undefined) return this.run.fail(failure.reason)
    this.run.log.warn(`${failure.reason}; trying again`)
    this.#backOff.set(due)
  }

  get #all(): RunnerHandle[] {
    return [...this.#handles.keys()]
  }

  /** The runners that are not on their way out. */
  #active(seedsOnly = false): RunnerHandle[] {
    return this.#all.filter(
      (handle) => handle.seedsOnly === seedsOnly && handle.is('starting', 'ready', 'working'),
    )
  }

  /** This daemon first. Others are asked only to process items. */
  #providers(): RunnerProvider[] {
    const { launcher, clock } = this.deps
    const remote = this.#phase === 'working' ? this.run.remoteProviders() : []
    return [launcher, ...remote.filter((one) => (this.#cooldowns.get(one) ?? 0) <= clock.now())]
  }

  #load(providers = this.#providers()): Load {
    const { ready, fetchesLittle, dispatcher } = this.run.queue
    const hasOwnLoop = this.#hasOwnLoop
    const active = this.#active()
    return {
      limit: hasOwnLoop && !this.spec.parallel ? 1 : this.spec.workers * providers.length,
      ready,
      batches: dispatcher.batches,
      fetchesLittle,
      hasOwnLoop,
      runnersAt: providers.map((one) => active.filter(({ provider }) => provider === one).length),
    }
  }

  /** Starts and retires runners until they are what the run should have, and sets them to work. */
  #adjust(): void {
    if (this.#phase === 'closed' || this.#backOff.isSet) return
    const providers = this.#providers()
    for (const handle of this.#all) if (!providers.includes(handle.provider)) void handle.retire()
    // Rapid reloads during slow items must not pile up runners without limit.
    const maxAlive = (this.spec.workers * 2 + 2) * providers.length
    while (this.#handles.size < maxAlive) {
      const { limit, runnersAt } = this.#load(providers)
      if (this.#active().length >= Math.min(this.#size, limit)) break
      this.#spawn(providers[runnersAt.indexOf(Math.min(...runnersAt))] as RunnerProvider)
    }
    if (this.#phase !== 'working' || this.run.queue.stopped) return
    const allowsOneLoop = this.#hasOwnLoop && !this.spec.parallel
    for (const handle of this.#active()) {
      const mustWait = allowsOneLoop && this.#all.some(({ isLooping }) => isLooping)
      if (handle.is('ready') && !mustWait) void this.#work(handle)
    }
  }

  #spawn(provider: RunnerProvider, seedsOnly = false): void {
    const { run, deps } = this
    const { setup, plan, codes } = this.spec
    const { job } = setup.jobContext
    const runner = provider.launch({ job, stallTimeout: setup.itemTimeout, codes })
    const handle = new RunnerHandle(runner, provider, plan, deps, seedsOnly)
    runner.rpc.handle({ ...deps.services.for(runner, run.log), ...run.handlersFor(handle) })
    runner.rpc.call('open', setup).then(
      ({ loops }) => this.#onStarted(handle, loops),
      (error) => this.#onStartFailed(handle, toFailure(error)),
    )
    const exit = runner.ended.then((ending) => this.#onExit(handle, ending))
    this.#handles.set(handle, exit.catch(run.fail))
  }

  #onStarted(handle: RunnerHandle, hasOwnLoop: boolean): void {
    if (!handle.moveTo('ready')) return
    this.#hasOwnLoop = hasOwnLoop
    this.run.runnerStarted()
    this.run.queue.dispatcher.add(handle)
    this.#adjust()
    this.noteQueue()
    this.run.queue.progress.changed()
  }

  #onStartFailed(handle: RunnerHandle, failure: Failure): void {
    if (handle.is('closing')) return
    void handle.close()
    if (handle.provider === this.deps.launcher) return this.backOff(failure)
    this.run.log.warn(`another daemon cannot lend a runner: ${failure.reason}`)
    this.#cooldowns.set(handle.provider, this.deps.clock.now() + COOLDOWN_MS)
  }

  async #work(handle: RunnerHandle): Promise<void> {
    const { queue } = this.run
    try {
      const loop = handle.startLoop(this.#hasOwnLoop)
      queue.dispatcher.wake()
      await loop
      // A loop that returns early acts as `stop()`.
      if (this.#phase === 'working' && handle.is('working') && !queue.stopped) await queue.stop()
    } catch (error) {
      // A death is left to `#onExit`.
      if (!handle.rpc.closed && handle.is('working')) {
        this.backOff(toFailure(error))
        void handle.retire()
      }
    }
    handle.loopEnded()
    this.#adjust()
    queue.progress.changed()
  }

  async #onExit(handle: RunnerHandle, { reason, withdrawn }: RunnerExit): Promise<void> {
    const { queue, log } = this.run
    const hasCrashed = handle.is('ready', 'working', 'draining') && !withdrawn
    const crash: Failure | undefined = hasCrashed ? { reason, verdict: 'retry' } : undefined
    handle.moveTo('dead')
    const hadItems = (await queue.abandon(handle, crash)) > 0
    if (crash && hadItems) log.warn(reason)
    else if (crash) this.backOff(crash)
    this.#handles.delete(handle)
    this.#adjust()
    queue.progress.changed()
  }
}
