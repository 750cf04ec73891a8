import { Alarm } from '../async.ts'
import type { Clock } from '../clock.ts'
import type { Line } from '../store/indexes.ts'
import type { Circumstances, Plan } from '../sync/plan.ts'
import type { Strand } from '../sync/results.ts'
import { assignmentOf } from './assignment.ts'
import type { Lease, Stock } from './buffers.ts'
import type { EventLocks } from './event-locks.ts'
import { LinkDraft } from './link-writer.ts'
import type { Feeder } from './prefetcher.ts'
import type { BinLimit, Bins } from './throttles.ts'

/** A runner, as far as handing out work goes. */
export interface Worker {
  readonly plan: Plan
  /** The daemon that it runs under. The job's concurrency applies to each. */
  readonly site: object
  /** How many strands it can hold; none while it starts, or once it is retiring. */
  capacity: number
  /** A crash would cost the seeding, so it is given no suspect. */
  seeding: boolean
  send(strand: Strand): void
  /** Asks for the items that it has not started. */
  recall(): Promise<void>
}

/** An item from when it is handed to a runner until its report is applied. */
export interface Flight {
  lease: Lease
  worker: Worker
  /** The `dataHash` that it was handed out with. */
  data?: string
  links: LinkDraft
}

export interface Limits {
  concurrency: number
  of(bin: string): BinLimit
}

/** A strand holds about this much work: enough to hide a round trip, too little to strand any. */
const STRAND_MS = 100
const LONGEST_STRAND = 256
const MOST_STOCKED = 8000

/** Hands items to runners: by priority, bins in turn, within the job's and the bins' limits. */
export class Dispatcher {
  readonly flights = new Map<number, Flight>()
  /** Ids that were in a runner when it died. Each is processed alone, to find the guilty one. */
  readonly suspects = new Set<string>()
  /** While above zero, nothing is handed out. */
  holds = 0

  /** Each worker's strands: their bins, sizes and starts, by id. */
  readonly #workers = new Map<Worker, Map<number, { bin: string; size: number; at: number }>>()
  /** The worker that takes suspects, and nothing else while it has one or one waits. */
  #isolator?: Worker
  #isolated?: number
  #sites = 1
  #strandIds = 0
  #itemMs = STRAND_MS
  #scheduled = false
  readonly #alarm: Alarm

  constructor(
    private readonly feeder: Feeder,
    private readonly locks: EventLocks,
    private readonly bins: Bins,
    private readonly clock: Clock,
    private readonly run: Circumstances['run'],
    public limits: Limits,
  ) {
    this.#alarm = new Alarm(clock, this.wake)
    bins.listeners.add(this.wake)
  }

