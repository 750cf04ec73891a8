import type { ItemInput, ItemSpec } from 'trawld/sdk'
import { amend } from '../../store/amend.ts'
import { holdsParts, isStray } from '../../store/indexes.ts'
import type { ItemRecord } from '../../store/records.ts'
import { isBackground, NEW_SEQ } from '../../store/records.ts'
import type { HopLimits, RuleContext } from '../plan.ts'
import type { LateWrite } from '../results.ts'
import { carry, SEEDING } from './carried-data.ts'
import { isCurrent, markUncertain } from './delivery.ts'
import { hopsVia, limitsOf, pastLimit, shorterHops } from './hops.ts'
import { followLinks } from './links.ts'
import { isNotDue } from './revisit.ts'
import { enqueue, settleGone, settleUnchanged } from './settle.ts'

/** Where an enqueue comes from. With no parent, the item is a seed. */
export interface Origin {
  parent?: Pick<ItemRecord, 'id' | 'hops' | 'unlinked' | 'fetched' | 'linked'>
  /** Set when the link was read from the store, and not given by the repository just now. */
  stored?: boolean
  /** Set when the link is one that the parent no longer has. */
  former?: boolean
  /** Set when the link is a stored one of a parent that has not changed, and so still holds. */
  unchanged?: boolean
}

export function specOf(input: ItemInput): ItemSpec {
  return typeof input === 'string' ? { id: input } : input
}

export function blankRecord(id: string, run: number): ItemRecord {
  return { id, firstRun: run, run: 0 }
}

/** How far an item that a refresh finds lies from a seed is not known, so its links wait for a run. */
function unmeasuredRecord(id: string, { plan: { maxHops }, run }: RuleContext): ItemRecord {
  const hops = maxHops === undefined ? undefined : limitsOf(maxHops)
  return amend(blankRecord(id, run.number), { hops })
}

/** Whether seeding lists the item, or nothing if no run has shown that. */
export function isListed(record: ItemRecord, { lastListing }: RuleContext['run']) {
  const { seed, pinned, run, firstRun, listed } = record
  if (seed || pinned) return true
  return run === 0 || run === firstRun || run === lastListing ? false : listed
}

/** Makes the record part of this run. Being seen again ends a deletion for not being reached. */
export function joinRun(record: ItemRecord, { run, plan }: RuleContext): ItemRecord {
  const { number, kind } = run
  if (record.run === number) return record
  return amend(record, {
    run: number,
    seed: isBackground(kind) ? record.seed : undefined,
    listed: plan.reportsDeletions ? isListed(record, run) : undefined,
    formerHops: undefined,
    closer: undefined,
    tries: undefined,
    passes: undefined,
    next: undefined,
    countedAs: undefined,
    beyond: undefined,
    lost: undefined,
    deletion: record.lost ? undefined : record.deletion,
  })
}

function described(record: ItemRecord, { url, bin, priority, after, version }: ItemSpec) {
  return amend(record, { url, bin, priority, after, offered: version, tries: undefined })
}

function hopsOfLink(maxHops: HopLimits, { linkType }: ItemSpec, { parent }: Origin) {
  return hopsVia(maxHops, parent && (parent.hops ?? {}), linkType)
}

function isTooFar(spec: ItemSpec, origin: Origin, { plan: { maxHops } }: RuleContext): boolean {
  return maxHops !== undefined && pastLimit(maxHops, hopsOfLink(maxHops, spec, origin))
}

/** Keeps the shortest distance seen in this run, and passes an improvement on to the item's links. */
function measure(record: ItemRecord, spec: ItemSpec, origin: Origin, ctx: RuleContext) {
  const { maxHops } = ctx.plan
  if (maxHops === undefined) return record
  const offered = hopsOfLink(maxHops, spec, origin)
  // An unlinked item was only asked about, and its hops are from an earlier run.
  const reached = record.run === ctx.run.number && !record.unlinked
  if (!reached && record.beyond !== ctx.run.number) {
    // A refresh does not walk the other ways to the item, so the distance that they gave stands.
    const known = ctx.run.kind === 'refresh' ? record.hops : undefined
    return amend(record, {
      hops: known ? (shorterHops(maxHops, known, offered) ?? known) : offered,
    })
  }

  const hops = shorterHops(maxHops, record.hops ?? {}, offered)
  if (!hops) return record
  const closer: ItemRecord = amend(record, { hops, retraced: undefined })
  if (!reached) return closer
  return record.place ? amend(closer, { closer: true }) : followLinks(closer, ctx)
}

