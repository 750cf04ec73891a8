import { readHtml, unifyLineEnds } from 'trawld/sdk/content'
import type { Prose } from '../prose.ts'

/** A plea for an HTML reader has fewer distinct words than this. */
const MAX_PLACEHOLDER_WORDS = 40

/** Writes a message from its two forms, of which either may be a placeholder or a summary. */
export function writeBody(prose: Prose, plain = '', html = ''): void {
  const page = readHtml(html, { whole: true })
  const plainWords = wordsOf(plain)
  const htmlWords = wordsOf(page.text)
  const saysMore = countMissing(htmlWords, plainWords) > htmlWords.size / 20
  if (saysMore) prose.append(page)
  const onlyInPlain = countMissing(plainWords, htmlWords)
  if (saysMore && onlyInPlain < Math.max(MAX_PLACEHOLDER_WORDS, plainWords.size / 2)) return
  for (const paragraph of unifyLineEnds(plain).split(/\n{2,}/)) prose.paragraph(paragraph)
}

/** The plain form spells out the addresses that the other keeps in its links. */
function wordsOf(text: string): Set<string> {
  const withoutLinks = text.toLowerCase().replace(/https?:\/\/\S+/g, '')
  return new Set(withoutLinks.match(/[\p{L}\p{N}]+/gu))
}

function countMissing(words: Set<string>, from: Set<string>): number {
  return [...words].filter((word) => !from.has(word)).length
}

export function spellAddress(name = '', address = ''): string {
  return name && address && name !== address ? `${name} <${address}>` : name || address
}
