import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { type RunSummary, z } from 'trawld/sdk'
import type { Needs } from '../context.ts'
import type { Definitions } from '../definitions/definitions.ts'
import { definitionHash } from '../definitions/fingerprint.ts'
import { resolveJob } from '../definitions/resolve-job.ts'
import { Run, type RunDeps, STOP_MS } from '../run/run.ts'
import { beginRun, endRun } from '../run/summary.ts'
import { shape, type TypeOf } from '../shapes.ts'
import { loadJob, slicesOf } from '../store/copy-job.ts'
import { HELD_INDEXES } from '../store/indexes.ts'
import { JobWriter } from '../store/job-writer.ts'
import { openLevelStore } from '../store/level/open.ts'
import { recordPages, type Store } from '../store/store.ts'
import { approveHeld } from '../sync/bulk.ts'
import type { RunOptions } from './run-to-end.ts'

export const wouldChangeShape = shape('WouldChange', 'What a run would do to one document', () =>
  z.object({
    job: z.string(),
    change: z.enum(['added', 'updated', 'deleted', 'held']),
    id: z.string(),
  }),
)
export type WouldChange = TypeOf<typeof wouldChangeShape>

export interface DryRunOptions extends RunOptions {
  /** These may hold a job that has not been stored. */
  definitions: Definitions
  changed(change: WouldChange): void
  signal: AbortSignal
}

/** A real run under the real rules, on a throwaway copy of the job's records, with no output opened. */
export async function dryRun(
  job: string,
  deps: RunDeps & Needs<'store' | 'catalog'>,
  options: DryRunOptions,
): Promise<RunSummary> {
  const { definitions, mode, signal } = options
  const { clock } = deps
  const { resolved } = resolveJob(job, definitions, deps.catalog)
  const folder = await mkdtemp(join(tmpdir(), 'trawld-dry-run-'))
  let store: Store | undefined
  try {
    store = (await openLevelStore(folder)) as Store
    const writer = await JobWriter.open(store, clock, job)
    await deps.store.snapshot(async (reader) =>
      loadJob(writer, await reader.job(job).state(), slicesOf(reader.job(job)), 'live'),
    )
    if (options.approveDeletions) await approveHeld(writer)
    await writer.commit(({ state }) =>
      beginRun(state, { mode }, definitionHash(resolved), clock.now()),
    )

    signal.throwIfAborted()
    const run = new Run(writer, resolved, deps, {
      jobContext: definitions.jobContextFor(job),
      changed: (change, id) => options.changed({ job, change, id }),
    })
    signal.addEventListener('abort', () => run.halt(STOP_MS))
    const ending = await run.execute()
    signal.throwIfAborted()
    for await (const records of recordPages(writer.reader, ...HELD_INDEXES)) {
      for (const { id } of records) options.changed({ job, change: 'held', id })
    }
    const end =
      ending.type === 'failed'
        ? ({ result: 'failed', error: ending.reason } as const)
        : ({ result: 'finished' } as const)
    return await writer.commit(({ state, run }) => endRun(job, state, run, end, clock.now()))
  } finally {
    await store?.close()
    await rm(folder, { recursive: true, force: true })
  }
}
