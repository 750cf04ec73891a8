import { randomUUID } from 'node:crypto'
import { type RunSummary, z } from 'trawld/sdk'
import { modeSchema, type RunMode } from '../config/job-schema.ts'
import { count } from '../format.ts'
import { type FieldsOf, isoTime, shape } from '../shapes.ts'
import { countOf, HELD_INDEXES } from '../store/indexes.ts'
import type { JobState, RunKind, RunState } from '../store/records.ts'
import { cursorAfter } from '../sync/rules/cursor.ts'
import { whyIncomplete } from '../sync/rules/deletion.ts'

// What the start and the end of a run do to a job's state, and which result the run gets.

export const runSummaryShape = shape(
  'RunSummary',
  'How a run went. Counts are of documents, except that `failed` counts any item',
  () =>
    z.object({
      job: z.string(),
      runId: z.string(),
      mode: modeSchema,
      result: z
        .enum(['succeeded', 'partial', 'failed', 'aborted'])
        .optional()
        .describe(
          'Absent while it is going. `partial`: something failed or is held, or see `causes`',
        ),
      added: z.int(),
      updated: z.int(),
      unchanged: z.int(),
      deleted: z.int(),
      skipped: z.int(),
      failed: z.int(),
      held: z.int().describe('Deletions and new texts that wait for approval'),
      heldChanges: z.int().optional().describe('The new texts among those held'),
      unlinked: z.int().optional().describe('Documents that are kept though nothing links to them'),
      warnings: z.int().optional().describe('Items that could not be read in full'),
      accepted: z.int().optional().describe('Accepted failures, which are not among the `failed`'),
      bytes: z.number().describe('The size of the bodies, or else the text, that was fetched'),
      startedAt: isoTime(),
      endedAt: isoTime().optional(),
      elapsedMs: z.number(),
      pastHopLimit: z.int().optional().describe('Items left unfetched for lying past `maxHops`'),
      error: z.string().optional().describe('Why it failed or was aborted'),
      causes: z.array(z.string()).optional().describe('What made it partial, beyond the counts'),
      incomplete: z.string().optional().describe('Why documents that it did not reach were kept'),
    } satisfies FieldsOf<RunSummary>),
)

export interface RunRequest {
  kind?: RunKind
  mode?: RunMode
  runId?: string
  closesAt?: number
}

export function beginRun(
  state: JobState,
  request: RunRequest,
  definition: string,
  now: number,
): RunState {
  const { kind = 'crawl', mode = 'normal', runId = randomUUID(), closesAt } = request
  const wanted = (state.runWanted && kind === 'crawl' && mode !== 'minimal') || undefined
  state.paused = undefined
  state.run = {
    number: ++state.runs,
    runId,
    kind,
    mode,
    closesAt,
    definition,
    startedAt: now,
    activeMs: 0,
    phase: kind === 'deletions' ? 'deleting' : 'preparing',
    totals: {},
    listedNothing: true,
    wanted,
    pushed: kind === 'refresh' ? state.pushes?.done : state.pushes?.last,
  }
  if (wanted) state.runWanted = undefined
  return state.run
}

export function summarize(job: string, state: JobState, run: RunState, now: number): RunSummary {
  const { added = 0, updated = 0, unchanged = 0, deleted = 0, skipped = 0, failed = 0 } = run.totals
  return {
    job,
    runId: run.runId,
    result: undefined,
    added,
    updated,
    unchanged,
    deleted,
    skipped,
    failed,
    held: countOf(state, ...HELD_INDEXES),
    heldChanges: countOf(state, 'withheld') || undefined,
    unlinked: countOf(state, 'unlinked'),
    warnings: countOf(state, 'warned') || undefined,
    accepted: run.totals.accepted ?? 0,
    startedAt: new Date(run.startedAt).toISOString(),
    endedAt: undefined,
    elapsedMs: now - run.startedAt,
    mode: run.mode,
    bytes: run.totals.bytes ?? 0,
    pastHopLimit: run.totals.beyond || undefined,
  }
}

export type RunEnd =
  { result: 'finished' } | { result: 'failed' | 'aborted'; error?: string; suspend?: boolean }

/** Ends the run, or suspends it if it failed and may be resumed, and returns its summary. */
export function endRun(
  job: string,
  state: JobState,
  run: RunState,
  end: RunEnd,
  now: number,
): RunSummary {
  const summary = { ...summarize(job, state, run, now), endedAt: new Date(now).toISOString() }
  state.run = undefined
  state.paused = undefined
  if (end.result !== 'finished') {
    if (end.suspend) {
      Object.assign(state, { run: { ...run, activeMs: 0, retrying: true }, paused: 'failure' })
    }
    return { ...summary, result: end.result, error: end.error }
  }

  if (run.kind !== 'deletions') state.handOver = run.stopped || undefined
  if (run.kind === 'crawl') {
    state.cursor = cursorAfter(state, run)
    state.freshAt = now
    state.refreshDeletions = undefined
    if (!run.givenCursor && !whyIncomplete(run)) state.lastListing = run.number
  }
  const { failed, held, heldChanges } = summary
  const causes = [...(heldChanges ? [describeOutage(heldChanges)] : []), ...(run.causes ?? [])]
  return {
    ...summary,
    result: failed > 0 || held > 0 || causes.length > 0 ? 'partial' : 'succeeded',
    causes: causes.length > 0 ? causes : undefined,
    incomplete: run.kind === 'crawl' || run.kind === 'refresh' ? whyIncomplete(run) : undefined,
  }
}

function describeOutage(held: number): string {
  return `Many documents have turned into the same text, as in an outage. ${count(held)} of those changes are held.`
}
