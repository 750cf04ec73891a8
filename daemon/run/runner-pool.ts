import { Alarm, endsWithin } from '../async.ts'
import type { Clock } from '../clock.ts'
import type { Logger } from '../log.ts'
import type { RunQueue } from '../queue/queue.ts'
import { toFailure } from '../runner/failure.ts'
import type {
  DaemonApi,
  Launcher,
  PluginCode,
  RunnerProvider,
  RunSetup,
} from '../runner/protocol.ts'
import type { Plan } from '../sync/plan.ts'
import type { Failure } from '../sync/results.ts'
import { nextTry } from '../sync/rules/retry.ts'
import { RunnerHandle } from './runner-handle.ts'

/** A queue must last this long to be worth the start of more runners. */
const GROW_MS = 100
/** One of this many items is sure to. */
const LONG_QUEUE = 16
const CLOSE_MS = 5000
/** How long a lender is left alone after its runner has failed to open. */
const SHUN_MS = 30_000

/** What runners are started with. A reload or a new password makes a new one. */
export interface Brief {
  setup: RunSetup
  plan(): Plan
  codes: PluginCode[]
  workers: number
  /** A `crawl` loop may run in several runners. */
  parallel: boolean
}

export interface CrewOptions {
  launcher: Launcher
  remoteProviders(): RunnerProvider[]
  clock: Clock
  log: Logger
  queue: RunQueue
  api(member: RunnerHandle): DaemonApi
  /** The first runner is open, so it is known whether the repository has its own loop. */
  opened(loops: boolean): void
  fail(error: unknown): void
}

/** A run's runners: starts them as the queue asks, and replaces those that die or are out of date. */
export class RunnerPool {
  readonly #members = new Set<RunnerHandle>()
  readonly #departures = new Set<Promise<unknown>>()
  readonly #shunnedUntil = new Map<RunnerProvider, number>()
  readonly #growth: Alarm
  readonly #restart: Alarm
  #wanted = 1
  #loops = false
  #working = false
  #closed = false
  /** Failures in a row that no item can be blamed for. */
  #setbacks = 0
  #backingOff = false

