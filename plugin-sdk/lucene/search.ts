import type { ChangeTarget } from '../document.ts'
import type { ParsedQuery, QueryWord } from '../search/query.ts'
import { answerSearch, type Candidate, type Depth, type Rankers } from '../search/ranking.ts'
import { respellingsOf } from '../search/typos.ts'
import { termOf, wordsOf } from '../search/words.ts'
import type { QueryVector, SearchQuery, SearchResult, StoredRecord } from '../searching.ts'
import { checkOf, filtersOf } from './filters.ts'
import type { Found, LuceneIndex } from './lucene-index.ts'
import { documentNumber } from './search-fields.ts'
import { commonestWord, correctableWords } from './typos.ts'
import { type Sought, wordQuery } from './word-query.ts'

/** The most that OpenSearch and Elasticsearch return, by default. */
const MAX_SIZE = 10_000
/** Leaving out a document's surplus records takes another request, so a few are kept. */
const TOLERATED_PER_DOCUMENT = 10
/** How many records are read to choose a correction. */
const SAMPLE_SIZE = 10

const soughtOf = (text: string): Sought => ({ text, terms: wordsOf(text).map(termOf) })

/** The two rankings for one query. */
class LuceneRankers<Clause> implements Rankers {
  readonly #filters: Clause[]
  readonly #passes: (record: StoredRecord) => boolean

  constructor(
    private readonly index: LuceneIndex<Clause>,
    private readonly query: SearchQuery,
  ) {
    this.#filters = filtersOf(index, query)
    this.#passes = checkOf(query)
  }

  async byWords(parsed: ParsedQuery, depth: Depth) {
    const size = Math.min(depth.count, MAX_SIZE)
    const request = { query: this.#wordQuery(parsed), filters: this.#filters, size }
    const doubted = correctableWords(parsed)
    const counted = doubted.map((word) => wordQuery(this.index, [word]))
    let first = await this.index.match({ ...request, counted })

    const unknown = doubted.filter((_, at) => first.counts?.[at] === 0)
    const corrections = await this.#correct(unknown, parsed)
    if (corrections.size > 0) {
      request.query = this.#wordQuery(parsed, corrections)
      first = await this.index.match({ ...request, counted: [] })
    }

    const candidates = await this.#spread(first.found, size, depth, async (without) => {
      const { found } = await this.index.match({ ...request, filters: [...this.#filters, without] })
      return found
    })
    // The server's count is not needed if it returned every match, and not safe if it returned
    // a record that the reader may not see.
    const isCounted =
      first.found.length >= size && first.found.every(({ record }) => this.#passes(record))
    return {
      candidates,
      total: isCounted ? (first.total ?? 0) : 0,
      corrections: corrections.size > 0 ? Object.fromEntries(corrections) : undefined,
    }
  }

  async byVector({ jobs, vector }: QueryVector, depth: Depth): Promise<Candidate[]> {
    const size = Math.min(depth.count, MAX_SIZE)
    const filter = [...(this.query.filter ?? []), { field: 'job', anyOf: jobs }]
    const filters = filtersOf(this.index, { ...this.query, filter })
    const first = await this.index.nearest(vector, filters, size)
    return this.#spread(first, size, depth, (without) =>
      this.index.nearest(vector, [...filters, without], size),
    )
  }

  #wordQuery({ words, compounds, phrases }: ParsedQuery, corrections = new Map<string, string>()) {
    const corrected = words.map((word) => {
      const correction = corrections.get(word.text)
      return correction === undefined ? word : soughtOf(correction)
    })
    // The whole query as a phrase lifts an exact match into the part of the ranking that is fetched.
    const ranked = [soughtOf(this.query.text), ...corrected, ...compounds]
    return wordQuery(this.index, ranked, phrases)
  }

  /** Corrections come from records that the reader may see, so they reveal no other's words. */
  async #correct(words: QueryWord[], { phrases }: ParsedQuery): Promise<Map<string, string>> {
    const filters = [...this.#filters]
    if (phrases.length > 0) filters.push(wordQuery(this.index, [], phrases))
    const corrections = await Promise.all(
      words.map(async ({ text }): Promise<[string, string][]> => {
        const terms = [...respellingsOf(text).keys()]
        const query = this.index.clauses.anyTerm(terms)
        const { found } = await this.index.match({ query, filters, size: SAMPLE_SIZE })
        const word = commonestWord(found.map(({ record }) => record).filter(this.#passes), terms)
        return word === undefined ? [] : [[text, word]]
      }),
    )
    return new Map(corrections.flat())
  }

  /** While a few long documents fill the ranking, asks for it again without them. */
  async #spread(
    first: Found[],
    size: number,
    { perDocument }: Depth,
    askAgain: (without: Clause) => Promise<Found[]>,
  ): Promise<Candidate[]> {
    const { join, anyDocument } = this.index.clauses
    const most = Math.max(perDocument, TOLERATED_PER_DOCUMENT)
    const counts = new Map<number, number>()
    const kept = new Map<string, Found>()
    for (let page = first; ; ) {
      const before = kept.size
      for (const found of page) {
        const { record, document } = found
        const count = document === undefined ? 0 : (counts.get(document) ?? 0)
        if (kept.has(record.key) || count >= most) continue
        kept.set(record.key, found)
        if (document !== undefined) counts.set(document, count + 1)
      }
      const full = [...counts].filter(([, count]) => count >= most).map(([document]) => document)
      const hasAll = page.length < size || kept.size >= size
      const canGetMore = kept.size > before && full.length > 0
      if (hasAll || !canGetMore) break
      page = await askAgain(join({ mustNot: [anyDocument(full)] }))
    }
    return [...kept.values()]
      .filter(({ record }) => this.#passes(record))
      .map(({ record: { acl: _, ...record }, score }) => ({ ...record, score }))
      .sort((a, b) => b.score - a.score)
  }
}

const NOTHING: Rankers = { byWords: () => ({ candidates: [], total: 0 }), byVector: () => [] }

/** Answers an output's `search` from its index, which may be absent. */
export function searchLucene<Clause>(
  index: LuceneIndex<Clause> | undefined,
  query: SearchQuery,
): Promise<SearchResult> {
  return answerSearch(query, index ? new LuceneRankers(index, query) : NOTHING)
}

/** Answers an output's `read` from its index, which may be absent. */
export async function readLucene<Clause>(
  index: LuceneIndex<Clause> | undefined,
  { job, id }: Pick<ChangeTarget, 'job' | 'id'>,
): Promise<StoredRecord[]> {
  if (!index) return []
  const { clauses, older } = index
  const should = [clauses.anyDocument([documentNumber({ job, id })])]
  if (older) should.push(clauses.join({ filter: [older.records, older.anyOf('id', [id])] }))
  const records: StoredRecord[] = []
  for await (const record of index.all(clauses.join({ should }))) {
    if (record.job === job && record.id === id) records.push(record)
  }
  return records
}
