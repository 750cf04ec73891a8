import { outputIds, type ResolvedJob, twinMarks } from '../definitions/resolve-job.ts'
import type { RunnerApi, ToRunner } from '../runner/protocol.ts'
import type { JobState, RunState } from '../store/records.ts'
import type { PlannedOutput } from '../sync/plan.ts'
import type { Listed } from '../sync/results.ts'

// What a run learns of its outputs before it writes to them.

export type Inspection = Awaited<ReturnType<RunnerApi['inspectOutputs']>>

/** The identities of the outputs that can list their records, and may be asked to. */
export function listingOutputs(resolved: ResolvedJob, found: Inspection): string[] {
  return outputIds(resolved).filter((id, at) => found[id]?.lists && resolved.outputs[at]?.reconcile)
}

/**
 * Raises the epoch of each output that must be filled again: its generation has changed, or the
 * records came from a backup and it cannot be asked what it holds. Tells whether any had been filled.
 */
export function noteOutputs(state: JobState, resolved: ResolvedJob, found: Inspection): boolean {
  const marks = twinMarks(resolved)
  const listing = listingOutputs(resolved, found)
  const { restores } = state
  let anyReplaced = false
  // A dry run opens no output, and so finds none.
  for (const id of Object.keys(found)) {
    const before = state.outputs[id] ?? { epoch: 0 }
    const generation = found[id]?.generation ?? marks[id] ?? before.generation
    const isReplaced = generation !== before.generation
    const isUnknown = before.restores !== restores && !listing.includes(id)
    const epoch = before.epoch + Number(isReplaced || isUnknown)
    state.outputs[id] = { ...before, epoch, generation, restores }
    anyReplaced ||= isUnknown || (isReplaced && before.generation !== undefined)
  }
  return anyReplaced
}

export function needsListing({ id, epoch }: PlannedOutput, state: JobState, run: RunState) {
  return run.mode === 'full' || state.outputs[id]?.reconciled !== epoch
}

export async function* listingOf(rpc: ToRunner, output: string): AsyncGenerator<Listed[]> {
  for (let first = true; ; first = false) {
    const page = await rpc.call('list', { output, first })
    if (page.length === 0) return
    yield page
  }
}
