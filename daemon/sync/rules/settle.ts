import { amend } from '../../store/amend.ts'
import { hasParts, holdsParts } from '../../store/indexes.ts'
import type { Fetched, ItemRecord, LastOutcome, LinkSet, Tally } from '../../store/records.ts'
import type { Circumstances } from '../plan.ts'
import type { Failure, Report } from '../results.ts'
import { causeOf } from './acceptance.ts'
import { doomAfterError, doomExposed, doomObsolete, doomWhole } from './deletion.ts'
import { deliveriesAfter, isCurrent, markObsolete } from './delivery.ts'
import { followLinks, replaceLinks, sameLinks } from './links.ts'
import { WITHHELD } from './outage.ts'
import { nextTry } from './retry.ts'
import { datedAfter, nextVisit } from './revisit.ts'

const MOST_PASSES = 10
/** Asks the ledger for the next turn. */
export const NEW_TURN = 0

/** What the daemon noted while the item was in flight. */
export interface Try {
  /** The links that it enqueued. */
  links: LinkSet
  /** The `dataHash` that it was handed out with. */
  data?: string
}

type Moment = { run: { number: number }; now: number }
type Ending = Omit<LastOutcome, 'run' | 'time'>

function outcomeOf(ending: Ending, at: Moment, accepted?: boolean): LastOutcome {
  const { status, code, reason, blind, assumed, withheld, data } = ending
  const run = at.run.number
  return { status, run, time: at.now, code, reason, blind, assumed, accepted, withheld, data }
}

function end(record: ItemRecord, ending: Ending, given: Tally | undefined, at: Moment) {
  const failed = ending.status === 'failed'
  const accepted = (given === 'failed' && record.accepted === causeOf(ending)) || undefined
  const tally = accepted ? 'accepted' : given
  // A second pass does not undo the news of the first.
  const wrote = record.tally === 'added' || record.tally === 'updated'
  return amend(record, {
    outcome: outcomeOf(ending, at, accepted),
    accepted: failed ? record.accepted : undefined,
    withheld: failed ? record.withheld : undefined,
    tally: wrote && (tally === 'unchanged' || tally === 'updated') ? record.tally : tally,
    place: undefined,
    tries: undefined,
    offered: undefined,
    draft: undefined,
    interrupted: undefined,
  })
}

/** Queues an item for the plugin, unless this run has done that too often already. */
export function enqueue(record: ItemRecord, at: Circumstances): ItemRecord {
  const passes = (record.passes ?? 0) + 1
  if (passes <= MOST_PASSES) {
    return amend(record, { passes, next: undefined, place: { turn: NEW_TURN } })
  }
  const reason = `still being queued again after ${MOST_PASSES} passes in one run`
  const ending: Ending = { status: 'failed', reason, data: record.dataHash }
  return end(amend(record, { next: undefined }), ending, 'failed', at)
}

/** The last fetch still stands: so do its verdict and its links. */
export function settleUnchanged(
  record: ItemRecord,
  at: Circumstances,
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
  const tally = ({ ok: 'unchanged', skipped: 'skipped', container: undefined } as const)[status]
  const revisit = record.revisit ?? nextVisit(record, false, at)
  const doom = record.doom?.exposed ? record.doom : doomObsolete(record)
  const unchanged = amend(record, { doom, revisit })
  return followLinks(end(unchanged, ending, tally, at), at)
}

/** The source says that the item does not exist. A dead link is merely skipped. */
export function settleGone(record: ItemRecord, at: Moment, found?: Report['found']): ItemRecord {
  const doom = doomWhole(record)
  const gone: ItemRecord = amend(replaceLinks(record, [], at.run.number), {
    // A version vouches for the links too, so it cannot outlive them.
    fetched: record.links || !doom ? undefined : record.fetched,
    doom,
    answered: true,
    standing: undefined,
    revisit: undefined,
    follow: undefined,
    next: undefined,
  })
  const { code, reason } = found ?? {}
  const ending: Ending = { status: 'gone', code, reason, data: record.dataHash }
  return end(gone, ending, found && !doom ? 'skipped' : undefined, at)
}

/** The repository fetched the item, and every output has taken what came of it. */
function settleFetched(record: ItemRecord, report: Report, tried: Try, at: Circumstances) {
  const { found, outputs, wrote = false } = report
  const hasDocument = outputs !== undefined && Object.values(outputs).some(hasParts)
  const status = hasDocument ? 'ok' : found?.status === 'container' ? 'container' : 'skipped'
  const version = found?.version ?? record.offered
  const fetched: Fetched = { status, version, reason: found?.reason, data: tried.data }

  const deliveries = deliveriesAfter(record, outputs, report, at.plan)
  const next: ItemRecord = amend(record, {
    fetched,
    deliveries: hasDocument ? deliveries : markObsolete(deliveries),
    delivered: hasDocument || record.delivered,
    adopted: hasDocument ? undefined : record.adopted,
    dated: datedAfter(record, report, at.now),
  })
  const news = !record.delivered ? 'added' : wrote ? 'updated' : 'unchanged'
  const tally = ({ ok: news, skipped: 'skipped', container: undefined } as const)[status]
  const ending: Ending = { status, code: found?.code, reason: found?.reason, data: tried.data }
  const doom = found?.exposed ? doomExposed(next) : doomObsolete(next)
  return end(amend(next, { doom }), ending, tally, at)
}

