import { type Line, lineOf, linePrefix } from '../store/indexes.ts'
import type { ItemRecord } from '../store/records.ts'

/** A queued item that this daemon holds. `record` is kept as last committed. */
export interface Lease {
  turn: number
  record: ItemRecord
}

/** The leased head of one line. */
export interface Stock extends Line {
  key: string
  leases: Lease[]
  /** The store may have more. */
  more: boolean
  /** A commit has added to the line since its last read began, which that read may have missed. */
  offered: boolean
}

/** Bounds memory, and the cost of a turn, when a crawl has very many bins. */
const MOST_STOCKS = 1000

/** Items leased ahead of need, so that handing one out never waits for the store. */
export class Supply {
  /** By priority, highest first; each in the order of whose turn it is. */
  readonly #levels = new Map<number, Map<string, Stock>>(
    [10, 9, 8, 7, 6, 5, 4, 3, 2, 1].map((priority) => [priority, new Map()]),
  )
  /** Lines that wait for room among the stocks. */
  readonly #backlog = new Map<string, Line>()
  #size = 0

  get levels(): Iterable<Map<string, Stock>> {
    return this.#levels.values()
  }

  get size(): number {
    return this.#size
  }

  get stocks(): Stock[] {
    return [...this.levels].flatMap((level) => [...level.values()])
  }

  /** Notes that the store has ready items in a line. */
  offer(line: Line): void {
    const key = linePrefix(line)
    const known = this.#levels.get(line.priority)?.has(key)
    if (known || this.#size < MOST_STOCKS) {
      Object.assign(this.#stock(line), { more: true, offered: true })
    } else this.#backlog.set(key, line)
  }

  /** Puts back, at the head of their lines, leases that were handed out and not started. */
  giveBack(leases: Lease[]): void {
    for (const lease of leases.toReversed()) this.#stock(lineOf(lease.record)).leases.unshift(lease)
  }

  /** Sends a stock to the back of its level. Once empty, it makes way for a line that waits. */
  rotate(stock: Stock): void {
    const level = this.#levels.get(stock.priority)
    if (!level?.delete(stock.key)) return
    if (stock.leases.length > 0 || (stock.more && this.#backlog.size === 0)) {
      level.set(stock.key, stock)
      return
    }
    this.#size--
    if (stock.more) this.#backlog.set(stock.key, { bin: stock.bin, priority: stock.priority })
    const [next] = this.#backlog
    if (next) this.#stock(next[1])
  }

  /** Adds what the store leased from a line. */
  restock(line: Line, leases: Lease[], more: boolean): void {
    const stock = this.#stock(line)
    stock.leases.push(...leases)
    stock.more = more || stock.offered
    if (stock.leases.length === 0) this.rotate(stock)
  }

  #stock({ bin, priority }: Line): Stock {
    const key = linePrefix({ bin, priority })
    const level = this.#levels.get(priority)
    let stock = level?.get(key)
    if (!stock) {
      const more = this.#backlog.delete(key)
      stock = { key, bin, priority, leases: [], more, offered: more }
      level?.set(key, stock)
      this.#size++
    }
    return stock
  }
}
