import { Mutex } from '../../async.ts'
import { type Partition, partitionPrefix, positionOf } from '../indexes.ts'
import type { ItemRecord } from '../records.ts'
import type { Commit, JobReader, TransactionReader } from '../store.ts'
import type { Writes } from './keyspace.ts'

interface PendingCommit {
  writes: Writes
  done: Promise<void>
}

/** What the one process that may change a job can keep in memory about it. */
export class JobCache {
  readonly lock = new Mutex()
  #writing?: PendingCommit
  /**
   * The last position read from each partition. `seq` only rises, so taking an item needs no write, and
   * reading on from here skips the tombstones of finished items.
   */
  readonly #heads = new Map<string, string>()
  /** Records that were read ahead. Each is needed twice more: to mark its writes, and to settle it. */
  readonly #prefetched = new Map<string, ItemRecord>()
  #state?: string

  /** The commit that is on its way to the database. */
  get writing(): PendingCommit | undefined {
    return this.#writing
  }

  transaction(reader: JobReader): TransactionReader {
    return {
      ...reader,
      state: async () => (this.#state ? JSON.parse(this.#state) : reader.state()),
      items: (ids) => this.#items(reader, ids),
      readAhead: (partition, limit) => this.#readAhead(reader, partition, limit),
      rewindQueue: () => this.forget(),
    }
  }

  async written(): Promise<void> {
    await this.writing?.done.catch(() => {})
  }

  /** Takes in a commit that is being written. */
  track({ state, records }: Commit, writes: Writes, applied: Promise<void>): PendingCommit {
    if (state) this.#state = JSON.stringify(state)
    for (const { before, after } of records) {
      if (!before || !this.#prefetched.has(before.id)) continue
      if (after?.place && after.place.seq === before.place?.seq) {
        this.#prefetched.set(before.id, after)
      } else this.#prefetched.delete(before.id)
    }
    const done = applied.finally(() => {
      this.#writing = undefined
    })
    this.#writing = { writes, done }
    return this.#writing
  }

  forget(): void {
    this.#heads.clear()
    this.distrust()
  }

  distrust(): void {
    this.#prefetched.clear()
    this.#state = undefined
  }

  async #readAhead(reader: JobReader, partition: Partition, limit: number) {
    const prefix = partitionPrefix(partition)
    const entries = await reader.indexed('ready', { prefix, after: this.#heads.get(prefix), limit })
    const last = entries.at(-1)
    if (last) this.#heads.set(prefix, last.position)
    const records = await this.#items(
      reader,
      entries.map(({ id }) => id),
    )
    // An entry may be one that the commit ahead is removing.
    const prefetched = records.filter(
      (record, at): record is ItemRecord =>
        !!record?.place && positionOf('ready', record) === entries[at]?.position,
    )
    for (const record of prefetched) this.#prefetched.set(record.id, record)
    return { ids: prefetched.map(({ id }) => id), more: entries.length === limit }
  }

  async #items(reader: JobReader, ids: string[]): Promise<(ItemRecord | undefined)[]> {
    const known = ids.map((id) => this.#prefetched.get(id))
    const read = await reader.items(ids.filter((_, index) => !known[index]))
    let next = 0
    return known.map((record) => record ?? read[next++])
  }
}
