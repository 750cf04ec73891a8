import type { ParsedQuery, QueryWord } from '../search/query.ts'
import { isCorrectable } from '../search/typos.ts'
import { termOf, wordsOf } from '../search/words.ts'
import type { StoredRecord } from '../searching.ts'
import { searchedTexts } from './terms.ts'

const MAX_CHECKED_WORDS = 12

/** The words that would be corrected if no record had them. */
export function correctableWords({ words, phrases }: ParsedQuery): QueryWord[] {
  const quoted = new Set(phrases.flatMap(({ terms }) => terms))
  return words
    .filter(({ text, terms }) => isCorrectable(text) && !quoted.has(terms[0] as string))
    .slice(0, MAX_CHECKED_WORDS)
}

/** Of the words that have one of these terms, the one that most of the records use. */
export function commonestWord(records: StoredRecord[], terms: string[]): string | undefined {
  const wanted = new Set(terms)
  const counts = new Map<string, number>()
  for (const record of records) {
    for (const word of new Set(wordsOf(searchedTexts(record).join(' ').toLowerCase()))) {
      if (wanted.has(termOf(word))) counts.set(word, (counts.get(word) ?? 0) + 1)
    }
  }
  return [...counts].sort(([, a], [, b]) => b - a)[0]?.[0]
}
