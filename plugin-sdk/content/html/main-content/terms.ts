// The terms of a box are the words in its tag, class, id and role. Those of a line are its first words.

import type { Box, Line } from '../box.ts'
import type { Measures } from './measures.ts'

/** How much each term speaks for content, or against it. */
export type Weights = Map<string, number>

const MAX_NAME_LENGTH = 200
const namePart = /[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])/g
const word = /\p{L}+|[©$€£@|»›→]/gu
const SHORT_LINE = 120

export function nameTerms(names: string): string[] {
  const parts = names.slice(0, MAX_NAME_LENGTH).match(namePart) ?? []
  return [...new Set(parts.map((part) => part.toLowerCase()))]
}

export function boxTerms({ kind, className, id, role, label }: Box): string[] {
  return [`<${kind.name}>`, ...nameTerms(`${role} ${label} ${id} ${className}`)]
}

export function lineTerms({ text }: Line): string[] {
  const words = text.slice(0, SHORT_LINE).toLowerCase().match(word) ?? []
  return text.length <= SHORT_LINE ? words : words.slice(0, 3).map((it) => `${it}…`)
}

/** What one term counts for among others. */
export const shareOfTerm = (terms: string[]) => 1 / Math.sqrt(terms.length || 1)

/** The name of a box that holds the whole page says nothing of any line in it. */
export const sayOf = (box: Box, measures: Measures) => 1 - measures.shareOf(box) ** 2

export function scoreOf(terms: string[], weights: Weights): number {
  let sum = 0
  for (const term of terms) sum += weights.get(term) ?? 0
  return sum * shareOfTerm(terms)
}
