import type { Awaitable, ItemInput, Json, OutcomeFilter } from 'trawld/sdk'
import { Condition } from '../async.ts'
import type { Clock } from '../clock.ts'
import { amend } from '../store/amend.ts'
import { countOf, lineOf, QUEUE_INDEXES } from '../store/indexes.ts'
import type { Ledger } from '../store/job-writer.ts'
import type { ItemRecord } from '../store/records.ts'
import type { Batch } from '../store/transaction.ts'
import { matches, purge } from '../sync/bulk.ts'
import { judgeText, judgeUnwritten, loadTextCounts } from '../sync/outages.ts'
import type { Circumstances, Plan } from '../sync/plan.ts'
import { claimStrays } from '../sync/reconcile.ts'
import { recordKey } from '../sync/record-key.ts'
import type { Failure, Intent, Report } from '../sync/results.ts'
import { markUncertain } from '../sync/rules/delivery.ts'
import { joinRun, requeue } from '../sync/rules/reach.ts'
import { nextTry } from '../sync/rules/retry.ts'
import { settle } from '../sync/rules/settle.ts'
import { Dispatcher, type Flight, type Limits, type Worker } from './dispatcher.ts'
import { Reacher, specOf } from './enqueue.ts'
import { EventLocks } from './event-locks.ts'
import { Feeder } from './prefetcher.ts'
import type { Bins } from './throttles.ts'

const RECENT_REPORTS = 16

export interface RunQueueOptions {
  ledger: Ledger
  clock: Clock
  bins: Bins
  limits: Limits
  plan: Plan
  run: Circumstances['run']
  /** Told of each item that settles, with its record before and after. */
  settled(after: ItemRecord, before: ItemRecord): void
  /** The queue has changed. */
  changed(): void
  failed(error: unknown): void
}

/** The daemon's side of the queue during a run: all that runners ask of it, and report to it. */
export class RunQueue {
  /** Signalled whenever the run may have drained. */
  readonly progress = new Condition()
  readonly dispatcher: Dispatcher
  readonly locks: EventLocks
  readonly reacher: Reacher
  plan: Plan
  stopped = false
  readonly #ledger: Ledger
  readonly #feeder: Feeder
  /** The share of recent reports that had a document. A job that has some is taken to need few. */
  #fetchedShare: number

