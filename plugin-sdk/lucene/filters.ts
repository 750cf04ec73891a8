import { meets, valueIn } from '../search/conditions.ts'
import { mayRead } from '../search/permissions.ts'
import type { SearchCondition, SearchQuery, StoredRecord } from '../searching.ts'
import type { LuceneIndex, OlderClauses } from './lucene-index.ts'
import { tagRanges, tagsFor } from './tags.ts'

type ValueTests<Clause> = Pick<OlderClauses<Clause>, 'anyOf' | 'within'>

function conditionsOf({ job, jobs, exceptJobs, filter = [] }: SearchQuery): SearchCondition[] {
  const lists = [job === undefined ? undefined : [job], jobs].filter((list) => list !== undefined)
  const conditions = [...filter, ...lists.map((anyOf) => ({ field: 'job', anyOf }))]
  return exceptJobs ? [...conditions, { field: 'job', noneOf: exceptJobs }] : conditions
}

/** The query's jobs, reader and filter, for the server to apply before it cuts a ranking. */
export function filtersOf<Clause>(index: LuceneIndex<Clause>, query: SearchQuery): Clause[] {
  const { clauses, older } = index
  const { join } = clauses
  const byTags: ValueTests<Clause> = {
    anyOf: (field, values) => clauses.anyTag(tagsFor(field, values)),
    within: (field, bounds) =>
      join({
        filter: tagRanges(field, bounds).map(([from, to]) =>
          from < to ? clauses.tagBetween(from, to) : join({}),
        ),
      }),
  }

  function testsOf(condition: SearchCondition, tests: ValueTests<Clause>): Clause[] {
    const { field, anyOf, noneOf, ...rest } = condition
    const bounds = Object.entries(rest).filter(([, bound]) => bound !== undefined)
    const all: Clause[] = []
    if (anyOf) all.push(anyOf.length > 0 ? tests.anyOf(field, anyOf) : join({}))
    if (noneOf?.length) all.push(join({ mustNot: [tests.anyOf(field, noneOf)] }))
    if (bounds.length > 0) all.push(tests.within(field, Object.fromEntries(bounds)))
    return all
  }

  const narrowing = conditionsOf(query).flatMap((condition) => {
    const filter = testsOf(condition, byTags)
    if (!older || filter.length === 0) return filter
    const ofOlder = join({ filter: [older.records, ...testsOf(condition, older)] })
    return [join({ should: [join({ filter, mustNot: [older.records] }), ofOlder] })]
  })
  if (query.openOnly) return [...narrowing, index.open]
  return query.reader ? [...narrowing, ...index.readableBy(query.reader)] : narrowing
}

/** The same tests, for what the server returns. An index may not be mapped as it seems to be. */
export function checkOf(query: SearchQuery): (record: StoredRecord) => boolean {
  const isReadable = mayRead(query)
  const conditions = conditionsOf(query)
  return (record) =>
    isReadable(record.acl) &&
    conditions.every(({ field, ...tests }) =>
      meets(field === 'job' ? record.job : valueIn(record, field), { field, ...tests }),
    )
}
