import { Alarm } from '../async.ts'
import type { Clock } from '../clock.ts'
import type { WorkBatch } from '../runner/protocol.ts'
import type { Partition } from '../store/indexes.ts'
import type { Plan, RuleContext } from '../sync/plan.ts'
import { assignmentOf } from './assignment.ts'
import type { PartitionBuffer, QueuedItem } from './buffers.ts'
import type { EventLocks } from './event-locks.ts'
import { LinkWriter } from './link-writer.ts'
import type { Prefetcher } from './prefetcher.ts'
import type { BinLimit, Bins } from './throttles.ts'

/** A runner, as far as handing out work goes. */
export interface Consumer {
  readonly plan: Plan
  /** The daemon that it runs under. The job's concurrency applies to each. */
  readonly provider: object
  /** How many batches it can hold; none while it starts, or once it is retiring. */
  readonly capacity: number
  /** It is running `seed`, so it gets no item that may have crashed a runner. */
  readonly isSeeding: boolean
  send(batch: WorkBatch): void
  /** Asks for the items that it has not started. */
  recall(): Promise<void>
}

/** An item from when it is handed to a runner until its result is applied. */
export interface InFlight {
  item: QueuedItem
  runner: Consumer
  /** The `dataHash` that it was handed out with. */
  data?: string
  links: LinkWriter
}

export interface Limits {
  concurrency: number
  of(bin: string): BinLimit
}

/** A batch holds about this much work: enough to hide a round trip, yet little to wait behind. */
const BATCH_MS = 100
const MAX_BATCH_LENGTH = 256
const MAX_PREFETCHED = 8000

/** Hands items to runners: by priority, round-robin over bins, within the job's and the bins' limits. */
export class Dispatcher {
  readonly inFlight = new Map<number, InFlight>()
  /** Ids that were in a runner when it died. Each is processed alone, to find the one at fault. */
  readonly suspects = new Set<string>()
  #pauses = 0

  /** Each runner's batches: their bins, sizes and starts, by id. */
  readonly #runners = new Map<Consumer, Map<number, { bin: string; size: number; at: number }>>()
  /** The runner that takes suspects, and nothing else while it has one or one waits. */
  #isolator?: Consumer
  #isolated?: number
  #providers = 1
  #batchIds = 0
  #itemMs = BATCH_MS
  #scheduled = false
  readonly #alarm: Alarm

  constructor(
    private readonly prefetcher: Prefetcher,
    private readonly locks: EventLocks,
    private readonly bins: Bins,
    private readonly clock: Clock,
    private readonly run: RuleContext['run'],
    private limits: Limits,
  ) {
    this.#alarm = new Alarm(clock, this.wake)
    bins.listeners.add(this.wake)
  }

