import { amend } from '../../store/amend.ts'
import { countOf } from '../../store/indexes.ts'
import type { ItemRecord, JobState, RunState } from '../../store/records.ts'
import type { Plan } from '../plan.ts'

// The deletion guard, which holds deletions that are too many to take on trust.

/** A folder that is being removed arrives as many small pushes, so the guard counts this long a time's together. */
const REFRESH_WINDOW_MS = 3_600_000

export function recentDeletions({ refreshDeletions: recent }: JobState, now: number) {
  const holds = recent?.count && Math.abs(now - recent.since) < REFRESH_WINDOW_MS
  return holds ? recent : { count: 0, since: now }
}

/** Whether the guard would stop this many of a run's documents from going, after `earlier` ones have. */
export function exceedsGuard(
  deletions: number,
  state: JobState,
  run: RunState,
  plan: Plan,
  earlier = 0,
): boolean {
  // What an output listed was there before the run, though the job did not know of it.
  const unclaimed = countOf(state, 'adopted')
  const claimed = Math.max((run.totals.adopted ?? 0) - unclaimed, 0)
  const documents = countOf(state, 'documents') + unclaimed
  const added = Math.max((run.totals.added ?? 0) - claimed, 0)
  return isTooMany({ deletions: deletions + earlier, documents: documents + earlier, added }, plan)
}

/** The guard. `deletions` counts this run's together with those still held. */
export function isTooMany(
  { deletions, documents, added }: Record<'deletions' | 'documents' | 'added', number>,
  { deletionGuard }: Pick<Plan, 'deletionGuard'>,
): boolean {
  if (!deletionGuard) return false
  const many = deletions > deletionGuard.count && deletions > deletionGuard.fraction * documents
  // Also when all old documents go and fewer new ones come, as when an unmounted share shows one file.
  const all = deletions >= documents - added && added < deletions
  return many || (deletions >= 2 && all)
}

export function judge(record: ItemRecord, tooMany: boolean): ItemRecord {
  const { deletion } = record
  if (!deletion || deletion.state === 'approved') return record
  if (deletion.state === 'held' && !deletion.reproved) return record
  const { whole, orphaned } = deletion
  return amend(record, { deletion: { whole, orphaned, state: tooMany ? 'held' : 'approved' } })
}

export function approve(record: ItemRecord): ItemRecord {
  if (record.deletion?.state !== 'held') return record
  return amend(record, { deletion: { whole: record.deletion.whole, state: 'approved' } })
}
