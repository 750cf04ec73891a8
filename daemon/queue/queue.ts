import type { Awaitable, ItemInput, Json, OutcomeFilter } from 'trawld/sdk'
import { Condition } from '../async.ts'
import type { Clock } from '../clock.ts'
import { amend } from '../store/amend.ts'
import { countOf, partitionOf, QUEUE_INDEXES } from '../store/indexes.ts'
import type { JobWriter } from '../store/job-writer.ts'
import type { ItemRecord } from '../store/records.ts'
import type { Transaction } from '../store/transaction.ts'
import { matches, purge } from '../sync/bulk.ts'
import { judgeText, judgeUnwritten, loadTextCounts } from '../sync/outages.ts'
import type { Plan, RuleContext } from '../sync/plan.ts'
import { claimStrays } from '../sync/reconcile.ts'
import { recordKey } from '../sync/record-key.ts'
import type { Failure, ItemResult, WriteIntent } from '../sync/results.ts'
import { markUncertain } from '../sync/rules/delivery.ts'
import { joinRun, requeue, specOf } from '../sync/rules/reach.ts'
import { nextTry } from '../sync/rules/retry.ts'
import { settle } from '../sync/rules/settle.ts'
import { type Consumer, Dispatcher, type InFlight, type Limits } from './dispatcher.ts'
import { Enqueuer } from './enqueue.ts'
import { EventLocks } from './event-locks.ts'
import { Prefetcher } from './prefetcher.ts'
import type { Bins } from './throttles.ts'

const RECENT_RESULTS = 16

export interface RunQueueOptions {
  writer: JobWriter
  clock: Clock
  bins: Bins
  limits: Limits
  plan: Plan
  run: RuleContext['run']
  /** Told of each item that settles, with its record before and after. */
  settled(after: ItemRecord, before: ItemRecord): void
  /** The queue has changed. */
  changed(): void
  failed(error: unknown): void
}

/** The daemon's side of the queue during a run: it answers runners, and applies their results. */
export class RunQueue {
  /** Signalled whenever the run may have drained. */
  readonly progress = new Condition()
  readonly dispatcher: Dispatcher
  readonly locks: EventLocks
  readonly #enqueuer: Enqueuer
  #plan: Plan
  #isStopped = false
  #isOpen = false
  readonly #writer: JobWriter
  readonly #prefetcher: Prefetcher
  /** The share of recent results that had a document. It starts at 0 if the job has documents. */
  #fetchedShare: number

