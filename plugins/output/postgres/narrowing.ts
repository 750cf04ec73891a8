import type { SearchCondition, SearchQuery } from 'trawld/sdk'
import type { Parameters } from './parameters.ts'
import { ISO_MODIFIED } from './records.ts'
import { REPLACEMENT, storable } from './statements.ts'

const OPERATORS = { gt: '>', gte: '>=', lt: '<', lte: '<=' } as const
/** Bounded, so that the cast of whatever matches cannot overflow. */
const NUMBER = `'^ *[-+]?([0-9]{1,200}[.]?[0-9]{0,200}|[.][0-9]{1,200})([eE][-+]?[0-9]{1,3})? *$'`

const all = (tests: string[]) => (tests.length > 0 ? tests.join(' AND ') : 'true')

/** An `acl` that is not of the form that trawld writes lets no reader in. */
function mayRead({ reader, openOnly }: SearchQuery, parameters: Parameters): string {
  const isOpen = `record.acl IS NULL OR record.acl::jsonb = '[]'`
  if (openOnly) return `(${isOpen})`
  if (reader === undefined) return 'true'

  // A list's few names are sought among the reader's many, and not the other way round.
  const hasAny = (list: string, names: string[], whenAbsent: boolean) => `
    CASE coalesce(jsonb_typeof(level->'${list}'), 'null')
      WHEN 'null' THEN ${whenAbsent}
      WHEN 'array' THEN ${parameters.set(names)} ?| ARRAY(SELECT jsonb_array_elements_text(level->'${list}'))
    END`
  // Different names are stored alike where a character was replaced, so such a name only denies.
  const certain = reader.filter((name) => !storable(name).includes(REPLACEMENT))
  return `
    CASE WHEN ${isOpen} THEN true WHEN jsonb_typeof(record.acl::jsonb) = 'array' THEN NOT EXISTS (
      SELECT FROM jsonb_array_elements(record.acl::jsonb) AS level
      WHERE (
        jsonb_typeof(level) = 'object'
        AND ${hasAny('allow', certain, true)} AND NOT ${hasAny('deny', reader, false)}
      ) IS NOT TRUE
    ) ELSE false END`
}

/** The value that a condition's `field` names, as jsonb. */
function valueIn(field: string, parameters: Parameters): string {
  if (field === 'mimeType') return `to_jsonb(lower(trim(split_part(record.mime_type, ';', 1))))`
  if (field === 'modified') return `to_jsonb(${ISO_MODIFIED})`
  return `record.fields::jsonb->${parameters.add(field.slice('fields.'.length))}`
}

function meets(condition: SearchCondition, parameters: Parameters): string {
  const text = `(one #>> '{}')`
  const isAmong = (texts: string[]) => `${parameters.set(texts)} ? ${text}`
  const some = (tests: string[]) => `EXISTS (
    SELECT FROM jsonb_path_query(${valueIn(condition.field, parameters)}, 'lax $[*]') AS one
    WHERE ${all(tests)})`

  const tests = condition.anyOf ? [isAmong(condition.anyOf)] : []
  for (const [name, operator] of Object.entries(OPERATORS)) {
    const bound = condition[name as keyof typeof OPERATORS]
    if (typeof bound === 'number') {
      const number = `CASE WHEN ${text} ~ ${NUMBER} THEN ${text}::numeric END`
      tests.push(`${number} ${operator} ${parameters.add(bound, 'numeric')}`)
    } else if (bound !== undefined) {
      const compared = `${text} COLLATE "C" ${operator} ${parameters.add(bound)}`
      tests.push(`jsonb_typeof(one) = 'string' AND ${compared}`)
    }
  }
  return all([
    ...(tests.length > 0 ? [some(tests)] : []),
    ...(condition.noneOf ? [`NOT ${some([isAmong(condition.noneOf)])}`] : []),
  ])
}

export function isOfJobs(jobs: string[], parameters: Parameters): string {
  return jobs.length > 0 ? `record.job IN (${jobs.map((job) => parameters.add(job))})` : 'false'
}

/** A query's jobs, reader and filter, as a test of the row named `record`. */
export function narrowing(query: SearchQuery, parameters: Parameters): string {
  const { job, jobs, exceptJobs = [], filter = [] } = query
  return all([
    // Other programs may keep rows here that are no document's.
    'record.job IS NOT NULL AND record.id IS NOT NULL',
    ...(job === undefined ? [] : [isOfJobs([job], parameters)]),
    ...(jobs === undefined ? [] : [isOfJobs(jobs, parameters)]),
    `NOT ${isOfJobs(exceptJobs, parameters)}`,
    ...filter.map((condition) => meets(condition, parameters)),
    mayRead(query, parameters),
  ])
}
