import { deferred } from '../../async.ts'
import type { Cancel } from '../../clock.ts'
import type { Assignment, Strand } from '../../sync/results.ts'
import type { Environment } from './host-context.ts'

/** After this long, a strand gives back the items behind a slow one, for other strands to take. */
const LONGEST_STRAND_MS = 400

type Taker = (turn: Turn | null) => void

interface OpenStrand extends Strand {
  cancel?: Cancel
}

/** An item that has been taken. `release` lets its strand go on. */
export interface Turn {
  assignment: Assignment
  suspect: boolean
  release(): void
}

/** The items that the daemon has handed to this runner, until they are taken. */
export class Inbox {
  /** The id of the last strand received. */
  last = 0
  /** Called when a taker starts waiting, or a strand ends. */
  onChange = () => {}
  readonly #strands = new Set<OpenStrand>()
  /** Strands whose next item can be taken. */
  readonly #ready = new Set<OpenStrand>()
  #takers: Taker[] = []
  readonly #hasty = new WeakSet<Taker>()
  #closed = false

  constructor(private readonly environment: Environment) {}

  /** How many takers will wait for as long as it takes. */
  get waiting(): number {
    return this.#takers.filter((taker) => !this.#hasty.has(taker)).length
  }

  /** Whether no item is in hand or waiting here. */
  get empty(): boolean {
    return this.#strands.size === 0
  }

  get closed(): boolean {
    return this.#closed
  }

  /** The items that still count as waiting. */
  get unstarted(): Assignment[] {
    return [...this.#strands].flatMap(({ items }) => items)
  }

  add(strand: OpenStrand): void {
    this.last = strand.id
    this.#strands.add(strand)
    if (this.#closed) return this.#end(strand)
    if (strand.items.length > 1) {
      strand.cancel = this.environment.clock.after(LONGEST_STRAND_MS, () => this.#giveBack(strand))
    }
    this.#offer(strand)
  }

  takeNow(): Turn | null {
    const [strand] = this.#ready
    if (!strand) return null
    this.#ready.delete(strand)
    return this.#turnOf(strand)
  }

  /** Waits for an item, or resolves to `null` once the inbox is closed. */
  take(): Promise<Turn | null> {
    const turn = this.takeNow()
    if (turn || this.#closed) return Promise.resolve(turn)
    return new Promise((resolve) => {
      this.#takers.push(resolve)
      this.onChange()
    })
  }

  /** Takes, ahead of those who wait, the item that `request` makes the daemon send, if it sends one. */
  async takeIfSent(request: Promise<unknown>): Promise<Turn | null> {
    const { promise, resolve } = deferred<Turn | null>()
    this.#hasty.add(resolve)
    this.#takers.unshift(resolve)
    await request.finally(() => {
      this.#takers = this.#takers.filter((taker) => taker !== resolve)
      resolve(null)
    })
    return promise
  }

  /** Gives back every item that has not been taken. */
  recall(): void {
    for (const strand of this.#strands) this.#giveBack(strand)
  }

  /** Answers everyone who waits with `null`. */
  dismissTakers(): void {
    for (const taker of this.#takers.splice(0)) taker(null)
  }

  close(): void {
    this.#closed = true
    this.recall()
    this.dismissTakers()
  }

  #offer(strand: OpenStrand): void {
    const taker = this.#takers.shift()
    if (taker) taker(this.#turnOf(strand))
    else this.#ready.add(strand)
  }

  #turnOf(strand: OpenStrand): Turn {
    return {
      assignment: strand.items.shift() as Assignment,
      suspect: strand.suspect === true,
      release: () => (strand.items.length > 0 ? this.#offer(strand) : this.#end(strand)),
    }
  }

  #giveBack(strand: OpenStrand): void {
    if (this.#ready.delete(strand)) return this.#end(strand)
    const turns = strand.items.splice(0).map(({ turn }) => turn)
    if (turns.length > 0) this.environment.daemon.tell('giveBack', { id: strand.id, turns })
  }

  #end(strand: OpenStrand): void {
    strand.cancel?.()
    this.#giveBack(strand)
    this.#strands.delete(strand)
    this.environment.daemon.tell('strandEnded', strand.id)
    this.onChange()
  }
}
