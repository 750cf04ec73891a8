import type { Needs } from '../context.ts'
import {
  type ResolvedJob,
  refreshJob,
  resolveJob,
  resolveSteps,
} from '../definitions/resolve-job.ts'
import { attempt, type TrawldError } from '../errors.ts'
import type { JobWriter } from '../store/job-writer.ts'

/** A job's definition as it is now, and as its unfinished run has it. */
export interface Versions {
  latest?: ResolvedJob
  ofRun?: ResolvedJob
  /** Why the job cannot run. */
  problem?: TrawldError
}

/** Resolves both again, after a change to the definitions or the plugins. */
export function resolveVersions(
  { job, state: { deleting } }: JobWriter,
  ofRun: ResolvedJob | undefined,
  { definitions, catalog, coordinator }: Needs<'definitions' | 'catalog' | 'coordinator'>,
): Versions {
  if (definitions.retired.has(job) && !deleting) return {}
  const context = definitions.resolveContextFor(job, catalog)
  const latest = attempt(() =>
    deleting
      ? resolveSteps(definitions.settingsOf(job), context, true)
      : resolveJob(job, definitions, catalog).resolved,
  )
  const refreshed = ofRun && attempt(() => refreshJob(ofRun, latest.value, context))
  // A run is not held up by a mistake in a definition that it does not use.
  const problem = (refreshed ?? latest).error ?? coordinator.obstacle(job)
  return { latest: latest.value, ofRun: refreshed?.value ?? ofRun, problem }
}