/** A transformation or a write failed. A copy whose permissions are now wrong must not stay. */
function afterPartialDelivery(record: ItemRecord, report: Report, at: Circumstances): ItemRecord {
  const written = Object.entries(report.outputs ?? {}).filter(([, parts]) => hasParts(parts))
  const deliveries = markObsolete(
    deliveriesAfter(record, Object.fromEntries(written), report, at.plan),
    // A document that is now open to all is no reason to delete a copy that is not.
    ({ acl }) => report.acl !== undefined && acl !== report.acl,
  )
  return amend(record, {
    fetched: undefined,
    deliveries,
    doom: doomExposed({ deliveries }),
  })
}

function settleFailure(
  record: ItemRecord,
  { found }: Report,
  failure: Failure,
  tried: Try,
  at: Circumstances,
): ItemRecord {
  const tries = (record.tries ?? 0) + 1
  const due = nextTry(failure, tries, at.plan.retry, at.now)
  const ending: Ending = {
    status: 'failed',
    reason: failure.reason,
    code: found?.code ?? failure.code,
    blind: !found || undefined,
    data: tried.data,
  }
  const failed: ItemRecord = amend(record, { doom: doomAfterError(record) })
  if (due !== undefined) {
    const outcome = outcomeOf(ending, at)
    return amend(failed, { tries, outcome, draft: undefined, place: { turn: NEW_TURN, due } })
  }
  const ended = amend(end(failed, ending, 'failed', at), { tries })
  return found ? ended : followLinks(ended, at)
}

/** `unchanged` is believed only while the outputs hold the last fetch. */
function settleClaimOfNoChange(record: ItemRecord, report: Report, tried: Try, at: Circumstances) {
  const code = report.found?.code
  const asHandedOut = amend(record, { dataHash: tried.data })
  if (isCurrent(asHandedOut, at.plan)) return settleUnchanged(record, at, { code })

  const reason = 'the repository answered "unchanged" for an item that was given no version'
  if (holdsParts(record)) {
    return settleFailure(record, { turn: report.turn }, { reason, verdict: 'fail' }, tried, at)
  }
  return followLinks(
    end(record, { status: 'skipped', reason, code, data: tried.data }, 'skipped', at),
    at,
  )
}

/** As after an error, the item keeps its copy and its links. */
function settleWithheld(record: ItemRecord, { found }: Report, tried: Try, at: Circumstances) {
  const ending: Ending = {
    status: 'failed',
    reason: WITHHELD,
    code: found?.code,
    blind: true,
    withheld: true,
    data: tried.data,
  }
  const kept = end(amend(record, { doom: doomAfterError(record) }), ending, undefined, at)
  // A suspect may yet be released, and then have other links.
  return record.withheld?.state === 'suspect' ? kept : followLinks(kept, at)
}

function applyReport(record: ItemRecord, report: Report, tried: Try, at: Circumstances) {
  if (report.withheld) return settleWithheld(record, report, tried, at)
  const { found, failure } = report
  if (!found) return settleFailure(record, report, failure as Failure, tried, at)
  if (found.status === 'unchanged') return settleClaimOfNoChange(record, report, tried, at)
  if (found.status === 'gone') return settleGone(record, at, found)

  const linked = amend(replaceLinks(record, tried.links, at.run.number), { answered: true })
  if (!failure) return settleFetched(linked, report, tried, at)
  return settleFailure(afterPartialDelivery(linked, report, at), report, failure, tried, at)
}

/** What a runner's report does to a record. */
export function settle(
  record: ItemRecord,
  report: Report,
  tried: Try,
  at: Circumstances,
): ItemRecord {
  let next: ItemRecord = applyReport(record, report, tried, at)
  if (record.next === 'gone') return settleGone(next, at)
  if (next.place) return next

  if (at.plan.continuous && next.outcome?.status !== 'gone') {
    const changed = report.wrote === true || !sameLinks(next.links, record.links)
    next = amend(next, { revisit: nextVisit(record, changed, at) })
  }
  if (record.closer) next = followLinks(amend(next, { closer: undefined }), at)
  return record.next === 'again' ? enqueue(next, at) : next
}
