import { cachedTerms } from '../search/term-cache.ts'
import { fileNameOf, wordsOf } from '../search/words.ts'
import type { StoredRecord } from '../searching.ts'

/** The servers cut a longer term in pieces. */
const MAX_TERM_LENGTH = 100
/** It is no term, so no phrase runs across it. */
const GAP = ' | '

/** A term in a form that stays whole when the server splits at spaces. */
export function indexedTerm(term: string): string {
  return term.slice(0, MAX_TERM_LENGTH).toWellFormed().replace(/\s/g, '_') || '_'
}

const termOfWord = cachedTerms(indexedTerm)

/** The texts in which a record is searched. A title or heading counts twice. */
export function searchedTexts(record: StoredRecord): string[] {
  const names = [record.title, record.fields?.headings].flat()
  const texts = [...names, ...names, fileNameOf(record), record.text]
  return texts.filter((text) => typeof text === 'string')
}

/** A record's terms, with spaces between them. */
export function termsOf(record: StoredRecord): string {
  return searchedTexts(record)
    .map((text) => wordsOf(text).map(termOfWord).join(' '))
    .join(GAP)
}
