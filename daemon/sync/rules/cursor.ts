import type { Json } from 'trawld/sdk'
import { digest } from '../../digest.ts'
import type { JobState, RunState } from '../../store/records.ts'
import type { Plan } from '../plan.ts'
import { hasUnreached, whyIncomplete } from './deletion.ts'

/** A cursor says "these outputs have everything before here", so it is bound to all of them. */
export function cursorFingerprint({ outputs, maxHops }: Plan): string {
  return digest([outputs.map((output) => digest(output)).sort(), maxHops])
}

/**
 * Voids the cursors that were made under another plan. Even if that plan comes back, work under
 * this one may have settled items that the old cursor had left for a later run.
 */
export function bindCursors(state: JobState, run: RunState, plan: Plan): void {
  const fingerprint = cursorFingerprint(plan)
  if (run.phase === 'preparing') run.fingerprint = fingerprint
  if (run.fingerprint !== fingerprint) delete run.fingerprint
  if (state.cursor?.fingerprint !== fingerprint) delete state.cursor
}

export function cursorFor(
  { cursor }: JobState,
  run: RunState,
  { reportsDeletions }: Plan,
): Json | undefined {
  if (!cursor || cursor.fingerprint !== run.fingerprint) return undefined
  const given = run.mode === 'minimal' || (run.mode === 'normal' && reportsDeletions)
  return given ? cursor.value : undefined
}

/** The job's cursor once a run has got through. */
export function cursorAfter(state: JobState, run: RunState): JobState['cursor'] {
  if (run.cursor === undefined || run.purged || run.stopped) return state.cursor
  // A whole listing tells of deletions only by leaving them out, and a later cursor never would.
  const listedAll = (!run.givenCursor || run.listedAll) && !run.partialListing
  if (listedAll && whyIncomplete(run) && hasUnreached(state, run)) return state.cursor
  return run.fingerprint ? { value: run.cursor, fingerprint: run.fingerprint } : undefined
}
