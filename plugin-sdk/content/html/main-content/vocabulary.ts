// The terms that the model weighs. Each function's answer is valid until the next call of any.

import type { Box, Line } from '../box.ts'
import { Terms, type TermTable } from '../terms.ts'
import type { Measures } from './measures.ts'

/** How much each term speaks for content or against it: those of boxes, and those of lines. */
export interface Vocabulary {
  names: TermTable
  words: TermTable
}

const SHORT_LINE = 120
/** Of a longer line, only so many characters count, and as other terms. */
const OPENING = 20
const OPENING_SEED = 3
const TAG_SEED = 4
const terms = new Terms()

export function boxTerms({ kind, className, id, role, label }: Box): Terms {
  terms.clear().addWords(kind.name, undefined, TAG_SEED)
  return terms.addWords(className).addWords(id).addWords(role).addWords(label)
}

export function leadTerms({ leadClass }: Line): Terms {
  return terms.clear().addWords(leadClass)
}

export function lineTerms({ text }: Line): Terms {
  if (text.length <= SHORT_LINE) return terms.clear().addWords(text)
  return terms.clear().addWords(text, text.lastIndexOf(' ', OPENING), OPENING_SEED)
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
