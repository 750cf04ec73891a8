import type { JobSettings } from '../config/job-schema.ts'
import type { Needs } from '../context.ts'
import { countOf, HELD_INDEXES } from '../store/indexes.ts'
import type { JobWriter } from '../store/job-writer.ts'
import type { RunState } from '../store/records.ts'
import { whyIncomplete } from '../sync/rules/deletion.ts'
import { isTooMany } from '../sync/rules/guard.ts'

async function whyOldJobStays(
  writer: JobWriter,
  old: string,
  settings: JobSettings,
  deps: Needs<'definitions' | 'store'>,
) {
  const { state } = writer
  const run = state.run as RunState
  const { origin, value } = deps.definitions.jobs.get(old) ?? {}
  if (origin === 'file') return 'it is still in the file'
  if (value?.renamedFrom === writer.job) return 'each of the two is renamed from the other'
  const incomplete = whyIncomplete(run)
  if (incomplete) return `this run was not complete (${incomplete})`
  if (run.totals.failed || countOf(state, ...HELD_INDEXES) > 0) return 'this run was partial'

  const documents = countOf(await deps.store.job(old).state(), 'documents')
  const deletions = documents - countOf(state, 'documents')
  const isTooFew = isTooMany({ deletions, documents, added: 0 }, settings)
  return isTooFew ? `it has ${deletions} more documents than this job` : undefined
}

/** After a run that got through: has the job that this one was renamed from deleted, if that is safe. */
export async function replaceOldJob(
  writer: JobWriter,
  settings: JobSettings,
  deps: Needs<'definitions' | 'store' | 'log' | 'wake'>,
) {
  const { renamedFrom: old } = settings
  const { job, state } = writer
  if (old === undefined || state.replaced === old || state.run?.kind !== 'crawl') return
  const exists = deps.definitions.knows(old)
  const why = exists && (await whyOldJobStays(writer, old, settings, deps))
  if (why) return deps.log.warn({ job }, `The job ${old} is not deleted yet, since ${why}`)

  // Noted once, so that a later job of the old name is safe. The row reaches whoever leads that job.
  await writer.commit(({ state, rows }) => {
    state.replaced = old
    if (exists) rows.push({ table: 'replaced', key: old, value: job })
  })
  if (exists) await deps.wake(old)
}

export async function isReplaced(
  job: string,
  { definitions, store }: Needs<'definitions' | 'store'>,
): Promise<boolean> {
  const mayBe = definitions.renamed.has(job) && definitions.jobs.get(job)?.origin !== 'file'
  return mayBe && (await store.get('replaced', job)) !== undefined
}
