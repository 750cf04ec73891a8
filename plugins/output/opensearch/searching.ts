import { PermanentError } from 'trawld/sdk'
import { acceptedJson, type NodePool } from 'trawld/sdk/http'
import type { Found, LuceneIndex } from 'trawld/sdk/lucene'
import { type Clause, clauses, exactField, olderClauses } from './clauses.ts'
import { hasSearchFields } from './mapping.ts'
import { permissionsOf } from './permissions.ts'
import { type Hit, scroll } from './scroll.ts'
import type { IndexState, SearchIndex } from './search-index.ts'
import { READ_FIELDS, recordOf } from './source.ts'
import { vectorSearch } from './vector-search.ts'

interface Answer {
  hits: { hits: Hit[] }
  aggregations?: Record<string, { value?: number; doc_count?: number; ids?: { value: number } }>
}

const DOCUMENT = 'trawld.document'
const NEEDED_SOURCE = ['job', 'id', 'acl.allow', 'acl.deny', 'acl.restricted']
/** Replicas would order equal scores differently, and pages would then overlap. */
const ORDER = ['_score', { [DOCUMENT]: { unmapped_type: 'long' } }]

/** Whether one of the patterns of a `_source` setting names the path, or an object that holds it. */
function covers(patterns: string[], path: string): boolean {
  return patterns.some((pattern) => {
    const source = pattern.replace(/[^\w*]/g, '\\$&').replaceAll('*', '.*')
    return new RegExp(`^${source}($|\\.)`).test(path)
  })
}

/** A record that came back without its `acl` would pass for an open one. */
function requireSource({ source = {} }: IndexState): void {
  const { enabled = true, includes = ['*'], excludes = [] } = source
  const isKept = (path: string) => covers(includes, path) && !covers(excludes, path)
  if (enabled && NEEDED_SOURCE.every(isKept)) return
  throw new PermanentError('an index can be searched only if `_source` keeps `job`, `id` and `acl`')
}

function foundIn({ hits }: Answer): Found[] {
  return hits.hits.flatMap(({ _id, _score, _source }) => {
    const record = recordOf(_id, _source)
    return record ? { record, score: _score, document: _source?.trawld?.document } : []
  })
}

/** The index as one search sees it, or nothing if it is absent. */
export async function openForSearch(
  nodes: NodePool,
  index: SearchIndex,
  signal: AbortSignal,
): Promise<LuceneIndex<Clause> | undefined> {
  const state = await index.describe(signal)
  if (!state) return undefined
  requireSource(state)
  const { properties } = state

  async function ask(search: object): Promise<Answer> {
    const path = `${index.path}/_search?allow_partial_search_results=false`
    const body = JSON.stringify({ _source: READ_FIELDS, track_total_hits: false, ...search })
    return acceptedJson(await nodes.request({ method: 'POST', path, body, signal }))
  }

  const isMapped = hasSearchFields(properties)
  const olderRecords = clauses.join({
    filter: [{ exists: { field: 'job' } }],
    mustNot: isMapped ? [{ exists: { field: DOCUMENT } }] : [],
  })
  // With a size of 0, the server caches the answer until the index changes.
  const aggs = { older: { filter: { match_all: {} } } }
  const { aggregations } = await ask({ query: olderRecords, size: 0, aggs })
  const older = aggregations?.older?.doc_count ? olderClauses(properties, olderRecords) : undefined

  function countsOf(counted: Clause[]): Record<string, object> {
    const counts: Record<string, object> = Object.fromEntries(
      counted.map((filter, at) => [at, { filter }]),
    )
    if (isMapped) counts.documents = { cardinality: { field: DOCUMENT } }
    const field = older && exactField(properties, 'id')?.path
    if (field) counts.older = { filter: olderRecords, aggs: { ids: { cardinality: { field } } } }
    return counts
  }

  return {
    clauses,
    older,
    ...permissionsOf(properties.acl),
    async match({ query, filters, size, counted }) {
      const answer = await ask({
        query: clauses.join({ must: [query], filter: filters }),
        size,
        sort: isMapped ? ORDER : undefined,
        aggs: counted && countsOf(counted),
      })
      const counts = answer.aggregations ?? {}
      return {
        found: foundIn(answer),
        total: (counts.documents?.value ?? 0) + (counts.older?.ids?.value ?? 0),
        counts: counted?.map((_, at) => counts[at]?.doc_count ?? 0),
      }
    },
    nearest: async (vector, filters, size) =>
      foundIn(await ask({ ...vectorSearch(state, vector, filters, size), size })),
    async *all(query) {
      for await (const hit of scroll(nodes, index.path, { query, _source: READ_FIELDS }, signal)) {
        const record = recordOf(hit._id, hit._source)
        if (record) yield record
      }
    },
  }
}
