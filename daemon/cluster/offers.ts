import type { Daemon } from '../daemon.ts'
import type { Definitions } from '../definitions/definitions.ts'
import { makeOffer, type Offer } from './profile.ts'

/** This daemon's offer for each job that it knows. An edit redoes only those that it touches. */
export class Offers {
  readonly #made = new Map<string, Offer>()
  #madeFrom?: Definitions

  constructor(private readonly daemon: Daemon) {
    daemon.catalog.listeners.add(() => this.#made.clear())
  }

  get all(): ReadonlyMap<string, Offer> {
    const { definitions } = this.daemon
    const before = this.#madeFrom
    if (
      before === definitions &&
      this.#made.size === definitions.jobs.size + definitions.retired.size
    )
      return this.#made
    for (const job of this.#made.keys()) {
      const isStale = before?.config !== definitions.config || definitions.differsFrom(before, job)
      if (isStale || !definitions.knows(job)) this.#made.delete(job)
    }
    for (const job of definitions.jobNames) {
      if (!this.#made.has(job)) this.#made.set(job, makeOffer(job, this.daemon))
    }
    this.#madeFrom = definitions
    return this.#made
  }
}
