import { deferred } from '../../async.ts'
import type { Cancel } from '../../clock.ts'
import type { Assignment, WorkBatch } from '../protocol.ts'
import type { HostContext } from './host-context.ts'

/** After this long, a batch gives back the items behind a slow one, for other batches to take. */
const MAX_BATCH_MS = 400

type Taker = (taken: TakenAssignment | null) => void

interface OpenBatch extends WorkBatch {
  cancel?: Cancel
}

/** An item that has been taken. `release` lets its batch go on. */
export interface TakenAssignment {
  assignment: Assignment
  suspect: boolean
  release(): void
}

/** The items that the daemon has handed to this runner, until they are taken. */
export class Inbox {
  #last = 0
  readonly #batches = new Set<OpenBatch>()
  /** Batches whose next item can be taken. */
  readonly #ready = new Set<OpenBatch>()
  #takers: Taker[] = []
  /** The takers that will give up at once if the daemon has nothing. */
  readonly #nonWaiting = new WeakSet<Taker>()
  #closed = false

  constructor(
    private readonly host: HostContext,
    /** Called when a taker starts waiting, or a batch ends. */
    private readonly onChange: () => void,
  ) {}

  /** The id of the last batch received. */
  get last(): number {
    return this.#last
  }

  /** How many takers will wait for as long as it takes. */
  get waiting(): number {
    return this.#takers.filter((taker) => !this.#nonWaiting.has(taker)).length
  }

  /** Whether no item is in flight or waiting here. */
  get empty(): boolean {
    return this.#batches.size === 0
  }

  get closed(): boolean {
    return this.#closed
  }

  /** The items that still count as waiting. */
  get unstarted(): Assignment[] {
    return [...this.#batches].flatMap(({ items }) => items)
  }

  add(batch: OpenBatch): void {
    this.#last = batch.id
    this.#batches.add(batch)
    if (this.#closed) return this.#end(batch)
    if (batch.items.length > 1) {
      batch.cancel = this.host.clock.after(MAX_BATCH_MS, () => this.#giveBack(batch))
    }
    this.#offer(batch)
  }

  takeNow(): TakenAssignment | null {
    const [batch] = this.#ready
    if (!batch) return null
    this.#ready.delete(batch)
    return this.#takeFrom(batch)
  }

  /** Waits for an item, or resolves to `null` once the inbox is closed. */
  take(): Promise<TakenAssignment | null> {
    const taken = this.takeNow()
    if (taken || this.#closed) return Promise.resolve(taken)
    return new Promise((resolve) => {
      this.#takers.push(resolve)
      this.onChange()
    })
  }

  /** Takes, ahead of those who wait, the item that `request` makes the daemon send, if it sends one. */
  async takeIfSent(request: Promise<unknown>): Promise<TakenAssignment | null> {
    const { promise, resolve } = deferred<TakenAssignment | null>()
    this.#nonWaiting.add(resolve)
    this.#takers.unshift(resolve)
    await request.finally(() => {
      this.#takers = this.#takers.filter((taker) => taker !== resolve)
      resolve(null)
    })
    return promise
  }

  /** Gives back every item that has not been taken. */
  recall(): void {
    for (const batch of this.#batches) this.#giveBack(batch)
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

  #offer(batch: OpenBatch): void {
    const taker = this.#takers.shift()
    if (taker) taker(this.#takeFrom(batch))
    else this.#ready.add(batch)
  }

  #takeFrom(batch: OpenBatch): TakenAssignment {
    return {
      assignment: batch.items.shift() as Assignment,
      suspect: batch.suspect === true,
      release: () => (batch.items.length > 0 ? this.#offer(batch) : this.#end(batch)),
    }
  }

  #giveBack(batch: OpenBatch): void {
    if (this.#ready.delete(batch)) return this.#end(batch)
    const seqs = batch.items.splice(0).map(({ seq }) => seq)
    if (seqs.length > 0) this.host.daemon.notify('giveBack', { id: batch.id, seqs })
  }

  #end(batch: OpenBatch): void {
    batch.cancel?.()
    this.#giveBack(batch)
    this.#batches.delete(batch)
    this.host.daemon.notify('batchEnded', batch.id)
    this.onChange()
  }
}
