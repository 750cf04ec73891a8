import { z } from 'trawld/sdk'
import type { Daemon } from '../daemon.ts'
import { requireDefined } from '../definitions/editing.ts'
import { messageOf, TrawldError } from '../errors.ts'
import { searchModes } from '../lists.ts'
import {
  documentShape,
  type IndexedDocument,
  readDocument,
} from '../plugin-calls/search/document.ts'
import { parseFilter } from '../plugin-calls/search/filter.ts'
import { type Found, foundShape, mergeFound } from '../plugin-calls/search/found.ts'
import type { SearchRequest } from '../plugin-calls/search/questions.ts'
import { search, whyUnsearchable } from '../plugin-calls/search/search.ts'
import { type Access, requireJob, requireScope } from './access.ts'
import { jobOperations } from './job-operations.ts'
import { type Caller, dispatch, named, operation } from './operation.ts'

const MAX_READER_NAMES = 10_000

/** Splitting at commas could grant a name that the reader lacks. `cn=a,dc=b` and `Doe, J` are names. */
const readerName = z
  .string()
  .refine(
    (name) => name.includes('=') || !/,(?! )/.test(name),
    'give each name on its own, by repeating the option, and not with commas',
  )

const whoAndWhere = {
  user: z
    .string()
    .min(1)
    .max(1000)
    .optional()
    .describe("Only what this user may see, as each job's authority has it"),
  reader: z
    .array(readerName)
    .max(MAX_READER_NAMES)
    .optional()
    .describe('Only what a reader with these names may see'),
  all: z.boolean().default(false).describe('Restricted documents too. It needs the scope `admin`'),
  output: z
    .string()
    .optional()
    .describe(
      "An output's plugin or connection. By default the built-in index, or else a job's first that can answer",
    ),
}

const searchInput = z.object({
  q: z.string().max(1000).describe('A question, some words, or "a phrase"'),
  limit: z.int().min(1).max(1000).default(10),
  offset: z.int().min(0).max(100_000).default(0),
  job: z.array(z.string()).optional().describe("Only these jobs' documents"),
  exceptJobs: z.array(z.string()).optional().describe("Leaves out these jobs' documents"),
  filter: z
    .array(z.string().max(1000))
    .max(100)
    .optional()
    .describe('Conditions such as `author=Ada`, `type=pdf` and `modified>=2026-03`'),
  mode: z.enum(searchModes).optional().describe('By default `hybrid` if a job has an `embed` step'),
  perDocument: z.int().min(1).max(1000).default(1).describe('The most hits from one document'),
  duplicates: z.boolean().default(false).describe("Keeps hits whose text equals a better one's"),
  rerank: z
    .boolean()
    .default(false)
    .describe("Reorders the first hits with the `embed` step's reranker"),
  ...whoAndWhere,
})

type SearchInput = z.output<typeof searchInput>

function readerOf(
  { all, reader, user }: Pick<SearchInput, 'all' | 'reader' | 'user'>,
  access: Access,
) {
  if (all) requireScope(access, 'admin', 'all=true')
  if ([all, reader, user].filter(Boolean).length > 1) {
    throw new TrawldError('bad_request', 'give only one of "all", "reader" and "user"')
  }
  return all || reader?.length ? { reader } : { reader: [], openOnly: true }
}

async function runSearch(daemon: Daemon, input: SearchInput, caller: Caller): Promise<Found> {
  const { access, router } = caller
  const { q: text, job: named = [], filter = [], all: _, ...rest } = input
  const reader = readerOf(input, access)
  for (const job of named) requireJob(access, job)
  const jobs = named.length > 0 ? [...new Set(named)] : access.jobs
  const request = { ...rest, ...reader, text, jobs, filter: parseFilter(filter) }
  if (router) return searchCluster(daemon, { ...input, job: jobs }, request, { ...caller, router })
  // Another daemon has passed it on.
  if (daemon.definitions.config.store) return search(request, 'local', daemon)

  const found = await search(request, 'all', daemon)
  if (found.total > 0) return found
  // Asked only now, since a deleted job may have left its documents.
  for (const job of named) requireDefined(daemon.definitions, 'jobs', job)
  const why = whyUnsearchable(request, daemon)
  return why ? { ...found, warnings: [...(found.warnings ?? []), why] } : found
}

async function searchCluster(
  daemon: Daemon,
  input: SearchInput,
  request: SearchRequest,
  caller: Caller & Required<Pick<Caller, 'router'>>,
): Promise<Found> {
  const fromStart = { offset: 0, limit: input.offset + input.limit }
  const forwarded = (elsewhere: string[]) => ({
    route: 'GET /search',
    input: { ...input, ...fromStart, exceptJobs: [...(input.exceptJobs ?? []), ...elsewhere] },
  })
  const [{ answers, errors, unreached }, shared] = await Promise.all([
    caller.router.askIndexOwners<Found>(forwarded, caller),
    search({ ...request, ...fromStart }, 'shared', daemon).catch((error: unknown) => ({ error })),
  ])
  if ('error' in shared) errors.push(shared.error)
  else answers.push(shared)
  if (errors.length > 0 && !answers.some(({ total }) => total > 0)) throw errors[0]
  const warnings = errors.map((error) => `Not everything was searched: ${messageOf(error)}`)
  // One that found nothing has no say in the mode.
  const all = answers.map((one) => (one.total > 0 ? one : { ...one, mode: undefined }))
  const unsearched = unreached.filter((job) => input.job?.includes(job) ?? true)
  const found = mergeFound([...all, { unsearched, warnings }], input)
  const isEmpty = found.total === 0 && !found.unsearched && !caller.access.jobs
  for (const name of isEmpty ? (input.job ?? []) : []) {
    // This throws if no daemon has the job.
    await dispatch(jobOperations.getJob, daemon, { name, wait: 0 }, caller)
  }
  return found
}

const searching = {
  path: '/search',
  scope: 'search',
  filtersJobs: true,
  input: searchInput,
  output: foundShape,
  run: runSearch,
} as const

export const searchOperations = {
  search: operation({
    ...searching,
    method: 'GET',
    summary: 'Finds the passages that answer a query.',
  }),
  postSearch: operation({
    ...searching,
    method: 'POST',
    readOnly: true,
    summary: 'The same, for a request that is too long for an address.',
  }),
  getDocument: operation({
    method: 'GET',
    path: '/jobs/{name}/document',
    scope: 'search',
    summary: "A document's text and parts, as they are indexed.",
    input: named.extend({ id: z.string(), ...whoAndWhere }),
    output: documentShape,
    // `all` is checked here, since the job's leader does not know the token.
    anywhere: true,
    run(daemon, input, caller): Promise<IndexedDocument> {
      const { name: job, id, output, user } = input
      const reader = readerOf(input, caller.access)
      if (!caller.router) return readDocument({ job, id, output, user, ...reader }, daemon)
      const request = { route: 'GET /jobs/{name}/document', input, job }
      return caller.router.askLeader(request, caller) as Promise<IndexedDocument>
    },
  }),
}
