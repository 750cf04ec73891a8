import { amend } from '../../store/amend.ts'
import { countOf, holdsParts } from '../../store/indexes.ts'
import type { Deletion, ItemRecord, JobState, RunState } from '../../store/records.ts'
import { hasObsolete } from './delivery.ts'

export const NEW_SEED_FAILED = 'a new seed failed'

/** Why a run's silence about an item proves nothing, or nothing if the run is complete. */
export function whyIncomplete(run: RunState): string | undefined {
  if (run.kind === 'refresh') return 'it was a refresh'
  if (run.kind !== 'crawl') return 'it did not seed'
  if (run.mode === 'minimal') return 'it was a minimal run'
  if (run.stopped) return 'the repository stopped it'
  if (run.purged) return 'waiting items were purged'
  if (run.newSeedFailed) return NEW_SEED_FAILED
  if (run.partialListing) return 'the source cannot list its past'
  if (run.givenCursor && !run.listedAll) return 'it listed only the changes since its cursor'
  return undefined
}

export function isUnreached({ run, pinned }: ItemRecord, { number }: { number: number }): boolean {
  return run !== number && !pinned
}

/** The counts tell, which spares most runs a scan. */
export function hasUnreached(state: JobState, { totals: { seen = 0, beyond = 0 } }: RunState) {
  return seen - beyond < countOf(state, 'items')
}

/** An item that is again found gone stays held or approved, unless more of it is now to go. */
function proved(before: Deletion | undefined, whole: boolean): Deletion {
  if (!before || before.exposed || (whole && !before.whole)) return { state: 'pending', whole }
  return { state: before.state, whole, reproved: before.state === 'held' || undefined }
}

/** The item has no document any more, in any output. */
export function wholeDeletion(record: ItemRecord): Deletion | undefined {
  if (record.deletion?.exposed) return { ...record.deletion, whole: true }
  return holdsParts(record) ? proved(record.deletion, true) : undefined
}

/** The item was seen, so only the copies that its last fetch dropped are still to go. */
export function obsoleteDeletion({ deletion, deliveries }: ItemRecord): Deletion | undefined {
  return hasObsolete(deliveries) ? proved(deletion, false) : undefined
}

/** The obsolete copies show what they must not, so the guard may not hold them. */
export function exposedDeletion({
  deliveries,
}: Pick<ItemRecord, 'deliveries'>): Deletion | undefined {
  return hasObsolete(deliveries) ? { state: 'approved', exposed: true } : undefined
}

/** An error cancels a deletion that was owed, unless the copy is exposed. */
export function deletionAfterError({ deletion }: ItemRecord): Deletion | undefined {
  return deletion?.exposed ? deletion : undefined
}

/**
 * A complete run did not reach the item. If something failed in that run, an earlier hold gains no
 * new proof: the way to a document that has come back may lead through the failure. So may the way
 * to one that is known only from an output's listing, which is therefore held.
 */
export function markUnreached(record: ItemRecord, runWasClean: boolean): ItemRecord {
  const settled = record.deletion?.whole && !(runWasClean && record.deletion.state === 'held')
  if (record.lost && (settled || !holdsParts(record))) return record
  const isUnproved = record.adopted && !runWasClean && holdsParts(record)
  const fresh: Deletion | undefined = isUnproved
    ? { state: 'held', whole: true }
    : wholeDeletion(record)
  return amend(record, { lost: true, deletion: settled ? record.deletion : fresh })
}
