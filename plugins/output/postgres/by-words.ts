import type { SearchQuery } from 'trawld/sdk'
import {
  type Depth,
  isCorrectable,
  type ParsedQuery,
  type QueryWord,
  respellingsOf,
  termOf,
  wordsOf,
} from 'trawld/sdk/search'
import { type Frequencies, frequenciesOf } from './frequencies.ts'
import { narrowing } from './narrowing.ts'
import { Parameters } from './parameters.ts'
import { bestOf, candidatesOf, type Ranked } from './records.ts'
import type { Run } from './run.ts'
import { lexemeOf, PHRASE_WORDS } from './segments.ts'

/** BM25's usual constants: how soon repeats stop counting, and how much length counts against. */
const K1 = 1.2
const B = 0.75
/** `ts_rank_cd` adds these up, for the weights D to A. So a word in a title counts twice. */
const OCCURRENCE = 0.5
const WEIGHTS = `'{${OCCURRENCE}, 0, 0, 1}'`
/**
 * Scoring takes time for each match, and a row with only a question's commonest words seldom wins.
 * So those rows are passed over if the rarer words have this many segments, and if this many
 * documents among them pass the query's reader and filter.
 */
const PLENTY_OF_SEGMENTS = 10_000
const PLENTY_OF_DOCUMENTS = 1000
const MAX_CORRECTIONS = 4

export interface WordSearch {
  run: Run
  table: string
  terms: string
  query: SearchQuery
}

const inOrder = (terms: string[]) => terms.slice(0, PHRASE_WORDS).map(lexemeOf).join(' <-> ')
const anyOf = (tsqueries: string[]) => tsqueries.map((text) => `(${text})`).join(' | ')

/** A long phrase may cross segments, so it is sought in overlapping pieces. */
function piecesOf({ terms }: QueryWord): string[] {
  const pieces = [inOrder(terms)]
  for (let end = PHRASE_WORDS; end < terms.length; end += PHRASE_WORDS / 2) {
    pieces.push(inOrder(terms.slice(end - PHRASE_WORDS / 2)))
  }
  return pieces
}

/** FROM and WHERE for the segments that match a tsquery, given as SQL, of rows that the query may find. */
function matching({ table, terms, query }: WordSearch, tsquery: string, parameters: Parameters) {
  return `
    FROM ${terms} AS segment JOIN ${table} AS record ON record.key = segment.key
    WHERE segment.terms @@ ${tsquery} AND ${narrowing(query, parameters)}`
}

/** The commonest word that is one edit away. It is never taken from a row that the reader may not see. */
async function correctionOf(search: WordSearch, typed: string): Promise<string | undefined> {
  const neighbours = respellingsOf(typed)
  if (neighbours.size === 0) return undefined
  const parameters = new Parameters()
  // One look-up for each term. Given them all as one tsquery, the planner would read every row.
  const statement = `
    WITH known AS MATERIALIZED (
      SELECT term, (SELECT count(*) FROM ${search.terms} WHERE terms @@ term::tsquery)
      FROM jsonb_object_keys(${parameters.set([...neighbours.keys()])}) AS term
    ), ordered AS MATERIALIZED (SELECT * FROM known WHERE count > 0 ORDER BY count DESC, term)
    SELECT term FROM ordered WHERE EXISTS (SELECT ${matching(search, 'term::tsquery', parameters)} OFFSET 0)
    LIMIT 1`
  const [best] = await search.run<{ term: string }>(statement, parameters.values)
  return best && neighbours.get(best.term)
}

/** Those of some tsqueries that match a row which the query may find. */
async function visibleAmong(search: WordSearch, tsqueries: string[]): Promise<string[]> {
  if (!search.query.reader || tsqueries.length === 0) return tsqueries
  const parameters = new Parameters()
  const statement = `
    SELECT term FROM jsonb_object_keys(${parameters.set(tsqueries)}) AS term
    WHERE EXISTS (SELECT ${matching(search, 'term::tsquery', parameters)} OFFSET 0)`
  const rows = await search.run<{ term: string }>(statement, parameters.values)
  return rows.map(({ term }) => term)
}

