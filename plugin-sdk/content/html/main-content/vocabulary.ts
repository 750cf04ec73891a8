// The terms that the model weighs. Each function's answer is valid until the next call of any.

import type { Box, Layout, Line } from '../box.ts'
import { Terms, type TermTable } from '../terms.ts'
import type { Measures } from './measures.ts'

/** How much each term speaks for content or against it: those of boxes, and those of lines. */
export interface Vocabulary {
  names: TermTable
  words: TermTable
}

const SPACE = 0x20
const SHORT_LINE = 120
/** Of a longer line, only this many bytes count, and their words are hashed apart. */
const OPENING = 20
const OPENING_SEED = 3
const TAG_SEED = 4
const terms = new Terms()

/** The words of its start tag: its name, its classes, and whatever else its attributes say. */
export function boxTerms({ tagStart, tagEnd, kind }: Box, { html }: Layout): Terms {
  const nameEnd = tagStart + 1 + kind.name.length
  return terms.clear().addWords(html, tagStart, nameEnd, TAG_SEED).addWords(html, nameEnd, tagEnd)
}

export function leadTerms({ leadStart, leadEnd }: Line, { html }: Layout): Terms {
  return terms.clear().addWords(html, leadStart, leadEnd)
}

export function lineTerms({ start, end }: Line, { prose }: Layout): Terms {
  if (end - start <= SHORT_LINE) return terms.clear().addWords(prose, start, end)
  let stop = start + OPENING
  while (stop > start && prose[stop] !== SPACE) stop--
  return terms.clear().addWords(prose, start, stop, OPENING_SEED)
}

/** What one term counts for among others. */
export const shareOfTerm = ({ count }: Terms) => 1 / Math.sqrt(count || 1)

/** The name of a box that holds the whole page says nothing of any line in it. */
export const sayOf = (box: Box, measures: Measures) => 1 - measures.shareOf(box) ** 2

export function scoreOf(own: Terms, weights: TermTable): number {
  let sum = 0
  for (let at = 0; at < own.count; at++) sum += weights.get(own.hashes[at] as number)
  return sum * shareOfTerm(own)
}
