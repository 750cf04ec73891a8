import { Alarm } from '../async.ts'
import type { Clock } from '../clock.ts'
import { amend } from '../store/amend.ts'
import { type Line, lineOf, readyPosition } from '../store/indexes.ts'
import type { Ledger } from '../store/job-writer.ts'
import { type Commit, PAGE, paged } from '../store/store.ts'
import type { Batch } from '../store/transaction.ts'
import { PAGES_AT_ONCE } from '../sync/linked-ids.ts'
import { LONGEST_WAIT } from '../sync/rules/retry.ts'
import { NEW_TURN } from '../sync/rules/settle.ts'
import { type Lease, type Stock, Supply } from './buffers.ts'
import type { Reacher } from './enqueue.ts'

export interface FeederHooks {
  /** How many leases a line should have in stock. */
  wanted(line: Line): number
  /** There is more to hand out, or the queue has changed. */
  changed(): void
  failed(error: unknown): void
}

/** Keeps the supply stocked from the store: follows stored links, wakes retries, and leases. */
export class Feeder {
  readonly supply = new Supply()
  /** Every lease, in stock or in flight, by turn. */
  readonly leases = new Map<number, Lease>()
  readonly #retryAlarm: Alarm
  #retriesDue = true
  #feeding = false
  /** Until the run is prepared, the store still holds what an earlier run left undone. */
  #phase: 'unprepared' | 'open' | 'closed' = 'unprepared'

  constructor(
    private readonly ledger: Ledger,
    private readonly reacher: Reacher,
    private readonly clock: Clock,
    private readonly hooks: FeederHooks,
  ) {
    this.#retryAlarm = new Alarm(clock, () => {
      this.#retriesDue = true
      this.feed()
    })
  }

  async start(): Promise<void> {
    if (this.#phase === 'closed') return
    this.#phase = 'open'
    this.ledger.listeners.add(this.#onCommit)
    this.ledger.finishers.add(this.#follow)
    for await (const lines of paged(this.ledger.reader.lines, ({ position }) => position)) {
      for (const line of lines) this.supply.offer(line)
    }
    this.feed()
  }

  close(): void {
    this.#phase = 'closed'
    this.#retryAlarm.clear()
    this.ledger.listeners.delete(this.#onCommit)
    this.ledger.finishers.delete(this.#follow)
  }

  /** Starts a round of feeding, if one is needed and none is under way. */
  feed(): void {
    if (this.#feeding || this.#phase !== 'open') return
    const needed = this.#retriesDue || this.ledger.state.counts.following || this.#hungry().length
    if (!needed) return
    this.#feeding = true
    this.round().then(() => {
      this.#feeding = false
      this.feed()
    }, this.hooks.failed)
  }

  round(): Promise<void> {
    return this.ledger.commit(async (batch) => {
      if (this.#phase !== 'open') return
      await this.#lease(batch)
      // Loading them is enough for `#follow` to take them up.
      await batch.first('following', PAGES_AT_ONCE)
      if (this.#retriesDue) await this.#wakeRetries(batch)
    })
  }

  /** A position just before the line's first item, if that is leased. Leases go in order of turn. */
  startOf(line: Line): string | undefined {
    for (const { turn, record } of this.leases.values()) {
      const { bin, priority } = lineOf(record)
      if (bin === line.bin && priority === line.priority) return readyPosition(line, turn - 1)
    }
    return undefined
  }

  #hungry(): Stock[] {
    return this.supply.stocks.filter(
      (stock) => stock.more && stock.leases.length * 2 <= this.hooks.wanted(stock),
    )
  }

  async #lease(batch: Batch): Promise<void> {
    const orders = await Promise.all(
      this.#hungry().map(async (line) => {
        line.offered = false
        const limit = Math.min(this.hooks.wanted(line) - line.leases.length, PAGE)
        return { line, ...(await batch.transaction.lease(line, limit)) }
      }),
    )
    await batch.load(orders.flatMap(({ ids }) => ids))
    for (const { line, ids, more } of orders) {
      const leases: Lease[] = []
      for (const id of ids) {
        const record = batch.get(id)
        // A record that this batch has moved will be offered again, once that is committed.
        if (!record?.place || batch.hasMoved(id)) continue
        const lease = { turn: record.place.turn, record }
        this.leases.set(lease.turn, lease)
        leases.push(lease)
      }
      this.supply.restock(line, leases, more)
    }
    if (orders.length > 0) this.hooks.changed()
  }

  async #wakeRetries(batch: Batch): Promise<void> {
    this.#retriesDue = false
    const now = this.clock.now()
    for (const record of await batch.first('deferred')) {
      const due = record.place?.due ?? now
      // No try is put off for longer, unless the clock was wrong then.
      if (due > now && due - now <= LONGEST_WAIT) return this.#retryAlarm.set(due)
      batch.put(amend(record, { place: { turn: NEW_TURN } }))
      // A page that is all due may have more behind it.
      this.#retriesDue = true
    }
  }

  readonly #follow = (batch: Batch) => this.reacher.follow(batch)

  readonly #onCommit = ({ records }: Commit): void => {
    let offered: Line | undefined
    for (const { before, after } of records) {
      const place = after?.place
      if (place?.turn === before?.place?.turn) {
        const lease = place && this.leases.get(place.turn)
        if (lease && after) lease.record = after
        continue
      }
      if (before?.place) this.leases.delete(before.place.turn)
      if (!after || !place || place.parked) continue
      if (place.due) {
        this.#retryAlarm.set(place.due)
        continue
      }
      const line = lineOf(after)
      if (line.bin !== offered?.bin || line.priority !== offered.priority) this.supply.offer(line)
      offered = line
    }
    this.feed()
    this.hooks.changed()
  }
}
