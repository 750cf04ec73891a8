import { amend } from '../../store/amend.ts'
import type { ItemRecord } from '../../store/records.ts'
import type { RuleContext } from '../plan.ts'
import type { ItemResult } from '../results.ts'
import { obsoleteDeletion } from './deletion.ts'
import { markObsolete } from './delivery.ts'

export const EXPIRED = 'older than the job\'s "expire"'

/** The interval halves when the item has changed, and grows by half when it has not. */
export function nextVisit(
  { revisit }: ItemRecord,
  changed: boolean,
  { plan: { continuous }, now }: RuleContext,
): ItemRecord['revisit'] {
  if (!continuous) return undefined
  const wanted = revisit ? revisit.interval * (changed ? 0.5 : 1.5) : continuous.recrawl
  const interval = Math.round(Math.min(Math.max(wanted, continuous.recrawl), continuous.maxRecrawl))
  return { due: now + interval, interval }
}

/** A visit further off than its own interval was planned while the clock was wrong, and is due now. */
export function dueTime(
  { due, interval }: NonNullable<ItemRecord['revisit']>,
  now: number,
): number {
  return due - now > interval ? now : due
}

/** Whether a continuous job, or a refresh that was not told of it, may take the item as unchanged without looking. */
export function isNotDue(
  { revisit, outcome }: ItemRecord,
  { plan, run, now }: RuleContext,
): boolean {
  // A cursor moves past each change, so an item that has one must be looked at now.
  const listsChanges = run.givenCursor || run.wanted || plan.reportsDeletions
  const isDue = !plan.continuous || listsChanges || !revisit || dueTime(revisit, now) <= now
  if (isDue && run.kind !== 'refresh') return false
  return outcome !== undefined && outcome.status !== 'failed' && outcome.status !== 'gone'
}

/** A document's age runs from the source's date, or else from when its content last changed. */
export function datedAfter(
  record: ItemRecord,
  { dated }: ItemResult,
  now: number,
): ItemRecord['dated'] {
  if (!dated) return record.dated
  const sameSince = record.dated?.hash === dated.hash ? record.dated.time : now
  return { hash: dated.hash, time: dated.time ?? sameSince }
}

export function hasExpired({ dated }: ItemRecord, { plan, now }: RuleContext): boolean {
  const expire = plan.continuous?.expire
  return dated !== undefined && expire !== undefined && dated.time + expire <= now
}

/** Treats a document that has grown too old as if its last fetch had skipped it. */
export function expire(record: ItemRecord, ruleContext: RuleContext): ItemRecord {
  if (!record.delivered || record.deletion?.whole || !hasExpired(record, ruleContext)) return record
  const expired: ItemRecord = amend(record, {
    deliveries: markObsolete(record.deliveries ?? {}),
    fetched: record.fetched && { ...record.fetched, status: 'skipped', reason: EXPIRED },
  })
  return amend(expired, { deletion: obsoleteDeletion(expired) })
}
