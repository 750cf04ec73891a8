import type { Clauses, OlderClauses } from 'trawld/sdk/lucene'
import { type FieldMapping, isExactKeyword } from './mapping.ts'

export type Clause = object
type Properties = Record<string, FieldMapping>

const NUMERIC_TYPES = new Set(['double', 'float', 'long', 'integer', 'short'])
const NOTHING = { match_none: {} }

export const clauses: Clauses<Clause> = {
  join({ must = [], should = [], filter = [], mustNot = [] }) {
    if ([must, should, filter, mustNot].every(({ length }) => length === 0)) return NOTHING
    return { bool: { must, should, filter, must_not: mustNot } }
  },
  phrase: (terms) => ({ match_phrase: { 'trawld.terms': terms.join(' ') } }),
  anyTerm: (terms) => ({ terms: { 'trawld.terms': terms } }),
  anyTag: (tags) => ({ terms: { 'trawld.tags': tags } }),
  tagBetween: (gte, lt) => ({ range: { 'trawld.tags': { gte, lt } } }),
  anyDocument: (documents) => ({ terms: { 'trawld.document': documents } }),
}

/** Where the index has a field's whole values, and of what type. */
export function exactField(properties: Properties, field: string) {
  const [name = '', ...inner] = field.split('.')
  const mapping = inner.length ? properties[name]?.properties?.[inner.join('.')] : properties[name]
  if (!mapping?.type) return undefined
  if (NUMERIC_TYPES.has(mapping.type)) return { path: field, type: 'number' }
  if (mapping.type === 'date' || mapping.type === 'boolean')
    return { path: field, type: mapping.type }
  if (isExactKeyword(mapping)) return { path: field, type: 'string' }
  const [subfield] = Object.entries(mapping.fields ?? {}).find(([, it]) => isExactKeyword(it)) ?? []
  return subfield ? { path: `${field}.${subfield}`, type: 'string' } : undefined
}

/** A value in the form that a field takes. The server would refuse a query with any other. */
function valuesFor(type: string, value: string | number): (string | number)[] {
  if (type === 'number')
    return value !== '' && Number.isFinite(Number(value)) ? [Number(value)] : []
  if (type === 'boolean') return value === 'true' || value === 'false' ? [value] : []
  if (typeof value !== 'string') return []
  if (type === 'string') return [value]
  return Number.isNaN(Date.parse(value)) ? [] : [new Date(value).toISOString()]
}

/** Tests of the records that `records` matches, by the fields that users read. */
export function olderClauses(properties: Properties, records: Clause): OlderClauses<Clause> {
  return {
    records,
    phrase: (query) => ({
      multi_match: {
        query,
        type: 'phrase',
        fields: ['title', 'text'],
        tie_breaker: 1,
        lenient: true,
      },
    }),
    anyOf(field, values) {
      const { path, type } = exactField(properties, field) ?? {}
      if (!path || !type) return NOTHING
      const whole = { terms: { [path]: values.flatMap((value) => valuesFor(type, value)) } }
      if (field !== 'mimeType') return whole
      const withParameters = values.map((value) => ({ prefix: { [path]: `${value};` } }))
      return clauses.join({ should: [whole, ...withParameters] })
    },
    within(field, bounds) {
      const { path, type } = exactField(properties, field) ?? {}
      if (!path || !type) return NOTHING
      const filter = Object.entries(bounds).map(([test, bound]) => {
        const [value] = valuesFor(type, bound)
        return value === undefined ? NOTHING : { range: { [path]: { [test]: value } } }
      })
      return clauses.join({ filter })
    },
  }
}
