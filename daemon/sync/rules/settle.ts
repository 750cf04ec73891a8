import { amend } from '../../store/amend.ts'
import { hasParts, holdsParts } from '../../store/indexes.ts'
import type { CountedAs, Fetched, ItemRecord, LastOutcome, LinkSet } from '../../store/records.ts'
import { NEW_SEQ } from '../../store/records.ts'
import type { RuleContext } from '../plan.ts'
import type { Failure, ItemResult } from '../results.ts'
import { causeOf } from './accepted-failures.ts'
import { deletionAfterError, exposedDeletion, obsoleteDeletion, wholeDeletion } from './deletion.ts'
import { deliveriesAfter, isCurrent, markObsolete } from './delivery.ts'
import { followLinks, replaceLinks, sameLinks } from './links.ts'
import { WITHHELD } from './outage.ts'
import { nextTry, postpone, REFRESH_WAIT_MS } from './retry.ts'
import { datedAfter, nextVisit } from './revisit.ts'

const MAX_PASSES = 10
const MAX_UPDATES = 5

/** What the daemon noted while the item was in flight. */
export interface Try {
  /** The links that it enqueued. */
  links: LinkSet
  /** The `dataHash` that it was handed out with. */
  data?: string
}

type Moment = { run: { number: number }; now: number }
type Ending = Omit<LastOutcome, 'run' | 'time'>

function outcomeOf(ending: Ending, ctx: Moment, accepted?: boolean): LastOutcome {
  const { status, code, reason, linksUnknown, assumed, withheld, data } = ending
  const run = ctx.run.number
  return {
    status,
    run,
    time: ctx.now,
    code,
    reason,
    linksUnknown,
    assumed,
    accepted,
    withheld,
    data,
  }
}

function end(record: ItemRecord, ending: Ending, given: CountedAs | undefined, ctx: Moment) {
  const failed = ending.status === 'failed'
  const accepted = (given === 'failed' && record.accepted === causeOf(ending)) || undefined
  const countedAs = accepted ? 'accepted' : given
  // An item that one pass added or updated is still counted so after a second.
  const wrote = record.countedAs === 'added' || record.countedAs === 'updated'
  return amend(record, {
    outcome: outcomeOf(ending, ctx, accepted),
    accepted: failed ? record.accepted : undefined,
    withheld: failed ? record.withheld : undefined,
    countedAs:
      wrote && (countedAs === 'unchanged' || countedAs === 'updated')
        ? record.countedAs
        : countedAs,
    place: undefined,
    tries: undefined,
    offered: undefined,
    draft: undefined,
    interrupted: undefined,
  })
}

/** Queues an item for the plugin, unless this run has done that too often already. */
export function enqueue(record: ItemRecord, ctx: RuleContext): ItemRecord {
  const passes = (record.passes ?? 0) + 1
  if (passes <= MAX_PASSES) {
    return amend(record, { passes, next: undefined, place: { seq: NEW_SEQ } })
  }
  const reason = `still being queued again after ${MAX_PASSES} passes in one run`
  const ending: Ending = { status: 'failed', reason, data: record.dataHash }
  return end(amend(record, { next: undefined }), ending, 'failed', ctx)
}

/** The last fetch still stands: so do its verdict and its links. */
export function settleUnchanged(
  record: ItemRecord,
  ctx: RuleContext,
  { code, assumed }: Pick<Ending, 'code' | 'assumed'>,
): ItemRecord {
  const { status = 'ok', reason, data } = record.fetched ?? {}
  const ending: Ending = {
    status: status === 'ok' ? 'unchanged' : status,
    reason,
    code,
    assumed,
    data,
  }
  const countedAs = ({ ok: 'unchanged', skipped: 'skipped', container: undefined } as const)[status]
  const revisit = record.revisit ?? nextVisit(record, false, ctx)
  const deletion = record.deletion?.exposed ? record.deletion : obsoleteDeletion(record)
  const unchanged = amend(record, { deletion, revisit })
  return followLinks(end(unchanged, ending, countedAs, ctx), ctx)
}

