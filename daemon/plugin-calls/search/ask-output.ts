import type { SearchHit, SearchMode, SearchQuery } from 'trawld/sdk'
import { stepName } from '../../definitions/resolve-step.ts'
import { TrawldError } from '../../errors.ts'
import { callOptions, reasonOf, SEARCH_MS } from './calls.ts'
import type { Found } from './found.ts'
import { embedQuery } from './query-vectors.ts'
import type { SearchDeps, Target } from './targets.ts'

/** Asks in a runner, so that a slow query cannot stall the daemon. Nothing, if it has no `search`. */
async function invoke({ output, job }: Target, query: SearchQuery, deps: SearchDeps) {
  const { jobs, exceptJobs = [], filter = [], mode = 'keyword' } = query
  const asked = { ...query, job: jobs?.length === 1 ? jobs[0] : undefined }
  const options = callOptions(deps, job, SEARCH_MS)
  const answer = await deps.pluginCalls.invoke(output, 'search', [asked], options)
  if (!answer) return undefined
  const { result = [] } = answer
  if (!Array.isArray(result)) {
    const { hits: items, total, corrections } = result
    return { items, total, corrections, mode }
  }

  if (filter.length > 0) {
    throw new TrawldError('bad_request', `the output ${stepName(output)} cannot filter`)
  }
  // It may not know of `jobs` and `exceptJobs` either.
  const isWanted = ({ job }: SearchHit) =>
    (jobs?.includes(job) ?? true) && !exceptJobs.includes(job)
  const items = result.filter(isWanted)
  return { items, total: query.offset + items.length, mode: 'keyword' as const }
}

/** Searches one output in the mode that is asked for, or else in the best that works now. */
export async function askOutput(
  target: Target,
  query: SearchQuery,
  deps: SearchDeps,
): Promise<Found | undefined> {
  const { members } = target
  const embedded = query.mode === 'keyword' ? [] : members
  const { vectors, warnings } = await embedQuery(query.text, embedded, deps)
  const isWhole = warnings.length === 0
  const mode: SearchMode = query.mode === 'semantic' && isWhole ? 'semantic' : 'hybrid'

  const plain = embedded.filter(({ embed }) => !embed).map(({ job }) => job)
  if (query.mode && plain.length > 0) {
    const isLeftOut = mode === 'semantic' && vectors.length > 0
    const what = isLeftOut ? 'Nothing was searched' : 'Only keywords were searched'
    warnings.push(`${what} in ${plain.join(', ')}: there is no embed step`)
  }

  if (vectors.length > 0) {
    try {
      const found = await invoke(target, { ...query, mode, vectors }, deps)
      return found && { ...found, warnings }
    } catch (error) {
      warnings.push(
        `Only keywords were searched in ${stepName(target.output)}: ${reasonOf(error, deps)}`,
      )
    }
  }
  const found = await invoke(target, { ...query, mode: 'keyword' }, deps)
  return found && { ...found, warnings }
}
