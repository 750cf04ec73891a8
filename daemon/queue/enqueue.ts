import type { ItemInput, ItemSpec } from 'trawld/sdk'
import { amend } from '../store/amend.ts'
import type { ItemRecord } from '../store/records.ts'
import type { Transaction } from '../store/transaction.ts'
import { PAGES_AT_ONCE } from '../sync/linked-ids.ts'
import type { HopLimits, RuleContext } from '../sync/plan.ts'
import { totalHops } from '../sync/rules/hops.ts'
import { type Origin, reach, specOf } from '../sync/rules/reach.ts'
import { SeenCache } from './seen-cache.ts'

/** Past this many links, a commit leaves the rest to the next. */
const MAX_FOLLOWED = 20_000

/** Applies a run's enqueues and stored links to records. */
export class Enqueuer {
  /**
   * Most links on a site lead to pages that the run has reached, and change nothing. This holds
   * the hops at which they were, so that such links are dropped without a read.
   */
  #seen = new SeenCache()

  constructor(
    private readonly maxHops: HopLimits | undefined,
    private readonly ruleContext: () => RuleContext,
  ) {}

  /** The enqueues that might change a record. */
  filterSeen(inputs: ItemInput[], { parent }: Origin): ItemSpec[] {
    if (!parent) return inputs.map(specOf)
    // Or else unlinked pages that link to each other would keep each other for ever.
    if (parent.unlinked) return []
    const offered = totalHops(parent.hops) + 1
    return inputs
      .filter((input) => {
        if (typeof input !== 'string') return true
        const known = this.#seen.get(input)
        return known === undefined || known > offered
      })
      .map(specOf)
  }

  /** Applies enqueues whose records are loaded, and returns how many were newly queued. */
  reach(tx: Transaction, specs: ItemSpec[], origin: Origin): number {
    const ctx = this.ruleContext()
    let queued = 0
    for (const spec of specs) {
      const before = tx.get(spec.id)
      const after = reach(before, spec, origin, ctx)
      tx.put(after)
      if (after.place && (!before?.place || after.next !== before.next)) queued++
      // A bare link from the same parent would take that version back, so it must not be dropped.
      if (after.linkVersion?.run === ctx.run.number) this.#seen.delete(spec.id)
      else if (origin.parent && spec.version === undefined) this.#remember(after, ctx)
    }
    return queued
  }

  /** Follows one page of stored links from each record in the transaction that has some to follow. */
  async follow(tx: Transaction): Promise<void> {
    if (!tx.state.counts.following) return
    const ids = tx.records.filter(({ follow }) => follow).map(({ id }) => id)
    for (let followed = 0; ids.length > 0 && followed < MAX_FOLLOWED; ) {
      followed += await this.#followFrom(tx, await tx.read(ids.splice(0, PAGES_AT_ONCE)))
    }
  }

  /** After a purge, a link can queue an item a second time. */
  forget(): void {
    this.#seen = new SeenCache()
  }

  async #followFrom(tx: Transaction, parents: ItemRecord[]): Promise<number> {
    const pages = await tx.links(parents.map(({ follow }) => follow?.pages[0] ?? ''))

    const steps = parents.map((parent, index) => {
      const { pages: [, ...rest] = [], former } = parent.follow ?? {}
      tx.put(amend(parent, { follow: rest.length > 0 ? { pages: rest, former } : undefined }))
      const unchanged = !former && parent.outcome?.status !== 'failed' && !parent.place
      return { origin: { parent, stored: true, former, unchanged }, links: pages[index] ?? [] }
    })
    const fresh = steps.map(({ links, origin }) => this.filterSeen(links, origin))
    await tx.load(fresh.flat().map(({ id }) => id))
    for (const [index, { origin }] of steps.entries()) this.reach(tx, fresh[index] ?? [], origin)
    return pages.reduce((sum, { length }) => sum + length, 0)
  }

  #remember(record: ItemRecord, { run, plan }: RuleContext): void {
    // One number cannot stand for hops by link type, and a bare link takes back carried data.
    if (typeof this.maxHops === 'object' || record.carried || record.run !== run.number) return
    // A second parent must be noted, and so must a link to an item that was only asked about.
    if (plan.reportsDeletions || record.unlinked) return
    this.#seen.set(record.id, totalHops(record.hops))
  }
}