function takeData(record: ItemRecord, spec: ItemSpec, { parent, former }: Origin, run: number) {
  if (spec.gone) return record
  if (spec.data === undefined && (!record.carried || former)) return record
  const from = parent?.id ?? SEEDING
  // What a parent says now outranks what it used to say.
  if (former && record.carried?.some((entry) => entry.from === from && entry.run === run)) {
    return record
  }
  // Seeding that names a pinned seed says nothing of the data that the API gave it.
  if (record.pinned && !parent && spec.data === undefined) return record
  return carry(record, from, spec.data, run)
}

/** Whether the item can settle as unchanged with no call to the plugin. */
function isKnownUnchanged(record: ItemRecord, spec: ItemSpec, ctx: RuleContext): boolean {
  if (spec.again || ctx.run.mode === 'full' || !isCurrent(record, ctx.plan)) return false
  if (spec.version === undefined) return isNotDue(record, ctx)
  // A refresh would otherwise go down a whole tree.
  const isListedAnyway = record.fetched?.status === 'container' && ctx.run.kind !== 'refresh'
  return !isListedAnyway && record.fetched?.version === spec.version
}

/** Whether a later enqueue undoes an outcome that was settled without calling the plugin. */
function isOverruled(record: ItemRecord, spec: ItemSpec, { parent }: Origin): boolean {
  if (record.outcome?.status === 'gone') return !parent && (!record.passes || !record.countedAs)
  return !record.passes && spec.version !== undefined && spec.version !== record.fetched?.version
}

/**
 * Whether seeding says that an item has changed since this run queued it. The cursor will move past
 * that listing, so it must be acted on now. Where only changes are listed, any mention is one.
 */
function isRelisted(
  known: string | undefined,
  spec: ItemSpec,
  { parent }: Origin,
  ctx: RuleContext,
) {
  if (parent) return false
  return spec.version === undefined ? ctx.run.givenCursor === true : spec.version !== known
}

function admit(record: ItemRecord, spec: ItemSpec, origin: Origin, ctx: RuleContext): ItemRecord {
  if (record.place) {
    if (spec.gone) return amend(record, { next: 'gone' })
    const revived = record.next === 'gone' && !origin.parent
    const relisted = isRelisted(record.offered, spec, origin, ctx)
    return spec.again || revived || relisted ? amend(record, { next: 'again' }) : record
  }
  if (spec.gone) return settleGone(record, ctx)

  const settled = record.outcome?.run === ctx.run.number
  if (settled && record.passes && isRelisted(record.fetched?.version, spec, origin, ctx)) {
    // A listing cannot loop, so the limit on passes is not for this.
    return enqueue(described(amend(record, { passes: undefined }), spec), ctx)
  }
  if (settled && !spec.again && !isOverruled(record, spec, origin)) return record
  if (!settled && isKnownUnchanged(record, spec, ctx)) {
    return settleUnchanged(record, ctx, { assumed: spec.version === undefined || undefined })
  }
  return enqueue(described(record, spec), ctx)
}

/**
 * A parent that has not changed vouches for the versions on its links. A folder does not, since its
 * own version seldom covers its files'; where only changes are listed, every parent's must.
 */
function vouchesForLinks(parent: NonNullable<Origin['parent']>, { plan }: RuleContext): boolean {
  return parent.fetched?.status !== 'container' || plan.reportsDeletions === true
}

/** A stored link, with the version that it had when its parent was fetched. */
function withLinkVersion(record: ItemRecord, spec: ItemSpec, origin: Origin, ctx: RuleContext) {
  const { parent, unchanged } = origin
  const { from, run, version } = record.linkVersion ?? {}
  if (!unchanged || !parent || from !== parent.id || run !== parent.linked) return spec
  return vouchesForLinks(parent, ctx) ? { ...spec, version } : spec
}

/** A link that is given anew with no version takes back the one that it had. */
function linkVersionAfter(
  { linkVersion }: ItemRecord,
  { version }: ItemSpec,
  { parent, stored }: Origin,
  ctx: RuleContext,
): ItemRecord['linkVersion'] {
  if (!parent || stored) return linkVersion
  if (version !== undefined && vouchesForLinks(parent, ctx)) {
    return { from: parent.id, version, run: ctx.run.number }
  }
  return linkVersion?.from === parent.id ? undefined : linkVersion
}

/** Notes what later runs need to know of how the item was reached. */
function noteOrigin(
  record: ItemRecord,
  known: ItemRecord | undefined,
  spec: ItemSpec,
  origin: Origin,
  ctx: RuleContext,
): ItemRecord {
  const { parent } = origin
  const isOnly = parent && (!known || (known.oneParent && known.via === parent.id))
  const oneParent = (ctx.plan.reportsDeletions && isOnly) || undefined
  const linkVersion = linkVersionAfter(record, spec, origin, ctx)
  const isSame = oneParent === record.oneParent && linkVersion === record.linkVersion
  return isSame ? record : amend(record, { oneParent, linkVersion })
}

