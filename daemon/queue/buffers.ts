import { type Partition, partitionOf, partitionPrefix } from '../store/indexes.ts'
import type { ItemRecord } from '../store/records.ts'

/** A queued item that this daemon holds. `record` is kept as last committed. */
export interface QueuedItem {
  seq: number
  record: ItemRecord
}

/** The first items of one partition, read ahead from the store. */
export interface PartitionBuffer extends Partition {
  key: string
  items: QueuedItem[]
  /** The store may have more. */
  more: boolean
  /** A commit has added to the partition since its last read began, which that read may have missed. */
  offered: boolean
}

/** Bounds memory, and the cost of handing out work, when a crawl has very many bins. */
const MAX_BUFFERS = 1000

/** Items that are read ahead, so that handing one out never waits for the store. */
export class Buffers {
  /** By priority, highest first; each in round-robin order. */
  readonly #levels = new Map<number, Map<string, PartitionBuffer>>(
    [10, 9, 8, 7, 6, 5, 4, 3, 2, 1].map((priority) => [priority, new Map()]),
  )
  /** Partitions that are waiting for a buffer. */
  readonly #backlog = new Map<string, Partition>()
  #size = 0

  get levels(): Iterable<Map<string, PartitionBuffer>> {
    return this.#levels.values()
  }

  get size(): number {
    return this.#size
  }

  get all(): PartitionBuffer[] {
    return [...this.levels].flatMap((level) => [...level.values()])
  }

  /** Notes that the store has ready items in a partition. */
  offer(partition: Partition): void {
    const key = partitionPrefix(partition)
    const known = this.#levels.get(partition.priority)?.has(key)
    if (known || this.#size < MAX_BUFFERS) {
      Object.assign(this.#buffer(partition), { more: true, offered: true })
    } else this.#backlog.set(key, partition)
  }

  /** Puts items that were handed out, and not started, back at the front. */
  giveBack(items: QueuedItem[]): void {
    for (const item of items.toReversed())
      this.#buffer(partitionOf(item.record)).items.unshift(item)
  }

  /** Moves a buffer to the back of its level. An empty one makes way for a waiting partition. */
  rotate(buffer: PartitionBuffer): void {
    const level = this.#levels.get(buffer.priority)
    if (!level?.delete(buffer.key)) return
    if (buffer.items.length > 0 || (buffer.more && this.#backlog.size === 0)) {
      level.set(buffer.key, buffer)
      return
    }
    this.#size--
    if (buffer.more) this.#backlog.set(buffer.key, { bin: buffer.bin, priority: buffer.priority })
    const [next] = this.#backlog
    if (next) this.#buffer(next[1])
  }

  /** Adds the items that were read from a partition. */
  append(partition: Partition, items: QueuedItem[], more: boolean): void {
    const buffer = this.#buffer(partition)
    buffer.items.push(...items)
    buffer.more = more || buffer.offered
    if (buffer.items.length === 0) this.rotate(buffer)
  }

  #buffer({ bin, priority }: Partition): PartitionBuffer {
    const key = partitionPrefix({ bin, priority })
    const level = this.#levels.get(priority)
    let buffer = level?.get(key)
    if (!buffer) {
      const more = this.#backlog.delete(key)
      buffer = { key, bin, priority, items: [], more, offered: more }
      level?.set(key, buffer)
      this.#size++
    }
    return buffer
  }
}
