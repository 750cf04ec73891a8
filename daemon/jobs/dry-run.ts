import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { RunSummary } from 'trawld/sdk'
import type { Home } from '../context.ts'
import type { Definitions } from '../definitions/definitions.ts'
import { definitionHash } from '../definitions/resolve-job.ts'
import { Execution, executionOptions, STOP_MS } from '../run/run.ts'
import { beginRun, endRun } from '../run/summary.ts'
import { loadJob, slicesOf } from '../store/copy-job.ts'
import { HELD_INDEXES } from '../store/indexes.ts'
import { Ledger } from '../store/job-writer.ts'
import { openLevelStore } from '../store/level/open.ts'
import { recordPages, type Store } from '../store/store.ts'
import { approveHeld } from '../sync/bulk.ts'
import { resolveJob, withAttachments } from './cookbook.ts'
import type { RunOptions } from './run-to-end.ts'

export interface WouldChange {
  job: string
  change: 'added' | 'updated' | 'deleted' | 'held'
  id: string
}

export interface DryRunOptions extends RunOptions {
  /** These may hold a job that has not been stored. */
  definitions: Definitions
  changed(change: WouldChange): void
  signal: AbortSignal
}

/** A real run under the real rules, on a throwaway copy of the job's records, with no output opened. */
export async function dryRun(job: string, home: Home, options: DryRunOptions): Promise<RunSummary> {
  const { definitions, mode, signal } = options
  const { clock } = home
  const recipe = await withAttachments(
    resolveJob(job, definitions, home.catalog).recipe,
    definitions.config.baseDir,
  )
  const folder = await mkdtemp(join(tmpdir(), 'trawld-dry-run-'))
  const store = (await openLevelStore(folder)) as Store
  try {
    const ledger = await Ledger.open(store, clock, job)
    await home.store.snapshot(async (reader) =>
      loadJob(ledger, await reader.job(job).state(), slicesOf(reader.job(job)), 'live'),
    )
    if (options.approveDeletions) await approveHeld(ledger)
    await ledger.commit(({ state }) =>
      beginRun(state, { mode }, definitionHash(recipe), clock.now()),
    )

    signal.throwIfAborted()
    const execution = new Execution(recipe, {
      ...executionOptions(ledger, recipe, home),
      surroundings: definitions.surroundingsFor(job),
      lenders: () => [],
      dry: true,
      changed: (change, id) => options.changed({ job, change, id }),
    })
    signal.addEventListener('abort', () => execution.halt(STOP_MS))
    const ending = await execution.run()
    signal.throwIfAborted()
    for await (const records of recordPages(ledger.reader, ...HELD_INDEXES)) {
      for (const { id } of records) options.changed({ job, change: 'held', id })
    }
    const end =
      ending.type === 'failed'
        ? ({ result: 'failed', error: ending.reason } as const)
        : ({ result: 'finished' } as const)
    return await ledger.commit(({ state, run }) => endRun(job, state, run, end, clock.now()))
  } finally {
    await store.close()
    await rm(folder, { recursive: true, force: true })
  }
}
