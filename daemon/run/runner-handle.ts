import type { Consumer } from '../queue/dispatcher.ts'
import type { Runner, RunnerProvider } from '../runner/protocol.ts'
import type { Plan } from '../sync/plan.ts'
import type { WorkBatch } from '../sync/results.ts'

/** One runner of a run. */
export class RunnerHandle implements Consumer {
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
  #lastBatch = 0

  constructor(
    readonly runner: Runner,
    readonly provider: RunnerProvider,
    private readonly currentPlan: () => Plan,
  ) {}

  get plan(): Plan {
    return this.currentPlan()
  }

  /** Whether its `crawl` loop is waiting for an item, and so can enqueue nothing. */
  get waits(): boolean {
    return this.idleAfter === this.#lastBatch
  }

  send(batch: WorkBatch): void {
    this.#lastBatch = batch.id
    this.runner.rpc.notify('work', batch)
  }

  recall(): Promise<void> {
    return this.runner.rpc.call('recall')
  }

  async perform<T>(role: Promise<T>): Promise<T> {
    this.duties.add(role)
    return role.finally(() => this.duties.delete(role))
  }

  kill(): void {
    this.dismissed = true
    this.runner.kill()
  }
}