  get strands(): number {
    let count = 0
    for (const strands of this.#workers.values()) count += strands.size
    return count
  }

  /** How many strands the job may have at once, over all the daemons that work on it. */
  get slots(): number {
    return this.limits.concurrency * this.#sites
  }

  readonly wake = (): void => {
    if (this.#scheduled) return
    this.#scheduled = true
    this.clock.soon(() => {
      this.#scheduled = false
      while (this.#handOut());
      this.feeder.feed()
    })
  }

  /** How many leases a line needs in stock to keep its slots busy while the next are read. */
  wanted({ bin }: Line): number {
    const limit = this.limits.of(bin)
    const slots = Math.min(this.slots, limit.concurrency ?? MOST_STOCKED)
    const share = Math.ceil(MOST_STOCKED / this.feeder.supply.size)
    return Math.max(Math.min(slots * this.#strandLength(limit) * 4, share), 4)
  }

  add(worker: Worker): void {
    this.#workers.set(worker, new Map())
    this.#countSites()
    this.wake()
  }

  /** Forgets a worker that has ended, and returns the items that it never reported on. */
  remove(worker: Worker): Flight[] {
    for (const { bin } of this.#workers.get(worker)?.values() ?? []) {
      this.bins.leave(bin, this.clock.now())
    }
    this.#workers.delete(worker)
    this.#countSites()
    if (this.#isolator === worker) this.#isolator = undefined
    this.locks.release((holder) => holder.worker === worker)
    return this.flightsOf(worker)
  }

  flightsOf(worker: Worker): Flight[] {
    return [...this.flights.values()].filter((flight) => flight.worker === worker)
  }

  /** Takes back the items of a strand that were not started. */
  strandShortened(worker: Worker, id: number, turns: number[]): void {
    const strand = this.#workers.get(worker)?.get(id)
    if (!strand) return
    strand.size -= turns.length
    this.giveBack(turns)
  }

  strandEnded(worker: Worker, id: number): void {
    const strand = this.#workers.get(worker)?.get(id)
    if (!strand) return
    const now = this.clock.now()
    if (strand.size > 0) this.#itemMs = 0.8 * this.#itemMs + (0.2 * (now - strand.at)) / strand.size
    this.#workers.get(worker)?.delete(id)
    this.bins.leave(strand.bin, now)
  }

  giveBack(turns: number[]): void {
    const leases = turns.flatMap((turn) => this.flights.get(turn)?.lease ?? [])
    for (const turn of turns) this.land(turn)
    this.feeder.supply.giveBack(leases)
  }

  land(turn: number): void {
    this.flights.delete(turn)
    if (this.#isolated === turn) {
      this.#isolated = undefined
      this.#isolator = undefined
    }
    this.locks.release((holder) => holder.turn === turn)
    this.wake()
  }

  isIsolated(turn: number): boolean {
    return this.#isolated === turn
  }

  async recall(): Promise<void> {
    await Promise.allSettled([...this.#workers.keys()].map((worker) => worker.recall()))
  }

  /** Hands one item to a caller that will not wait, whatever the job's concurrency. */
  handTo(worker: Worker): boolean {
    return this.#workers.has(worker) && worker !== this.#isolator && this.#handOut(worker)
  }

  close(): void {
    this.holds++
    this.#alarm.clear()
    this.bins.listeners.delete(this.wake)
  }

  #strandLength({ rate }: BinLimit): number {
    if (rate) return 1
    return Math.max(1, Math.min(Math.floor(STRAND_MS / this.#itemMs), LONGEST_STRAND))
  }

  #countSites(): void {
    this.#sites = new Set([...this.#workers.keys()].map(({ site }) => site)).size || 1
  }

  #room(worker: Worker): number {
    let atSite = 0
    for (const [{ site }, { size }] of this.#workers) if (site === worker.site) atSite += size
    const own = this.#workers.get(worker)?.size ?? worker.capacity
    return Math.min(worker.capacity - own, this.limits.concurrency - atSite)
  }

  #leastBusy(test: (worker: Worker) => boolean): Worker | undefined {
    let best: [Worker, number] | undefined
    for (const [worker, { size }] of this.#workers) {
      if (test(worker) && (!best || size < best[1])) best = [worker, size]
    }
    return best?.[0]
  }

  /** Hands out one strand, and tells whether it could. */
  #handOut(asker?: Worker): boolean {
    const jobSlots = asker ? 1 : this.slots - this.strands
    if (this.holds > 0 || jobSlots <= 0) return false
    for (const level of this.feeder.supply.levels) {
      let awaitingStock = false
      for (const stock of level.values()) {
        if (!this.#isOpen(stock)) continue
        if (stock.leases.length === 0) awaitingStock ||= stock.more
        else if (this.#handOutFrom(stock, jobSlots, asker)) return true
      }
      // Lower priorities must not slip ahead while these are being read from the store.
      if (awaitingStock) return false
    }
    return false
  }

  #isOpen({ bin }: Line): boolean {
    if (this.bins.freeSlots(bin, this.limits.of(bin)) <= 0) return false
    const now = this.clock.now()
    const opensAt = this.bins.opensAt(bin, now)
    if (opensAt <= now) return true
    this.#alarm.set(opensAt)
    return false
  }

  #handOutFrom(stock: Stock, jobSlots: number, asker?: Worker): boolean {
    const { leases, bin } = stock
    const head = leases[0] as Lease
    if (this.feeder.leases.get(head.turn) !== head) {
      leases.shift()
    } else if (this.locks.blocks(head.record)) {
      this.locks.park(leases.shift() as Lease)
    } else if (this.suspects.has(head.record.id)) {
      const worker = this.#idleIsolator(asker)
      if (!worker) return false
      this.#isolated = head.turn
      this.#send(worker, bin, leases.splice(0, 1))
    } else {
      const worker = asker ?? this.#leastBusy((w) => w !== this.#isolator && this.#room(w) > 0)
      if (!worker) return false
      const limit = this.limits.of(bin)
      const slots = Math.min(jobSlots, this.bins.freeSlots(bin, limit), this.#room(worker))
      const fair = asker ? 1 : Math.ceil(leases.length / slots)
      this.#send(worker, bin, this.#takeStrand(leases, Math.min(fair, this.#strandLength(limit))))
    }
    this.feeder.supply.rotate(stock)
    return true
  }

  /** An item that needs a decision at the moment it starts can only lead a strand. */
  #takeStrand(leases: Lease[], most: number): Lease[] {
    const end = leases.findIndex(
      ({ turn, record }, index) =>
        index >= most ||
        (index > 0 &&
          (record.after || this.suspects.has(record.id) || !this.feeder.leases.has(turn))),
    )
    return leases.splice(0, end < 0 ? leases.length : end)
  }

  #idleIsolator(asker?: Worker): Worker | undefined {
    if (this.#isolated !== undefined) return undefined
    const suitable = (worker: Worker) =>
      (worker.capacity > 0 || worker === asker) && !worker.seeding
    const chosen = asker ?? (this.#isolator?.capacity ? this.#isolator : this.#leastBusy(suitable))
    if (!chosen || !suitable(chosen)) return undefined
    const idle = this.flightsOf(chosen).length === 0
    if (idle || !asker) this.#isolator = chosen
    return idle ? chosen : undefined
  }

  #send(worker: Worker, bin: string, leases: Lease[]): void {
    const now = this.clock.now()
    const id = ++this.#strandIds
    this.bins.enter(bin, this.limits.of(bin), now)
    this.#workers.get(worker)?.set(id, { bin, size: leases.length, at: now })

    const at = { plan: worker.plan, run: this.run, now }
    const items = leases.map((lease) => {
      const { record } = lease
      const links = new LinkDraft(record.id)
      this.flights.set(lease.turn, { lease, worker, data: record.dataHash, links })
      return assignmentOf(lease, at)
    })
    worker.send({ id, items, suspect: worker === this.#isolator || undefined })
  }
}
