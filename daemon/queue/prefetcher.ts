import { Alarm } from '../async.ts'
import type { Clock } from '../clock.ts'
import { amend } from '../store/amend.ts'
import { type Partition, partitionOf, readyPosition } from '../store/indexes.ts'
import type { JobWriter } from '../store/job-writer.ts'
import { NEW_SEQ } from '../store/records.ts'
import { type Commit, PAGE, paged } from '../store/store.ts'
import type { Transaction } from '../store/transaction.ts'
import { PAGES_AT_ONCE } from '../sync/linked-ids.ts'
import { MAX_WAIT_MS } from '../sync/rules/retry.ts'
import { Buffers, type PartitionBuffer, type QueuedItem } from './buffers.ts'
import type { Enqueuer } from './enqueue.ts'

export interface PrefetcherHooks {
  /** How many items a partition's buffer should hold. */
  wanted(partition: Partition): number
  /** There is more to hand out, or the queue has changed. */
  changed(): void
  failed(error: unknown): void
}

/** Fills the buffers from the store. It also follows stored links, and wakes retries. */
export class Prefetcher {
  readonly buffers = new Buffers()
  /** Every item that is buffered or in flight, by `seq`. */
  readonly items = new Map<number, QueuedItem>()
  readonly #retryAlarm: Alarm
  #retriesDue = true
  #refilling = false
  /** Until the run is prepared, the store still holds what an earlier run left undone. */
  #phase: 'unprepared' | 'open' | 'closed' = 'unprepared'

  constructor(
    private readonly writer: JobWriter,
    private readonly enqueuer: Enqueuer,
    private readonly clock: Clock,
    private readonly hooks: PrefetcherHooks,
  ) {
    this.#retryAlarm = new Alarm(clock, () => {
      this.#retriesDue = true
      this.refill()
    })
  }

  get isOpen(): boolean {
    return this.#phase === 'open'
  }

  async start(): Promise<void> {
    if (this.#phase === 'closed') return
    this.#phase = 'open'
    this.writer.listeners.add(this.#onCommit)
    this.writer.beforeCommit.add(this.#follow)
    for await (const partitions of paged(
      this.writer.reader.partitions,
      ({ position }) => position,
    )) {
      for (const partition of partitions) this.buffers.offer(partition)
    }
    this.refill()
  }

  close(): void {
    this.#phase = 'closed'
    this.#retryAlarm.clear()
    this.writer.listeners.delete(this.#onCommit)
    this.writer.beforeCommit.delete(this.#follow)
  }

  /** Starts a round of reading, if one is needed and none is under way. */
  refill(): void {
    if (this.#refilling || !this.isOpen) return
    const needed =
      this.#retriesDue || this.writer.state.counts.following || this.#lowBuffers().length
    if (!needed) return
    this.#refilling = true
    this.round().then(() => {
      this.#refilling = false
      this.refill()
    }, this.hooks.failed)
  }

  round(): Promise<void> {
    return this.writer.commit(async (tx) => {
      if (!this.isOpen) return
      await this.#readAhead(tx)
      // Loading them is enough for `#follow` to take them up.
      await tx.first('following', PAGES_AT_ONCE)
      if (this.#retriesDue) await this.#wakeRetries(tx)
    })
  }

  /** The position just before a partition's first item, if that has been read ahead. */
  startOf(partition: Partition): string | undefined {
    for (const { seq, record } of this.items.values()) {
      const { bin, priority } = partitionOf(record)
      if (bin === partition.bin && priority === partition.priority)
        return readyPosition(partition, seq - 1)
    }
    return undefined
  }

  #lowBuffers(): PartitionBuffer[] {
    return this.buffers.all.filter(
      (buffer) => buffer.more && buffer.items.length * 2 <= this.hooks.wanted(buffer),
    )
  }

  async #readAhead(tx: Transaction): Promise<void> {
    const orders = await Promise.all(
      this.#lowBuffers().map(async (partition) => {
        partition.offered = false
        const limit = Math.min(this.hooks.wanted(partition) - partition.items.length, PAGE)
        return { partition, ...(await tx.reader.readAhead(partition, limit)) }
      }),
    )
    await tx.load(orders.flatMap(({ ids }) => ids))
    for (const { partition, ids, more } of orders) {
      const items: QueuedItem[] = []
      for (const id of ids) {
        const record = tx.get(id)
        // A record that this transaction has moved will be offered again, once that is committed.
        if (!record?.place || tx.hasMoved(id)) continue
        const item = { seq: record.place.seq, record }
        this.items.set(item.seq, item)
        items.push(item)
      }
      this.buffers.append(partition, items, more)
    }
    if (orders.length > 0) this.hooks.changed()
  }

  async #wakeRetries(tx: Transaction): Promise<void> {
    this.#retriesDue = false
    const now = this.clock.now()
    for (const record of await tx.first('deferred')) {
      const due = record.place?.due ?? now
      // No try is put off for longer, unless the clock was wrong then.
      if (due > now && due - now <= MAX_WAIT_MS) return this.#retryAlarm.set(due)
      tx.put(amend(record, { place: { seq: NEW_SEQ } }))
      // A page that is all due may have more behind it.
      this.#retriesDue = true
    }
  }

  readonly #follow = (tx: Transaction) => this.enqueuer.follow(tx)

  readonly #onCommit = ({ records }: Commit): void => {
    let offered: Partition | undefined
    for (const { before, after } of records) {
      const place = after?.place
      if (place?.seq === before?.place?.seq) {
        const item = place && this.items.get(place.seq)
        if (item && after) item.record = after
        continue
      }
      if (before?.place) this.items.delete(before.place.seq)
      if (!after || !place || place.parked) continue
      if (place.due) {
        this.#retryAlarm.set(place.due)
        continue
      }
      const partition = partitionOf(after)
      if (partition.bin !== offered?.bin || partition.priority !== offered.priority)
        this.buffers.offer(partition)
      offered = partition
    }
    this.refill()
    this.hooks.changed()
  }
}
