import { type SearchHit, z } from 'trawld/sdk'
import { requireDefined } from '../jobs/editing.ts'
import { search } from '../jobs/search.ts'
import { jobOperations } from './job-operations.ts'
import { dispatch, operation } from './operation.ts'

export interface Found {
  items: SearchHit[]
  /** In a cluster, the jobs whose index is with a daemon that is away. */
  unsearched?: string[]
}

/** Splitting at commas could grant a name that the reader lacks. `cn=a,dc=b` and `Doe, J` are names. */
const readerName = z
  .string()
  .refine(
    (name) => name.includes('=') || !/,(?! )/.test(name),
    'give each name on its own, by repeating the option, and not with commas',
  )

export const searchOperation = operation({
  method: 'GET',
  path: '/search',
  summary: 'Searches the built-in index. Answers `{ items, unsearched? }`, best first.',
  input: z.object({
    q: z.string().max(1000).describe('Words, or "a phrase"'),
    limit: z.int().min(1).max(1000).default(10),
    offset: z.int().min(0).max(100_000).default(0),
    job: z.string().optional().describe("Only this job's documents"),
    exceptJobs: z.array(z.string()).optional().describe("Leaves out these jobs' documents"),
    reader: z.array(readerName).optional().describe('Only what a reader with these names may see'),
  }),
  async run(daemon, { q, ...query }, caller): Promise<Found> {
    if (!caller.router) {
      const items = await search({ text: q, ...query }, daemon)
      // A deleted job may have left its documents, and in a cluster the job may be another daemon's.
      if (items.length === 0 && query.job !== undefined && !daemon.definitions.config.store) {
        requireDefined(daemon.definitions, 'jobs', query.job)
      }
      return { items }
    }

    const end = query.offset + query.limit
    const request = { route: 'GET /search', input: { q, ...query, offset: 0, limit: end } }
    const { answers, unreached } = await caller.router.askKeepers<Found>(request, caller)
    const hits = answers.flatMap(({ result, holds }) =>
      result.items.filter(({ job }) => holds(job)),
    )
    const unsearched = unreached.filter((job) => job === (query.job ?? job))
    if (hits.length === 0 && unsearched.length === 0 && query.job !== undefined) {
      // This throws if no daemon has the job.
      await dispatch(
        jobOperations.getJob,
        daemon,
        jobOperations.getJob.input.parse({ name: query.job }),
        caller,
      )
    }
    return {
      items: hits.sort((a, b) => b.score - a.score).slice(query.offset, end),
      unsearched: unsearched.length > 0 ? unsearched : undefined,
    }
  },
})