/** The source says that the item does not exist. A dead link is merely skipped. */
export function settleGone(
  record: ItemRecord,
  ctx: Moment,
  found?: ItemResult['found'],
): ItemRecord {
  const deletion = wholeDeletion(record)
  const gone: ItemRecord = amend(replaceLinks(record, [], ctx.run.number), {
    // A version vouches for the links too, so it cannot outlive them.
    fetched: record.links || !deletion ? undefined : record.fetched,
    deletion,
    answered: true,
    pinned: undefined,
    revisit: undefined,
    follow: undefined,
    next: undefined,
  })
  const { code, reason } = found ?? {}
  const ending: Ending = { status: 'gone', code, reason, data: record.dataHash }
  return end(gone, ending, found && !deletion ? 'skipped' : undefined, ctx)
}

/** The repository fetched the item, and every output has taken what came of it. */
function settleFetched(record: ItemRecord, result: ItemResult, tried: Try, ctx: RuleContext) {
  const { found, outputs, wrote = false } = result
  const hasDocument = outputs !== undefined && Object.values(outputs).some(hasParts)
  const status = hasDocument ? 'ok' : found?.status === 'container' ? 'container' : 'skipped'
  const version = found?.version ?? record.offered
  const fetched: Fetched = { status, version, reason: found?.reason, data: tried.data }
  if (found?.warning) fetched.warning = found.warning
  if (result.address) fetched.address = result.address
  if (found?.dependsOn) Object.assign(fetched, { dependsOn: found.dependsOn, run: ctx.run.number })

  const deliveries = deliveriesAfter(record, outputs, result, ctx.plan)
  const change = !record.delivered ? 'added' : wrote ? 'updated' : 'unchanged'
  const isUpdate = hasDocument && change === 'updated'
  const next: ItemRecord = amend(record, {
    fetched,
    updates: isUpdate ? [...(record.updates ?? []), ctx.now].slice(-MAX_UPDATES) : record.updates,
    deliveries: hasDocument ? deliveries : markObsolete(deliveries),
    delivered: hasDocument || record.delivered,
    adopted: hasDocument ? undefined : record.adopted,
    dated: datedAfter(record, result, ctx.now),
  })
  const countedAs = ({ ok: change, skipped: 'skipped', container: undefined } as const)[status]
  const ending: Ending = { status, code: found?.code, reason: found?.reason, data: tried.data }
  const deletion = found?.exposed ? exposedDeletion(next) : obsoleteDeletion(next)
  return end(amend(next, { deletion }), ending, countedAs, ctx)
}

/** A transformation or a write failed. A copy whose permissions are now wrong must not stay. */
function afterPartialDelivery(
  record: ItemRecord,
  result: ItemResult,
  ctx: RuleContext,
): ItemRecord {
  const written = Object.entries(result.outputs ?? {}).filter(([, parts]) => hasParts(parts))
  const deliveries = markObsolete(
    deliveriesAfter(record, Object.fromEntries(written), result, ctx.plan),
    // A document that is now open to all is no reason to delete a copy that is not.
    ({ acl }) => result.acl !== undefined && acl !== result.acl,
  )
  return amend(record, {
    fetched: undefined,
    deliveries,
    deletion: exposedDeletion({ deliveries }),
  })
}

function settleFailure(
  record: ItemRecord,
  { found }: ItemResult,
  failure: Failure,
  tried: Try,
  ctx: RuleContext,
): ItemRecord {
  const tries = (record.tries ?? 0) + 1
  const due = nextTry(failure, tries, ctx.plan.retry, ctx.now)
  const ending: Ending = {
    status: 'failed',
    reason: failure.reason,
    code: found?.code ?? failure.code,
    linksUnknown: !found || undefined,
    data: tried.data,
  }
  const failed: ItemRecord = amend(record, { deletion: deletionAfterError(record) })
  const isRefresh = ctx.run.kind === 'refresh'
  if (due !== undefined && !(isRefresh && due - ctx.now > REFRESH_WAIT_MS)) {
    const outcome = outcomeOf(ending, ctx)
    return amend(failed, { tries, outcome, draft: undefined, place: { seq: NEW_SEQ, due } })
  }
  const postponed = isRefresh ? postpone(record, failure, ctx.now) : undefined
  const ended = amend(end(failed, ending, 'failed', ctx), { tries, postponed })
  return found ? ended : followLinks(ended, ctx)
}

