import { readHtml, unifyLineEnds } from 'trawld/sdk/content'
import type { Prose } from '../prose.ts'

/** A notice such as "view this in a browser" has fewer distinct words than this. */
const MAX_PLACEHOLDER_WORDS = 40
const placeholderWords = ['html', 'mime', 'browser', 'client', 'view']

/** Writes a message from its two forms, of which either may be a placeholder or a summary. */
export function writeBody(prose: Prose, plain = '', html = ''): void {
  const page = readHtml(html, { whole: true })
  const plainWords = wordsOf(plain)
  const htmlWords = wordsOf(page.text)
  const saysMore = countMissing(htmlWords, plainWords) > htmlWords.size / 20
  if (saysMore) prose.append(page)
  if (saysMore && !addsTo(htmlWords, plainWords)) return
  for (const paragraph of unifyLineEnds(plain).split(/\n{2,}/)) prose.paragraph(paragraph)
}

/** Whether the plain form is a text of its own, and neither a copy of the other nor a notice about it. */
function addsTo(htmlWords: Set<string>, plainWords: Set<string>): boolean {
  const own = countMissing(plainWords, htmlWords)
  const isPlaceholder =
    own < MAX_PLACEHOLDER_WORDS && placeholderWords.some((word) => plainWords.has(word))
  return own >= plainWords.size / 2 && !isPlaceholder
}

/** The plain form spells out the addresses that the other keeps in its links. */
function wordsOf(text: string): Set<string> {
  const withoutLinks = text.toLowerCase().replace(/https?:\/\/\S+/g, '')
  return new Set(withoutLinks.match(/[\p{L}\p{N}]+/gu))
}

function countMissing(words: Set<string>, from: Set<string>): number {
  return [...words].filter((word) => !from.has(word)).length
}

export function formatAddress(name = '', address = ''): string {
  return name && address && name !== address ? `${name} <${address}>` : name || address
}