  get batches(): number {
    let count = 0
    for (const batches of this.#runners.values()) count += batches.size
    return count
  }

  /** How many batches the job may have at once, over all the daemons that work on it. */
  get slots(): number {
    return this.limits.concurrency * this.#providers
  }

  readonly wake = (): void => {
    if (this.#scheduled) return
    this.#scheduled = true
    this.clock.soon(() => {
      this.#scheduled = false
      while (this.#handOut());
      this.prefetcher.refill()
    })
  }

  /** How many items a partition's buffer needs, to keep its slots busy while more are read. */
  wanted({ bin }: Partition): number {
    const limit = this.limits.of(bin)
    const slots = Math.min(this.slots, limit.concurrency ?? MAX_PREFETCHED)
    const share = Math.ceil(MAX_PREFETCHED / this.prefetcher.buffers.size)
    return Math.max(Math.min(slots * this.#batchLength(limit) * 4, share), 4)
  }

  setLimits(limits: Limits): void {
    this.limits = limits
    this.wake()
  }

  rateOf(bin: string): number | undefined {
    return this.limits.of(bin).rate
  }

  /** Hands out nothing until each pause has had its `resume`. */
  pause(): void {
    this.#pauses++
  }

  resume(): void {
    this.#pauses--
    this.wake()
  }

  add(runner: Consumer): void {
    this.#runners.set(runner, new Map())
    this.#countProviders()
    this.wake()
  }

  /** Forgets a runner that has ended, and returns the items that it gave no result for. */
  remove(runner: Consumer): InFlight[] {
    for (const { bin } of this.#runners.get(runner)?.values() ?? []) {
      this.bins.leave(bin, this.clock.now())
    }
    this.#runners.delete(runner)
    this.#countProviders()
    if (this.#isolator === runner) this.#isolator = undefined
    this.locks.release((holder) => holder.runner === runner)
    return this.inFlightAt(runner)
  }

  inFlightAt(runner: Consumer): InFlight[] {
    return [...this.inFlight.values()].filter((entry) => entry.runner === runner)
  }

  /** Takes back the items of a batch that were not started. */
  batchShortened(runner: Consumer, id: number, seqs: number[]): void {
    const batch = this.#runners.get(runner)?.get(id)
    if (!batch) return
    batch.size -= seqs.length
    this.giveBack(seqs)
  }

  batchEnded(runner: Consumer, id: number): void {
    const batch = this.#runners.get(runner)?.get(id)
    if (!batch) return
    const now = this.clock.now()
    if (batch.size > 0) this.#itemMs = 0.8 * this.#itemMs + (0.2 * (now - batch.at)) / batch.size
    this.#runners.get(runner)?.delete(id)
    this.bins.leave(batch.bin, now)
  }

  giveBack(seqs: number[]): void {
    const items = seqs.flatMap((seq) => this.inFlight.get(seq)?.item ?? [])
    for (const seq of seqs) this.release(seq)
    this.prefetcher.buffers.giveBack(items)
  }

  release(seq: number): void {
    this.inFlight.delete(seq)
    if (this.#isolated === seq) {
      this.#isolated = undefined
      this.#isolator = undefined
    }
    this.locks.release((holder) => holder.seq === seq)
    this.wake()
  }

  isIsolated(seq: number): boolean {
    return this.#isolated === seq
  }

  async recall(): Promise<void> {
    await Promise.allSettled([...this.#runners.keys()].map((runner) => runner.recall()))
  }

  /** Hands one item to a caller that will not wait, whatever the job's concurrency. */
  handTo(runner: Consumer): boolean {
    return this.#runners.has(runner) && runner !== this.#isolator && this.#handOut(runner)
  }

  close(): void {
    this.pause()
    this.#alarm.clear()
    this.bins.listeners.delete(this.wake)
  }

  #batchLength({ rate }: BinLimit): number {
    if (rate) return 1
    return Math.max(1, Math.min(Math.floor(BATCH_MS / this.#itemMs), MAX_BATCH_LENGTH))
  }

  #countProviders(): void {
    this.#providers = new Set([...this.#runners.keys()].map(({ provider }) => provider)).size || 1
  }

  #room(runner: Consumer): number {
    let atProvider = 0
    for (const [{ provider }, { size }] of this.#runners)
      if (provider === runner.provider) atProvider += size
    const own = this.#runners.get(runner)?.size ?? runner.capacity
    return Math.min(runner.capacity - own, this.limits.concurrency - atProvider)
  }

  #leastBusy(test: (runner: Consumer) => boolean): Consumer | undefined {
    let best: [Consumer, number] | undefined
    for (const [runner, { size }] of this.#runners) {
      if (test(runner) && (!best || size < best[1])) best = [runner, size]
    }
    return best?.[0]
  }

  /** Hands out one batch, and tells whether it could. */
  #handOut(requester?: Consumer): boolean {
    const jobSlots = requester ? 1 : this.slots - this.batches
    if (this.#pauses > 0 || jobSlots <= 0) return false
    for (const level of this.prefetcher.buffers.levels) {
      let isBeingRead = false
      for (const buffer of level.values()) {
        if (!this.#isOpen(buffer)) continue
        if (buffer.items.length === 0) isBeingRead ||= buffer.more
        else if (this.#handOutFrom(buffer, jobSlots, requester)) return true
      }
      // Lower priorities must not slip ahead while these are being read from the store.
      if (isBeingRead) return false
    }
    return false
  }

  #isOpen({ bin }: Partition): boolean {
    if (this.bins.freeSlots(bin, this.limits.of(bin)) <= 0) return false
    const now = this.clock.now()
    const opensAt = this.bins.opensAt(bin, now)
    if (opensAt <= now) return true
    this.#alarm.set(opensAt)
    return false
  }

  #handOutFrom(buffer: PartitionBuffer, jobSlots: number, requester?: Consumer): boolean {
    const { items, bin } = buffer
    const head = items[0] as QueuedItem
    if (this.prefetcher.items.get(head.seq) !== head) {
      items.shift()
    } else if (this.locks.blocks(head.record)) {
      this.locks.park(items.shift() as QueuedItem)
    } else if (this.suspects.has(head.record.id)) {
      const runner = this.#idleIsolator(requester)
      if (!runner) return false
      this.#isolated = head.seq
      this.#send(runner, bin, items.splice(0, 1))
    } else {
      // Frees the runner that was kept for a suspect, which may now be queued behind this item.
      if (this.#isolator && this.inFlightAt(this.#isolator).length === 0) this.#isolator = undefined
      const runner =
        requester ?? this.#leastBusy((one) => one !== this.#isolator && this.#room(one) > 0)
      if (!runner) return false
      const limit = this.limits.of(bin)
      const slots = Math.min(jobSlots, this.bins.freeSlots(bin, limit), this.#room(runner))
      const fair = requester ? 1 : Math.ceil(items.length / slots)
      this.#send(runner, bin, this.#takeBatch(items, Math.min(fair, this.#batchLength(limit))))
    }
    this.prefetcher.buffers.rotate(buffer)
    return true
  }

  /** A suspect, or an item that waits for a lock, is checked as it starts, so it must come first. */
  #takeBatch(items: QueuedItem[], most: number): QueuedItem[] {
    const end = items.findIndex(
      ({ seq, record }, index) =>
        index >= most ||
        (index > 0 &&
          (record.after || this.suspects.has(record.id) || !this.prefetcher.items.has(seq))),
    )
    return items.splice(0, end < 0 ? items.length : end)
  }

  #idleIsolator(requester?: Consumer): Consumer | undefined {
    if (this.#isolated !== undefined) return undefined
    const suitable = (runner: Consumer) =>
      (runner.capacity > 0 || runner === requester) && !runner.isSeeding
    const chosen =
      requester ?? (this.#isolator?.capacity ? this.#isolator : this.#leastBusy(suitable))
    if (!chosen || !suitable(chosen)) return undefined
    const idle = this.inFlightAt(chosen).length === 0
    if (idle || !requester) this.#isolator = chosen
    return idle ? chosen : undefined
  }

  #send(runner: Consumer, bin: string, items: QueuedItem[]): void {
    const now = this.clock.now()
    const id = ++this.#batchIds
    this.bins.enter(bin, this.limits.of(bin), now)
    this.#runners.get(runner)?.set(id, { bin, size: items.length, at: now })

    const ctx = { plan: runner.plan, run: this.run, now }
    const assignments = items.map((item) => {
      const { record } = item
      const links = new LinkWriter(record.id)
      this.inFlight.set(item.seq, { item, runner, data: record.dataHash, links })
      return assignmentOf(item, ctx)
    })
    runner.send({ id, items: assignments, suspect: runner === this.#isolator || undefined })
  }
}