/** Something links to the item again, so its own links count again too. */
function relink(record: ItemRecord, via: string | undefined, ctx: RuleContext): ItemRecord {
  const linked = amend(record, { unlinked: undefined, via })
  if (record.place) return amend(linked, { closer: true })
  return record.outcome?.run === ctx.run.number ? followLinks(linked, ctx) : linked
}

/** What an enqueue, or a followed link, does to a record. */
export function reach(
  known: ItemRecord | undefined,
  spec: ItemSpec,
  origin: Origin,
  ctx: RuleContext,
): ItemRecord {
  const { number } = ctx.run
  const { maxHops } = ctx.plan
  // In a refresh, or for an unlinked item, there may be a shorter way from a seed.
  const keepsHops = ctx.run.kind === 'refresh' || (known?.unlinked && known.run === number)
  if (keepsHops && isTooFar(spec, origin, ctx)) return known ?? unmeasuredRecord(spec.id, ctx)
  let record = measure(known ?? blankRecord(spec.id, number), spec, origin, ctx)
  record = takeData(noteOrigin(record, known, spec, origin, ctx), spec, origin, number)

  const via = origin.parent?.id
  if (record.run !== number) {
    if (maxHops !== undefined && pastLimit(maxHops, record.hops ?? {})) {
      const formerHops = ctx.plan.unlinkedFor ? (known?.formerHops ?? known?.hops) : undefined
      return amend(record, { beyond: number, via, formerHops })
    }
    record = amend(joinRun(record, ctx), { via })
  }
  if (record.unlinked) record = relink(record, via, ctx)
  if (!origin.parent && !record.seed) record = amend(record, { seed: true })
  return admit(record, withLinkVersion(record, spec, origin, ctx), origin, ctx)
}

/** Queues a known item as it was last described, whether or not this run has processed it. */
export function requeue(record: ItemRecord, ctx: RuleContext): ItemRecord {
  if (record.place || isStray(record)) return record
  const { formerHops: hops = record.hops } = record
  return enqueue(amend(joinRun(record, ctx), { tries: undefined, hops }), ctx)
}

/** A push has the item processed, and makes it no seed. */
export function refresh(
  known: ItemRecord | undefined,
  id: string,
  isInFlight: boolean,
  ctx: RuleContext,
) {
  const record = known ?? unmeasuredRecord(id, ctx)
  const isOutOfScope = record.beyond !== undefined && !holdsParts(record)
  if (isOutOfScope) return record
  const named = amend(record, {
    passes: undefined,
    postponed: undefined,
    refreshed: ctx.run.number,
  })
  // The version that it was listed with is not that of what will be fetched.
  const fresh = amend(named, { offered: undefined })
  if (!record.place) return requeue(fresh, ctx)
  return isInFlight ? amend(named, { next: 'again' }) : fresh
}

/** An enqueue through the API: a seed of every run from the next one on. */
export function pinSeed(
  known: ItemRecord | undefined,
  spec: ItemSpec,
  nextRun: number,
): ItemRecord {
  const record = carry(known ?? blankRecord(spec.id, nextRun), SEEDING, spec.data, nextRun)
  const pinned = amend(record, {
    pinned: true,
    hops: undefined,
    lost: undefined,
    unlinked: undefined,
    deletion: undefined,
  })
  return record.place ? pinned : amend(described(pinned, spec), { place: { seq: NEW_SEQ } })
}

/** A pinned seed, as the enqueue that starts it in each run. */
export function pinnedSpec({ id, url, bin, priority, after, carried }: ItemRecord): ItemSpec {
  return {
    id,
    url,
    bin,
    priority,
    after,
    data: carried?.find(({ from }) => from === SEEDING)?.data,
  }
}

/** Takes an item out of the queue unprocessed. */
export function unqueue(record: ItemRecord): ItemRecord {
  return amend(record, { place: undefined, next: undefined, draft: undefined, offered: undefined })
}

/** A late write may have replaced the document's copy or brought it back, and a late delete removed it. */
export function markLateWrite(
  known: ItemRecord | undefined,
  lateWrite: LateWrite,
  ctx: RuleContext,
) {
  const record = known ?? blankRecord(lateWrite.id, ctx.run.number)
  if (lateWrite.removal && !holdsParts(record)) return undefined
  const lost = record.deletion ? record.lost : undefined
  return amend(markUncertain(record, lateWrite, ctx.plan), { interrupted: true, lost })
}