  constructor(private readonly options: RunQueueOptions) {
    const { writer, clock, bins, limits, plan, run, failed } = options
    this.#writer = writer
    this.#plan = plan
    this.#fetchedShare = countOf(writer.state, 'documents') > 0 ? 0 : 1
    this.#enqueuer = new Enqueuer(plan.maxHops, () => this.ruleContext())
    this.locks = new EventLocks(writer, failed)
    this.#prefetcher = new Prefetcher(writer, this.#enqueuer, clock, {
      wanted: (partition) => this.dispatcher.wanted(partition),
      changed: () => {
        this.dispatcher.wake()
        this.progress.changed()
        options.changed()
      },
      failed,
    })
    this.dispatcher = new Dispatcher(this.#prefetcher, this.locks, bins, clock, run, limits)
  }

  get plan(): Plan {
    return this.#plan
  }

  get stopped(): boolean {
    return this.#isStopped
  }

  /** Whether items that are enqueued through the API can still join this run. */
  get isOpen(): boolean {
    return this.#isOpen
  }

  /** How many items runners have. */
  get active(): number {
    return this.dispatcher.inFlight.size
  }

  setPlan(plan: Plan): void {
    this.#plan = plan
  }

  /** Whether seeding lists only changes decides what its enqueues mean. */
  noteCursor(givenCursor: boolean): void {
    this.options.run.givenCursor = givenCursor
  }

  ruleContext(plan = this.plan): RuleContext {
    return { plan, run: this.options.run, now: this.options.clock.now() }
  }

  async start(): Promise<void> {
    await this.#prefetcher.start()
    await this.locks.unpark()
    this.#isOpen = this.#prefetcher.isOpen
  }

  /** Like `stop`, and no more items can join. */
  finish(): Promise<void> {
    this.#isOpen = false
    return this.stop()
  }

  close(): void {
    this.#isOpen = false
    this.#prefetcher.close()
    this.dispatcher.close()
  }

  /** Whether every item that the run knows of has settled. Someone may still add another. */
  get drained(): boolean {
    if (this.active > 0) return false
    return this.stopped || !this.hasWorkLeft
  }

  get hasWorkLeft(): boolean {
    return countOf(this.#writer.state, ...QUEUE_INDEXES, 'following') > 0
  }

  /** How many items are in flight, or could be. */
  get ready(): number {
    return countOf(this.#writer.state, 'ready')
  }

  get fetchesLittle(): boolean {
    return this.#fetchedShare < 0.2
  }

  /** Enqueues links from the item in flight with this `seq`, or else seeds. */
  enqueue(inputs: ItemInput[], seq?: number, awaited = true): Promise<number> {
    const entry = seq === undefined ? undefined : this.dispatcher.inFlight.get(seq)
    if (seq !== undefined && !entry) return Promise.resolve(0)
    const origin = { parent: entry?.item.record }
    const specs = this.#enqueuer.filterSeen(inputs, origin)
    return this.#writer.commit(
      async (tx) => {
        if (!entry && inputs.length > 0) delete tx.run.listedNothing
        await entry?.links.add(tx, inputs)
        if (this.plan.reportsDeletions) await entry?.links.note(tx)
        return this.#enqueuer.reach(tx, specs, origin)
      },
      specs.map(({ id }) => id),
      !awaited && this.#hasPlenty,
    )
  }

  /** Enqueues through the API: seeds of this run and of every later one. */
  enqueuePinned(inputs: ItemInput[]): Promise<number> {
    const specs = inputs.map(specOf)
    const ids = specs.map(({ id }) => id)
    return this.#writer.commit(async (tx) => {
      const queued = this.#enqueuer.reach(tx, specs, {})
      for (const record of await tx.read(ids)) {
        tx.put(amend(record, { pinned: record.outcome?.status !== 'gone' || !!record.place }))
      }
      return queued
    }, ids)
  }

  /**
   * Marks what is about to be written as uncertain. The writes wait for this, which resolves to the
   * `seq`s of those that must not be made.
   */
  async intend(intents: WriteIntent[]): Promise<number[]> {
    const refused: number[] = []
    await this.#applyToInFlight(intents, (tx, before, intent, { runner }) => {
      const { record, withheld } = judgeText(tx, before, intent, runner.plan)
      tx.put(withheld ? record : markUncertain(record, intent, runner.plan))
      if (withheld) refused.push(intent.seq)
      else if (tx.state.counts.strays) return this.#claimStrays(tx, record.id, intent)
    })
    return refused
  }

  settle(results: ItemResult[]): Promise<void> {
    for (const { seq, failure, bytes } of results) {
      this.#fetchedShare += (Number(bytes !== undefined) - this.#fetchedShare) / RECENT_RESULTS
      if (failure?.pauseBin) this.#pauseBin(seq, failure)
    }
    return this.#applyToInFlight(
      results,
      (tx, record, given, entry) => {
        const ctx = this.ruleContext(entry.runner.plan)
        const tried = { links: entry.links.finish(tx), data: entry.data }
        const { record: judged, result } = judgeUnwritten(tx, joinRun(record, ctx), given, ctx.plan)
        const next = settle(judged, result, tried, ctx)
        tx.put(next)
        if (result.acl) tx.state.restrictedUnder = ctx.plan.outputs[0]?.fingerprint
        tx.add('bytes', result.bytes ?? 0)
        this.dispatcher.release(result.seq)
        if (!result.failure || !next.place) this.dispatcher.suspects.delete(next.id)
        this.options.settled(next, record)
      },
      this.#hasPlenty,
    )
  }

  /**
   * Takes back a dead runner's items, and resolves to how many. After a crash, an item that was
   * there alone is charged with it, and any others become suspects.
   */
  async abandon(runner: Consumer, crash?: Failure): Promise<number> {
    const { dispatcher } = this
    // Its last results must be applied first, and its slots must be freed even if they cannot be.
    await this.#writer.flush().catch(this.options.failed)
    const inFlight = dispatcher.remove(runner)
    const seqs = inFlight.map(({ item }) => item.seq)
    const isolated = seqs.find((seq) => dispatcher.isIsolated(seq))
    if (crash && isolated !== undefined) {
      await this.settle([{ seq: isolated, failure: crash }])
    } else {
      if (crash) for (const { item } of inFlight) dispatcher.suspects.add(item.record.id)
      dispatcher.giveBack(seqs)
    }
    return inFlight.length
  }

  /** Hands the runner an item if any is ready, having first applied all that was enqueued. */
  async takeNow(runner: Consumer): Promise<void> {
    if (this.dispatcher.handTo(runner)) return
    await this.#writer.flush()
    await this.#prefetcher.round()
    this.dispatcher.handTo(runner)
  }

  async size(): Promise<number> {
    // Both counts fall together inside a commit, so that is where they agree.
    const queued = ({ state }: Transaction) => countOf(state, ...QUEUE_INDEXES)
    return this.#writer.commit((tx) => queued(tx) - this.active)
  }

  isEnqueued(id: string): Promise<boolean> {
    return this.#writer.commit(
      (tx) => {
        const record = tx.get(id)
        return record?.place !== undefined && !this.isInFlight(record)
      },
      [id],
    )
  }

  /** Where the index of ready items begins. Reading on from there skips finished items' tombstones. */
  async startOfReady(): Promise<string | undefined> {
    const [partition] = await this.#writer.reader.partitions({ limit: 1 })
    return partition && this.#prefetcher.startOf(partition)
  }

  isInFlight({ place }: ItemRecord): boolean {
    return place !== undefined && this.dispatcher.inFlight.has(place.seq)
  }

  parents(seq: number): { id: string; data: Json }[] {
    const carried = this.dispatcher.inFlight.get(seq)?.item.record.carried ?? []
    return carried.map(({ from, data }) => ({ id: from, data }))
  }

  async purge(filter?: OutcomeFilter): Promise<number> {
    // Items that runners have not started must be back in the queue, to be purged with the rest.
    this.dispatcher.pause()
    await this.dispatcher.recall()
    const isInFlight = (record: ItemRecord) => this.isInFlight(record)
    const purged = await purge(this.#writer, filter, isInFlight).finally(() =>
      this.dispatcher.resume(),
    )
    this.#enqueuer.forget()
    return purged
  }

  async enqueueExisting(filter: OutcomeFilter & { indexed?: boolean } = {}): Promise<number> {
    await this.#writer.flush()
    return this.#writer.revise(
      (record) =>
        !record.place &&
        record.run > 0 &&
        matches(record, filter) &&
        (filter.indexed === undefined || filter.indexed === Boolean(record.delivered)),
      (record) => requeue(record, this.ruleContext()),
    )
  }

  /** Hands out no more items. Those in flight finish, and the rest stay queued. */
  async stop(): Promise<void> {
    this.dispatcher.pause()
    this.#isStopped = true
    await this.dispatcher.recall()
    this.progress.changed()
  }

  /** When a caller of `throttle` may go on. */
  bookRequest(bin: string, asked?: number): number {
    const rates = [asked, this.dispatcher.rateOf(bin)].filter((rate) => rate !== undefined)
    const rate = rates.length > 0 ? Math.min(...rates) : undefined
    return this.options.bins.bookRequest(bin, rate, this.options.clock.now())
  }

  /** Whether the runners have so much to do that nothing waits on their results. */
  get #hasPlenty(): boolean {
    const backlog = this.ready - this.active
    return backlog > 2 * this.dispatcher.slots && this.dispatcher.suspects.size === 0
  }

  #pauseBin(seq: number, failure: Failure): void {
    const record = this.dispatcher.inFlight.get(seq)?.item.record
    const now = this.options.clock.now()
    const everyTry = { ...this.plan.retry, attempts: Number.POSITIVE_INFINITY }
    const until = nextTry(failure, (record?.tries ?? 0) + 1, everyTry, now)
    if (!record || until === undefined) return
    this.options.bins.pause(partitionOf(record).bin, until, now)
    void this.dispatcher.recall()
  }

  async #claimStrays(tx: Transaction, id: string, { parts }: WriteIntent): Promise<void> {
    for (const [output, names] of Object.entries(parts)) {
      const keys = names.map((name) => recordKey(this.#writer.job, id, name))
      await claimStrays(tx, output, keys)
    }
  }

  /** Applies messages about items in flight, ignoring any that has been queued anew since. */
  #applyToInFlight<Message extends { seq: number; text?: string }>(
    messages: Message[],
    apply: (
      tx: Transaction,
      record: ItemRecord,
      message: Message,
      entry: InFlight,
    ) => Awaitable<void>,
    deferrable = false,
  ): Promise<void> {
    const { inFlight } = this.dispatcher
    const ids = messages
      .map(({ seq }) => inFlight.get(seq)?.item.record.id)
      .filter((id) => id !== undefined)
    const recordInFlight = (tx: Transaction, { seq }: Message) => {
      const entry = inFlight.get(seq)
      const record = entry && tx.get(entry.item.record.id)
      return record?.place?.seq === seq ? record : undefined
    }
    return this.#writer.commit(
      async (tx) => {
        await loadTextCounts(tx, messages, (message) => recordInFlight(tx, message))
        for (const message of messages) {
          const [record, entry] = [recordInFlight(tx, message), inFlight.get(message.seq)]
          const applying = record && entry && apply(tx, record, message, entry)
          if (applying) await applying
        }
      },
      ids,
      deferrable,
    )
  }
}
