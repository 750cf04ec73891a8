import { PermanentError } from '../errors.ts'
import type { ParsedQuery, QueryWord } from '../search/query.ts'
import type { LuceneIndex } from './lucene-index.ts'
import { indexedTerm } from './terms.ts'

// A server takes 1,024 clauses, and where there are older records each of these makes three.
const MAX_RANKED = 128
const MAX_PHRASES = 64

export type Sought = Pick<QueryWord, 'text' | 'terms'>

const distinct = (list: Sought[]) => [
  ...new Map(list.map((sought) => [sought.terms.join(' '), sought])).values(),
]

/** The clause for records that have any of `ranked`, and all of `phrases`. */
export function wordQuery<Clause>(
  { clauses, older }: LuceneIndex<Clause>,
  ranked: Sought[],
  phrases: ParsedQuery['phrases'] = [],
): Clause {
  const demanded = distinct(phrases)
  if (demanded.length > MAX_PHRASES) {
    throw new PermanentError(`A query may have at most ${MAX_PHRASES} phrases`)
  }
  const wanted = distinct(ranked).slice(0, MAX_RANKED)
  const joinedBy = (clauseOf: (sought: Sought) => Clause) =>
    clauses.join({ should: wanted.map(clauseOf), must: demanded.map(clauseOf) })

  const byTerms = joinedBy(({ terms }) => clauses.phrase(terms.map(indexedTerm)))
  if (!older) return byTerms
  const byText = joinedBy(({ text }) => older.phrase(text.toWellFormed()))
  const ofOlder = clauses.join({ must: [byText], filter: [older.records] })
  return clauses.join({ should: [byTerms, ofOlder] })
}
