import type { Clauses, Joined, OlderClauses } from 'trawld/sdk/lucene'
import { DOCUMENT, TAGS, TERMS } from './commands.ts'

/** Puts a value in a request parameter of its own, where it is not syntax, and gives its `$name`. */
export type Refer = (value: string) => string
/** Writes a query. */
export type Clause = (refer: Refer) => string

const PRIVATE_USE = 0xe000
const NATIVE_FIELDS = new Map([
  ['job', 'job_s'],
  ['id', 'id_s'],
  ['mimeType', 'mime_type_s'],
])

/** A query in the standard syntax. Any value in it must be `escaped`. */
export const standard =
  (query: string): Clause =>
  () =>
    `{!lucene}${query}`

const escaped = (text: string) =>
  text.replace(/[^a-z\d]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)

const parsed =
  (parser: 'field' | 'prefix', field: string, value: string): Clause =>
  (refer) =>
    `{!${parser} f=${field} v=${refer(value)}}`

export function join({
  must = [],
  should = [],
  filter = [],
  mustNot = [],
}: Joined<Clause>): Clause {
  const isNegative = must.length + should.length + filter.length === 0
  if (isNegative && mustNot.length === 0) return standard('(*:* -*:*)')
  const lists = { must, should, filter: isNegative ? [standard('*:*')] : filter, must_not: mustNot }
  return (refer) => {
    const members = Object.entries(lists).flatMap(([name, list]) =>
      list.map((clause) => `${name}=${refer(clause(refer))}`),
    )
    return `{!bool ${members.join(' ')}}`
  }
}

/** One clause, however many values there are. */
export function anyOf(field: string, values: (string | number)[]): Clause {
  if (values.length === 0) return join({})
  const used = new Set(values.join(''))
  let code = PRIVATE_USE
  while (used.has(String.fromCodePoint(code))) code++
  const separator = String.fromCodePoint(code)
  return (refer) =>
    `{!terms f=${field} separator=${refer(separator)} v=${refer(values.join(separator))}}`
}

export const clauses: Clauses<Clause> = {
  join,
  phrase: (terms) => parsed('field', TERMS, terms.join(' ')),
  anyTerm: (terms) => anyOf(TERMS, terms),
  anyTag: (tags) => anyOf(TAGS, tags),
  tagBetween: (from, to) => standard(`${TAGS}:[${escaped(from)} TO ${escaped(to)}}`),
  anyDocument: (documents) => anyOf(DOCUMENT, documents),
}

/** How the names of a field's lists begin. */
function stemOf(field: string): string | undefined {
  return /^fields\.\w+$/.test(field) ? field.replace('fields.', 'field_') : undefined
}

function isoDates(values: unknown[]): string[] {
  const times = values.map((value) => (typeof value === 'string' ? Date.parse(value) : Number.NaN))
  return times.filter(Number.isFinite).map((time) => new Date(time).toISOString())
}

function olderAnyOf(field: string, values: string[]): Clause[] {
  if (field === 'modified') return [anyOf('modified_dt', isoDates(values))]
  const native = NATIVE_FIELDS.get(field)
  if (native) {
    const types = field === 'mimeType' ? values : []
    return [anyOf(native, values), ...types.map((type) => parsed('prefix', native, `${type};`))]
  }
  const stem = stemOf(field)
  if (!stem) return []
  const numbers = values.filter((value) => String(Number(value)) === value)
  const booleans = values.filter((value) => value === 'true' || value === 'false')
  return [anyOf(`${stem}_ss`, values), anyOf(`${stem}_ds`, numbers), anyOf(`${stem}_bs`, booleans)]
}

function olderBound(field: string, test: string, bound: string | number): Clause {
  const stem = stemOf(field)
  const list = stem && `${stem}_${typeof bound === 'number' ? 'ds' : 'ss'}`
  const [name, value] =
    field === 'modified' ? ['modified_dt', isoDates([bound])[0]] : [list, String(bound)]
  if (!name || !value) return join({})
  const edge = escaped(value)
  const ranges: Record<string, string> = {
    gt: `{${edge} TO *]`,
    gte: `[${edge} TO *]`,
    lt: `[* TO ${edge}}`,
    lte: `[* TO ${edge}]`,
  }
  return standard(`${name}:${ranges[test]}`)
}

export const olderClauses: OlderClauses<Clause> = {
  records: standard(`filter(+job_s:[* TO *] -${DOCUMENT}:[* TO *])`),
  phrase: (text) =>
    join({ should: ['title_t', 'text_t'].map((field) => parsed('field', field, text)) }),
  anyOf: (field, values) => join({ should: olderAnyOf(field, values) }),
  within: (field, bounds) =>
    join({ filter: Object.entries(bounds).map(([test, bound]) => olderBound(field, test, bound)) }),
}
