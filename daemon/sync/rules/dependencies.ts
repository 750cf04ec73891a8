import type { Dependency } from 'trawld/sdk'
import { amend } from '../../store/amend.ts'
import { holdsParts } from '../../store/indexes.ts'
import type { ItemRecord, RunState } from '../../store/records.ts'
import type { RuleContext } from '../plan.ts'
import { isUnreached, whyIncomplete } from './deletion.ts'
import { requeue } from './reach.ts'

/** Records by id. An id that the job does not know has none. */
export type Records = Map<string, ItemRecord | undefined>

/** Whether the run will take the item for gone, now that it has reached all that it will. */
function isLeftOut(record: ItemRecord, run: RunState): boolean {
  return whyIncomplete(run) === undefined && isUnreached(record, run)
}

function keepsDocument(record: ItemRecord | undefined): record is ItemRecord {
  return record !== undefined && holdsParts(record) && !record.deletion && !record.lost
}

/** Until the run has reached all that it will, a document from an earlier run counts. */
export function mayHaveDocument(record: ItemRecord | undefined, run: RunState): boolean {
  if (record?.place) return true
  return keepsDocument(record) && !(run.reachedAll && isLeftOut(record, run))
}

/** Whether the item has to be redone, since one that it depends on is not as it saw it. */
export function hasStaleDependency(record: ItemRecord, others: Records, run: RunState): boolean {
  const { fetched, outcome, lost, redone } = record
  if (lost || redone === run.number || isLeftOut(record, run)) return false
  if (outcome?.run === run.number && outcome.status === 'failed') return false
  const isJustFetched = fetched?.run === run.number

  const isStale = ({ id, version }: Dependency) => {
    const other = others.get(id)
    if (!keepsDocument(other) || isLeftOut(other, run)) return version !== undefined
    if (version === undefined) return true
    // Some pages have a new version at every request. A real edit is caught by the next run.
    return !isJustFetched && version !== other.fetched?.version
  }
  return fetched?.dependsOn?.some(isStale) ?? false
}

export function redo(record: ItemRecord, ctx: RuleContext): ItemRecord {
  const fetched = record.fetched && { ...record.fetched, version: undefined }
  return requeue(amend(record, { fetched, redone: ctx.run.number }), ctx)
}

/** Whether deleting the item's copy loses nothing, since the outputs hold what it duplicates. */
export function isSpareCopy({ deletion, fetched }: ItemRecord, others: Records): boolean {
  if (!deletion || deletion.whole) return false
  const original = fetched?.dependsOn?.find(({ duplicate }) => duplicate)
  const other = original && others.get(original.id)
  return keepsDocument(other) && other.outcome?.status !== 'failed'
}
