import type { Worker } from '../queue/dispatcher.ts'
import type { Runner, Site } from '../runner/protocol.ts'
import type { Plan } from '../sync/plan.ts'
import type { Strand } from '../sync/results.ts'

/** One runner of a run. */
export class Member implements Worker {
  capacity = 0
  seeding = false
  /** Its instances are made. */
  open = false
  /** It is to take no more work, and end when it has finished what it has. */
  retiring = false
  /** The daemon is ending it, so its death is no crash. */
  dismissed = false
  /** Its loop has been started, and has not ended. */
  crawling = false
  /** It is kept for seeding alone. */
  seedsOnly = false
  /** Calls, other than its loop, that it must finish before it may end. */
  readonly duties = new Set<Promise<unknown>>()
  /** For a `crawl` loop: the last strand that it had been sent when it said that it only waits. */
  idleAfter?: number
  #lastStrand = 0

  constructor(
    readonly runner: Runner,
    readonly site: Site,
    private readonly currentPlan: () => Plan,
  ) {}

  get plan(): Plan {
    return this.currentPlan()
  }

  /** Whether its `crawl` loop is waiting for an item, and so can enqueue nothing. */
  get waits(): boolean {
    return this.idleAfter === this.#lastStrand
  }

  send(strand: Strand): void {
    this.#lastStrand = strand.id
    this.runner.peer.tell('work', strand)
  }

  recall(): Promise<void> {
    return this.runner.peer.call('recall')
  }

  async perform<T>(duty: Promise<T>): Promise<T> {
    this.duties.add(duty)
    return duty.finally(() => this.duties.delete(duty))
  }

  kill(): void {
    this.dismissed = true
    this.runner.kill()
  }
}
