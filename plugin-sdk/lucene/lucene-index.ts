import type { SearchCondition, StoredRecord } from '../searching.ts'

/** Clauses, joined as Lucene joins them. `should` is optional beside a `must` or a `filter`. */
export interface Joined<Clause> {
  must?: Clause[]
  should?: Clause[]
  /** Like `must`, but adds nothing to the score. */
  filter?: Clause[]
  mustNot?: Clause[]
}

export type Bounds = Pick<SearchCondition, 'gt' | 'gte' | 'lt' | 'lte'>

/** How a server spells tests of the fields that `searchFieldsOf` gives. No list is empty. */
export interface Clauses<Clause> {
  /** With no clause at all, it matches nothing. */
  join(clauses: Joined<Clause>): Clause
  /** These terms, one after the other. */
  phrase(terms: string[]): Clause
  anyTerm(terms: string[]): Clause
  anyTag(tags: string[]): Clause
  /** A tag from `from`, and before `to`. */
  tagBetween(from: string, to: string): Clause
  anyDocument(documents: number[]): Clause
}

/** Tests of records that lack those fields. A `field` is `job`, `id`, or a condition's. */
export interface OlderClauses<Clause> {
  /** Matches such records, and no others. */
  records: Clause
  /** The text as a phrase, by the server's own analysis. */
  phrase(text: string): Clause
  anyOf(field: string, values: string[]): Clause
  within(field: string, bounds: Bounds): Clause
}

export interface Found {
  record: StoredRecord
  score: number
  /** Absent from an older record. */
  document?: number
}

export interface Matches {
  found: Found[]
  /** How many documents match, if that was asked. */
  total?: number
  /** How many of the matching records meet each of `counted`. */
  counts?: number[]
}

export interface MatchRequest<Clause> {
  query: Clause
  filters: Clause[]
  size: number
  /** Asks for `total` and `counts`. */
  counted?: Clause[]
}

/** An index on a server that is built on Lucene, as it is at the start of one search. */
export interface LuceneIndex<Clause> {
  clauses: Clauses<Clause>
  /** Absent if every record has the search fields. */
  older?: OlderClauses<Clause>
  /** Filters for records whose `acl` lets in these names. Where it cannot tell, none passes. */
  readableBy(names: string[]): Clause[]
  /** The filter for records that have no `acl`. */
  open: Clause
  /** The best matches first. */
  match(request: MatchRequest<Clause>): Promise<Matches>
  /** The nearest first, among the records that pass the filters. */
  nearest(vector: number[], filters: Clause[], size: number): Promise<Found[]>
  /** Every match. */
  all(filter: Clause): AsyncIterable<StoredRecord>
}