  constructor(
    private brief: Brief,
    private readonly options: CrewOptions,
  ) {
    this.#growth = new Alarm(options.clock, () => this.#grow())
    this.#restart = new Alarm(options.clock, () => {
      this.#backingOff = false
      this.#staff()
    })
  }

  /** Whether no `crawl` loop could still enqueue something. */
  get quiet(): boolean {
    if (!this.#loops) return true
    const looping = [...this.#members].filter(({ crawling }) => crawling)
    return this.options.queue.stopped || (looping.length > 0 && looping.every(({ waits }) => waits))
  }

  /** Resolves to an open runner, or to nothing once the crew is dismissed. */
  async any(seedsOnly = false): Promise<RunnerHandle | undefined> {
    const usable = (member: RunnerHandle) => !member.retiring && member.seedsOnly === seedsOnly
    const find = () => [...this.#members].find((member) => usable(member) && member.open)
    while (!this.#closed && !find()) {
      const coming = () => [...this.#members].some(usable)
      if (seedsOnly && !coming()) this.#hire(this.options.launcher, true)
      else this.#staff()
      await this.options.queue.progress.until(
        () => this.#closed || !!find() || (seedsOnly && !coming()),
      )
    }
    return this.#closed ? undefined : find()
  }

  startWork(): void {
    this.#working = true
    this.review()
  }

  /** To be called when the lenders may have changed. */
  review(): void {
    if (!this.#working) return
    this.#staff()
    this.noteQueue()
  }

  /** To be called when the queue changes. */
  noteQueue(): void {
    const { queue, clock } = this.options
    if (!this.#working || this.#wanted >= this.#mostUseful() || queue.ready <= this.#wanted) return
    this.#growth.set(clock.now() + (queue.ready < LONG_QUEUE ? GROW_MS : GROW_MS / 10))
  }

  noteProgress(): void {
    this.#setbacks = 0
  }

  /** Ends the loops, and waits for every item in hand. The runners stay, for deleting. */
  async endWork(): Promise<void> {
    this.#working = false
    this.#wanted = 1
    this.#growth.clear()
    const open = [...this.#members].filter((member) => member.open)
    await Promise.allSettled(open.map(({ runner }) => runner.rpc.call('drain', { abort: false })))
    await this.options.queue.progress.until(
      () => ![...this.#members].some(({ crawling }) => crawling),
    )
  }

  /** Items in flight finish on the old runners, while new ones take the rest. */
  rebrief(brief: Brief): void {
    this.brief = brief
    this.#setbacks = 0
    this.#shunnedUntil.clear()
    for (const member of this.#members) this.retire(member)
    this.#staff()
  }

  retire(member: RunnerHandle): void {
    if (member.retiring) return
    member.retiring = true
    member.capacity = 0
    if (!member.open) return member.kill()
    const finish = async () => {
      await member.runner.rpc.call('drain', { abort: false })
      await Promise.allSettled(member.duties)
      await this.options.queue.progress.until(() => !member.crawling)
    }
    const close = () => this.#close(member, CLOSE_MS)
    finish().then(close, close)
  }

  /** Kills a runner whose write will not end. Its items are not at fault. */
  stuck(member: RunnerHandle, reason: string): void {
    this.#setback({ reason, verdict: 'retry' })
    member.kill()
  }

  /** Ends every runner, giving the items in flight `graceMs` to finish, or to stop if `abort`. */
  async dismiss(graceMs: number, abort: boolean): Promise<void> {
    const { clock, queue } = this.options
    this.#closed = true
    this.#growth.clear()
    this.#restart.clear()
    queue.progress.changed()
    await Promise.all(
      [...this.#members].map(async (member) => {
        member.retiring = true
        member.capacity = 0
        const drained =
          member.open &&
          (await endsWithin(clock, graceMs, member.runner.rpc.call('drain', { abort })))
        if (drained) await this.#close(member, Math.min(graceMs, CLOSE_MS))
        else member.kill()
      }),
    )
    await Promise.all(this.#departures)
  }

  /** This daemon first. Others are asked only to process items. */
  #providers(): RunnerProvider[] {
    const { launcher, remoteProviders, clock } = this.options
    const isWelcome = (provider: RunnerProvider) =>
      (this.#shunnedUntil.get(provider) ?? 0) <= clock.now()
    return this.#working ? [launcher, ...remoteProviders().filter(isWelcome)] : [launcher]
  }

  #most(): number {
    return this.#loops && !this.brief.parallel ? 1 : this.brief.workers * this.#providers().length
  }

  /** An unchanged item costs the daemon as much as it does a runner, so, alone, it counts as one. */
  #mostUseful(): number {
    return this.#most() - Number(this.options.queue.fetchesLittle && this.#providers().length === 1)
  }

  #staffAt(provider?: RunnerProvider): RunnerHandle[] {
    const isStaff = ({ retiring, seedsOnly }: RunnerHandle) => !retiring && !seedsOnly
    return [...this.#members].filter(
      (member) => isStaff(member) && (provider ?? member.provider) === member.provider,
    )
  }

  #grow(): void {
    const { queue } = this.options
    const starting = [...this.#members].some(({ open }) => !open)
    // More runners than strands would have nothing to do, unless it is loops that make the strands.
    // Each daemon that has no runner yet brings room for more strands.
    const unused = this.#providers().filter(
      (provider) => this.#staffAt(provider).length === 0,
    ).length
    const busy = Math.max(queue.dispatcher.batches, unused && this.#staffAt().length + unused)
    const useful = Math.min(this.#mostUseful(), this.#loops ? Number.POSITIVE_INFINITY : busy)
    if (queue.ready > this.#wanted && !starting) {
      this.#wanted = Math.max(this.#wanted, Math.min(this.#wanted * 4, useful))
    }
    this.#staff()
  }

  #staff(): void {
    if (this.#closed || this.#backingOff) return
    const providers = this.#providers()
    for (const member of this.#members)
      if (!providers.includes(member.provider)) this.retire(member)
    const wantedNow = Math.min(this.#wanted, this.#most())
    // Rapid reloads during slow items must not pile up runners without limit.
    const mostAlive = (this.brief.workers * 2 + 2) * providers.length
    while (this.#staffAt().length < wantedNow && this.#members.size < mostAlive) {
      const [emptiest] = providers.toSorted(
        (a, b) => this.#staffAt(a).length - this.#staffAt(b).length,
      )
      this.#hire(emptiest as RunnerProvider)
    }
    for (const member of this.#staffAt()) {
      const anotherLoops = [...this.#members].some(({ crawling }) => crawling)
      const mustWait = this.#loops && !this.brief.parallel && anotherLoops
      const wanted = this.#working && !this.options.queue.stopped
      if (wanted && member.open && !member.crawling && !mustWait) this.#crawl(member)
    }
  }

  #hire(provider: RunnerProvider, seedsOnly = false): void {
    const { launcher, clock, log, queue, api, opened, fail } = this.options
    const { setup, plan, codes } = this.brief
    const runner = provider.launch({
      job: setup.jobContext.job,
      stallTimeout: setup.itemTimeout,
      codes,
    })
    const member = new RunnerHandle(runner, provider, plan)
    member.seedsOnly = seedsOnly
    runner.rpc.handlers = api(member)
    this.#members.add(member)

    runner.rpc.call('open', setup).then(
      ({ loops }) => {
        member.open = true
        this.#loops = loops
        opened(loops)
        queue.dispatcher.add(member)
        this.#staff()
        this.noteQueue()
        queue.progress.changed()
      },
      (error) => {
        if (!member.dismissed && provider === launcher) {
          this.#setback(toFailure(error))
        } else if (!member.dismissed) {
          log.warn(`another daemon cannot lend a runner: ${toFailure(error).reason}`)
          this.#shunnedUntil.set(provider, clock.now() + SHUN_MS)
        }
        member.retiring = true
        void this.#close(member, CLOSE_MS)
      },
    )
    const departure = runner.ended.then((reason) => this.#bury(member, reason)).catch(fail)
    this.#departures.add(departure)
    void departure.then(() => this.#departures.delete(departure))
  }

  #crawl(member: RunnerHandle): void {
    const { queue } = this.options
    member.crawling = true
    member.idleAfter = undefined
    if (!this.#loops) member.capacity = Number.POSITIVE_INFINITY
    queue.dispatcher.wake()
    const isUnexpected = () => this.#working && !member.retiring && !queue.stopped
    const loop = async () => {
      try {
        await member.runner.rpc.call('crawl')
        // Returning early acts as `stop()`.
        if (isUnexpected()) await queue.stop()
      } catch (error) {
        // A death is dealt with when the runner is buried.
        if (!member.runner.rpc.closed && !member.retiring) {
          this.#setback(toFailure(error))
          this.retire(member)
        }
      }
      member.crawling = false
      member.capacity = 0
      this.#staff()
      queue.progress.changed()
    }
    void loop()
  }

  async #bury(member: RunnerHandle, reason: string): Promise<void> {
    const { queue, log } = this.options
    const isBlameless = member.dismissed || member.runner.withdrawn
    const crash: Failure | undefined = isBlameless ? undefined : { reason, verdict: 'retry' }
    member.capacity = 0
    member.retiring = true
    const hadItems = (await queue.abandon(member, crash)) > 0
    if (crash && hadItems) log.warn(reason)
    else if (crash && member.open && member.duties.size === 0 && !member.seeding) {
      this.#setback(crash)
    }
    this.#members.delete(member)
    this.#staff()
    queue.progress.changed()
  }

  #setback(failure: Failure): void {
    const { clock, log, fail } = this.options
    if (this.#closed || this.#backingOff) return
    const due = nextTry(failure, ++this.#setbacks, this.brief.setup.retry, clock.now())
    if (due === undefined) return fail(failure.reason)
    log.warn(`${failure.reason}; trying again`)
    this.#backingOff = true
    this.#restart.set(due)
  }

  async #close(member: RunnerHandle, ms: number): Promise<void> {
    member.dismissed = true
    await endsWithin(this.options.clock, ms, member.runner.rpc.call('close'))
    member.kill()
  }
}