  constructor(private readonly options: RunQueueOptions) {
    const { ledger, clock, bins, limits, plan, run, failed } = options
    this.#ledger = ledger
    this.plan = plan
    this.#fetchedShare = countOf(ledger.state, 'documents') > 0 ? 0 : 1
    this.reacher = new Reacher(plan.maxHops, () => this.circumstances())
    this.locks = new EventLocks(ledger, failed)
    this.#feeder = new Feeder(ledger, this.reacher, clock, {
      wanted: (line) => this.dispatcher.wanted(line),
      changed: () => {
        this.dispatcher.wake()
        this.progress.changed()
        options.changed()
      },
      failed,
    })
    this.dispatcher = new Dispatcher(this.#feeder, this.locks, bins, clock, run, limits)
  }

  /** What the rules are told of the run. */
  get run(): Circumstances['run'] {
    return this.options.run
  }

  circumstances(plan = this.plan): Circumstances {
    return { plan, run: this.run, now: this.options.clock.now() }
  }

  async start(): Promise<void> {
    await this.#feeder.start()
    await this.locks.unpark()
  }

  close(): void {
    this.#feeder.close()
    this.dispatcher.close()
  }

  /** Whether every item that the run knows of has settled. Someone may still add another. */
  get drained(): boolean {
    if (this.dispatcher.flights.size > 0) return false
    return this.stopped || !this.hasWorkLeft
  }

  get hasWorkLeft(): boolean {
    return countOf(this.#ledger.state, ...QUEUE_INDEXES, 'following') > 0
  }

  /** How many items are in flight, or could be. */
  get ready(): number {
    return countOf(this.#ledger.state, 'ready')
  }

  get fetchesLittle(): boolean {
    return this.#fetchedShare < 0.2
  }

  /** Enqueues links from the item in flight with this turn, or else seeds. */
  enqueue(inputs: ItemInput[], turn?: number, awaited = true): Promise<number> {
    const flight = turn === undefined ? undefined : this.dispatcher.flights.get(turn)
    if (turn !== undefined && !flight) return Promise.resolve(0)
    const origin = { parent: flight?.lease.record }
    const specs = this.reacher.news(inputs, origin)
    return this.#ledger.commit(
      async (batch) => {
        if (!flight && inputs.length > 0) delete batch.run.listedNothing
        await flight?.links.add(batch, inputs)
        if (this.plan.reportsDeletions) await flight?.links.note(batch)
        return this.reacher.reach(batch, specs, origin)
      },
      specs.map(({ id }) => id),
      !awaited && this.#hasPlenty,
    )
  }

  /** Enqueues through the API: seeds of this run and of every later one. */
  enqueueStanding(inputs: ItemInput[]): Promise<number> {
    const specs = inputs.map(specOf)
    const ids = specs.map(({ id }) => id)
    return this.#ledger.commit(async (batch) => {
      const queued = this.reacher.reach(batch, specs, {})
      for (const record of await batch.read(ids)) {
        batch.put(amend(record, { standing: record.outcome?.status !== 'gone' || !!record.place }))
      }
      return queued
    }, ids)
  }

  /**
   * Marks what is about to be written as uncertain. The writes wait for this, which resolves to the
   * turns of those that must not be made.
   */
  async intend(intents: Intent[]): Promise<number[]> {
    const refused: number[] = []
    await this.#forFlights(intents, (batch, before, intent, { worker }) => {
      const { record, withheld } = judgeText(batch, before, intent, worker.plan)
      batch.put(withheld ? record : markUncertain(record, intent, worker.plan))
      if (withheld) refused.push(intent.turn)
      else if (batch.state.counts.strays) return this.#claimStrays(batch, record.id, intent)
    })
    return refused
  }

  settle(reports: Report[]): Promise<void> {
    for (const { turn, failure, bytes } of reports) {
      this.#fetchedShare += (Number(bytes !== undefined) - this.#fetchedShare) / RECENT_REPORTS
      if (failure?.pauseBin) this.#pauseBin(turn, failure)
    }
    return this.#forFlights(
      reports,
      (batch, record, given, flight) => {
        const at = this.circumstances(flight.worker.plan)
        const tried = { links: flight.links.finish(batch), data: flight.data }
        const { record: judged, report } = judgeUnwritten(
          batch,
          joinRun(record, at),
          given,
          at.plan,
        )
        const next = settle(judged, report, tried, at)
        batch.put(next)
        if (report.acl) batch.state.restrictedUnder = at.plan.outputs[0]?.fingerprint
        batch.add('bytes', report.bytes ?? 0)
        this.dispatcher.land(report.turn)
        if (!report.failure || !next.place) this.dispatcher.suspects.delete(next.id)
        this.options.settled(next, record)
      },
      this.#hasPlenty,
    )
  }

  /**
   * Takes back a dead runner's items, and resolves to how many. After a crash, one that was there
   * alone is guilty, and any others are suspects.
   */
  async abandon(worker: Worker, crash?: Failure): Promise<number> {
    const { dispatcher } = this
    // Its last reports must be applied first, and its slots must be freed even if they cannot be.
    await this.#ledger.flush().catch(this.options.failed)
    const flights = dispatcher.remove(worker)
    const turns = flights.map(({ lease }) => lease.turn)
    const guilty = turns.find((turn) => dispatcher.isIsolated(turn))
    if (crash && guilty !== undefined) {
      await this.settle([{ turn: guilty, failure: crash }])
    } else {
      if (crash) for (const { lease } of flights) dispatcher.suspects.add(lease.record.id)
      dispatcher.giveBack(turns)
    }
    return flights.length
  }

  /** Hands the worker an item if any is ready, having first applied all that was enqueued. */
  async takeNow(worker: Worker): Promise<void> {
    if (this.dispatcher.handTo(worker)) return
    await this.#ledger.flush()
    await this.#feeder.round()
    this.dispatcher.handTo(worker)
  }

  async size(): Promise<number> {
    // Both counts fall together inside a commit, so that is where they agree.
    const queued = ({ state }: Batch) => countOf(state, ...QUEUE_INDEXES)
    return this.#ledger.commit((batch) => queued(batch) - this.dispatcher.flights.size)
  }

  isEnqueued(id: string): Promise<boolean> {
    return this.#ledger.commit(
      (batch) => {
        const record = batch.get(id)
        return record?.place !== undefined && !this.isInFlight(record)
      },
      [id],
    )
  }

  /** Where the index of ready items begins. Reading on from there skips finished items' tombstones. */
  async startOfReady(): Promise<string | undefined> {
    const [line] = await this.#ledger.reader.lines({ limit: 1 })
    return line && this.#feeder.startOf(line)
  }

  isInFlight({ place }: ItemRecord): boolean {
    return place !== undefined && this.dispatcher.flights.has(place.turn)
  }

  parents(turn: number): { id: string; data: Json }[] {
    const carried = this.dispatcher.flights.get(turn)?.lease.record.carried ?? []
    return carried.map(({ from, data }) => ({ id: from, data }))
  }

  /** Runs `work` while every item is either started or in the daemon's hands. */
  async withNoneHandedOut<T>(work: () => Promise<T>): Promise<T> {
    this.dispatcher.holds++
    try {
      await this.dispatcher.recall()
      return await work()
    } finally {
      this.dispatcher.holds--
      this.dispatcher.wake()
    }
  }

  async purge(filter?: OutcomeFilter): Promise<number> {
    const isInFlight = (record: ItemRecord) => this.isInFlight(record)
    const purged = await this.withNoneHandedOut(() => purge(this.#ledger, filter, isInFlight))
    this.reacher.forget()
    return purged
  }

  async enqueueExisting(filter: OutcomeFilter & { indexed?: boolean } = {}): Promise<number> {
    await this.#ledger.flush()
    return this.#ledger.revise(
      (record) =>
        !record.place &&
        record.run > 0 &&
        matches(record, filter) &&
        (filter.indexed === undefined || filter.indexed === Boolean(record.delivered)),
      (record) => requeue(record, this.circumstances()),
    )
  }

  /** Hands out no more items. Those in flight finish, and the rest stay queued. */
  async stop(): Promise<void> {
    if (!this.stopped) this.dispatcher.holds++
    this.stopped = true
    await this.dispatcher.recall()
    this.progress.changed()
  }

  /** When a caller of `throttle` may go on. */
  bookRequest(bin: string, asked?: number): number {
    const rates = [asked, this.dispatcher.limits.of(bin).rate].filter((rate) => rate !== undefined)
    const rate = rates.length > 0 ? Math.min(...rates) : undefined
    return this.options.bins.bookRequest(bin, rate, this.options.clock.now())
  }

  /** Whether the runners have so much to do that nothing waits on what they report. */
  get #hasPlenty(): boolean {
    const backlog = this.ready - this.dispatcher.flights.size
    return backlog > 2 * this.dispatcher.slots && this.dispatcher.suspects.size === 0
  }

  #pauseBin(turn: number, failure: Failure): void {
    const record = this.dispatcher.flights.get(turn)?.lease.record
    const now = this.options.clock.now()
    const everyTry = { ...this.plan.retry, attempts: Number.POSITIVE_INFINITY }
    const until = nextTry(failure, (record?.tries ?? 0) + 1, everyTry, now)
    if (!record || until === undefined) return
    this.options.bins.pause(lineOf(record).bin, until, now)
    void this.dispatcher.recall()
  }

  async #claimStrays(batch: Batch, id: string, { parts }: Intent): Promise<void> {
    for (const [output, names] of Object.entries(parts)) {
      const keys = names.map((name) => recordKey(this.#ledger.job, id, name))
      await claimStrays(batch, output, keys)
    }
  }

  /** Applies messages about items in flight, ignoring any whose lease has ended. */
  #forFlights<Message extends { turn: number; text?: string }>(
    messages: Message[],
    apply: (batch: Batch, record: ItemRecord, message: Message, flight: Flight) => Awaitable<void>,
    unhurried = false,
  ): Promise<void> {
    const { flights } = this.dispatcher
    const ids = messages.flatMap(({ turn }) => flights.get(turn)?.lease.record.id ?? [])
    const leased = (batch: Batch, { turn }: Message) => {
      const flight = flights.get(turn)
      const record = flight && batch.get(flight.lease.record.id)
      return record?.place?.turn === turn ? record : undefined
    }
    return this.#ledger.commit(
      async (batch) => {
        await loadTextCounts(batch, messages, (message) => leased(batch, message))
        for (const message of messages) {
          const [record, flight] = [leased(batch, message), flights.get(message.turn)]
          const applying = record && flight && apply(batch, record, message, flight)
          if (applying) await applying
        }
      },
      ids,
      unhurried,
    )
  }
}