/** Corrects unquoted words that are in no visible row. Counting the others would give their words away. */
async function correct(search: WordSearch, parsed: ParsedQuery, { counts }: Frequencies) {
  const quoted = new Set(parsed.phrases.flatMap(({ terms }) => terms))
  const doubtful = parsed.words.filter(
    ({ text, terms }) => isCorrectable(text) && !terms.some((term) => quoted.has(term)),
  )
  const present = doubtful.map(({ terms }) => inOrder(terms)).filter((text) => counts.get(text))
  const visible = await visibleAmong(search, present)
  const unknown = doubtful.filter(({ terms }) => !visible.includes(inOrder(terms)))
  const corrections = new Map<string, string>()
  for (const { text } of unknown.slice(0, MAX_CORRECTIONS)) {
    const correction = await correctionOf(search, text)
    if (correction) corrections.set(text, correction)
  }
  return corrections
}

/** BM25, as an expression on the row named `segment`. */
function scoreOf({ rows, meanLength, counts }: Frequencies, parameters: Parameters): string {
  const relativeLength = `segment.length / ${meanLength}::float8`
  const damping = `(${OCCURRENCE * K1}::float8 * (${1 - B} + ${B} * ${relativeLength}))`
  const shares = [...counts]
    .filter(([, count]) => count > 0)
    .map(([text, count]) => {
      const rarity = Math.log(1 + (Math.max(rows - count, 0) + 0.5) / (count + 0.5))
      const tsquery = parameters.add(text, 'tsquery')
      const repeats = `ts_rank_cd(${WEIGHTS}, segment.terms, ${tsquery})`
      return `CASE WHEN segment.terms @@ ${tsquery}
        THEN ${rarity * (K1 + 1)}::float8 * (1 - 1 / (1 + ${repeats} / ${damping})) ELSE 0 END`
    })
  return ['0', ...shares].join(' + ')
}

/** The rarest of some tsqueries, as many as it takes to match plenty of segments. */
function rarestOf(tsqueries: string[], { counts }: Frequencies): string[] {
  const countOf = (text: string) => counts.get(text) ?? 0
  const rarest: string[] = []
  let matches = 0
  for (const text of [...tsqueries].sort((a, b) => countOf(a) - countOf(b))) {
    if (matches >= PLENTY_OF_SEGMENTS) break
    rarest.push(text)
    matches += countOf(text)
  }
  return rarest
}

/** `search.run` must be in a transaction. */
export async function byWords(search: WordSearch, parsed: ParsedQuery, depth: Depth) {
  const { run, table, terms, query } = search
  // The planner takes a row's score and permissions to cost nothing, and would test every row.
  await run('SET LOCAL enable_seqscan = off')
  const words = parsed.words.map((word) => inOrder(word.terms))
  // These count as words of their own, which lifts exact matches to where they are looked for.
  const sequences = [...parsed.compounds, ...parsed.phrases].map((word) => inOrder(word.terms))
  sequences.push(inOrder(wordsOf(query.text).map(termOf)))
  let frequencies = await frequenciesOf(run, terms, [...words, ...sequences])
  const corrections = await correct(search, parsed, frequencies)
  if (corrections.size > 0) {
    words.push(...[...corrections.values()].map((word) => lexemeOf(termOf(word))))
    frequencies = await frequenciesOf(run, terms, [...words, ...sequences])
  }

  const pieces = parsed.phrases.flatMap(piecesOf)
  /** Scores by all the words, but only segments that have one of `sought`. */
  async function rank(sought: string[]) {
    const parameters = new Parameters()
    // Phrases may lie in different segments of a row.
    const demands = (pieces.length > 1 ? pieces : []).map((piece) => {
      const matches = `terms @@ ${parameters.add(piece, 'tsquery')}`
      return `AND record.key IN (SELECT key FROM ${terms} WHERE ${matches})`
    })
    const scored = `
      SELECT record.key, record.job, record.id, ${scoreOf(frequencies, parameters)} AS score
      ${matching(search, parameters.add(anyOf(sought), 'tsquery'), parameters)} ${demands.join(' ')}`
    const rows = await run<Ranked>(bestOf(table, scored, depth), parameters.values)
    return {
      candidates: candidatesOf(rows),
      total: rows[0]?.total ?? 0,
      corrections: corrections.size > 0 ? Object.fromEntries(corrections) : undefined,
    }
  }

  // Every hit has the phrases, so there is no need to look further.
  if (pieces.length > 0) return rank(parsed.phrases.map((phrase) => inOrder(phrase.terms)))
  const all = [...new Set(words)]
  const rarest = rarestOf(all, frequencies)
  const found = await rank(rarest)
  const isEnough = found.total >= Math.max(PLENTY_OF_DOCUMENTS, depth.count)
  return isEnough || rarest.length === all.length ? found : rank(all)
}
