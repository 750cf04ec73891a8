import type { ItemRecord } from './records.ts'

/**
 * `{ ...record, ...changes }`, at a fifth of the cost. Records come in too many shapes for V8's
 * spread to stay on its fast path, and every item passes through here a dozen times. The type
 * makes sure that no field is left out.
 */
export function amend(record: ItemRecord, changes: Partial<ItemRecord>): ItemRecord {
  const copy: ItemRecord & Record<keyof ItemRecord, unknown> = {
    id: record.id,
    url: record.url,
    bin: record.bin,
    priority: record.priority,
    after: record.after,
    firstRun: record.firstRun,
    run: record.run,
    seed: record.seed,
    via: record.via,
    hops: record.hops,
    closer: record.closer,
    offered: record.offered,
    tries: record.tries,
    passes: record.passes,
    next: record.next,
    countedAs: record.countedAs,
    beyond: record.beyond,
    pinned: record.pinned,
    lost: record.lost,
    interrupted: record.interrupted,
    place: record.place,
    unlinked: record.unlinked,
    formerHops: record.formerHops,
    listed: record.listed,
    oneParent: record.oneParent,
    linkVersion: record.linkVersion,
    carried: record.carried,
    dataHash: record.dataHash,
    outcome: record.outcome,
    answered: record.answered,
    fetched: record.fetched,
    accepted: record.accepted,
    text: record.text,
    formerText: record.formerText,
    withheld: record.withheld,
    links: record.links,
    linked: record.linked,
    draft: record.draft,
    former: record.former,
    retraced: record.retraced,
    kept: record.kept,
    follow: record.follow,
    unfollowed: record.unfollowed,
    overFailure: record.overFailure,
    deliveries: record.deliveries,
    delivered: record.delivered,
    adopted: record.adopted,
    deletion: record.deletion,
    revisit: record.revisit,
    dated: record.dated,
  }
  return Object.assign(copy, changes)
}