/** `unchanged` is believed only while the outputs hold the last fetch. */
function settleClaimOfNoChange(
  record: ItemRecord,
  result: ItemResult,
  tried: Try,
  ctx: RuleContext,
) {
  const code = result.found?.code
  const asHandedOut = amend(record, { dataHash: tried.data })
  if (isCurrent(asHandedOut, ctx.plan)) return settleUnchanged(record, ctx, { code })

  const reason = 'the repository answered "unchanged" for an item that was given no version'
  if (holdsParts(record)) {
    return settleFailure(record, { seq: result.seq }, { reason, verdict: 'fail' }, tried, ctx)
  }
  return followLinks(
    end(record, { status: 'skipped', reason, code, data: tried.data }, 'skipped', ctx),
    ctx,
  )
}

/** As after an error, the item keeps its copy and its links. */
function settleWithheld(record: ItemRecord, { found }: ItemResult, tried: Try, ctx: RuleContext) {
  const ending: Ending = {
    status: 'failed',
    reason: WITHHELD,
    code: found?.code,
    linksUnknown: true,
    withheld: true,
    data: tried.data,
  }
  const kept = end(amend(record, { deletion: deletionAfterError(record) }), ending, undefined, ctx)
  // An undecided text may yet be released, and then give other links.
  return record.withheld?.state === 'undecided' ? kept : followLinks(kept, ctx)
}

function applyResult(record: ItemRecord, result: ItemResult, tried: Try, ctx: RuleContext) {
  if (result.withheld) return settleWithheld(record, result, tried, ctx)
  const { found, failure } = result
  if (!found) {
    const checked = result.acl ? afterPartialDelivery(record, result, ctx) : record
    // A later try that throws must not bring back the links that went with the copy.
    const isExposed = (result.acl || !record.links) && checked.deletion?.exposed
    if (!isExposed) return settleFailure(record, result, failure as Failure, tried, ctx)
    // Its stored links carry the permissions that it no longer has, so they go with its copy.
    const unlinked = replaceLinks(checked, tried.links, ctx.run.number)
    return settleFailure(
      unlinked,
      { ...result, found: { status: 'ok' } },
      failure as Failure,
      tried,
      ctx,
    )
  }
  if (found.status === 'unchanged') return settleClaimOfNoChange(record, result, tried, ctx)
  if (found.status === 'gone') return settleGone(record, ctx, found)

  const linked = amend(replaceLinks(record, tried.links, ctx.run.number), { answered: true })
  if (!failure) return settleFetched(linked, result, tried, ctx)
  return settleFailure(afterPartialDelivery(linked, result, ctx), result, failure, tried, ctx)
}

/** What a runner's result does to a record. */
export function settle(
  record: ItemRecord,
  result: ItemResult,
  tried: Try,
  ctx: RuleContext,
): ItemRecord {
  let next: ItemRecord = applyResult(record, result, tried, ctx)
  if (record.next === 'gone') return settleGone(next, ctx)
  if (next.place) return next

  if (ctx.plan.continuous && next.outcome?.status !== 'gone') {
    const changed = result.wrote === true || !sameLinks(next.links, record.links)
    next = amend(next, { revisit: nextVisit(record, changed, ctx) })
  }
  if (record.closer) next = followLinks(amend(next, { closer: undefined }), ctx)
  return record.next === 'again' ? enqueue(next, ctx) : next
}
