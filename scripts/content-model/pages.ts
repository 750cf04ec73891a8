import { readFileSync } from 'node:fs'
import { markupAsUtf8 } from '../../plugin-sdk/content/decode.ts'
import type { Box } from '../../plugin-sdk/content/html/box.ts'
import { Measures } from '../../plugin-sdk/content/html/main-content/measures.ts'
import * as terms from '../../plugin-sdk/content/html/main-content/vocabulary.ts'
import { scanPage } from '../../plugin-sdk/content/html/page-scanner.ts'
import type { Terms } from '../../plugin-sdk/content/html/terms.ts'
import { type Sample, wordsOf } from './corpus.ts'
import { labelLines } from './labels.ts'
import { fitTerms } from './regression.ts'

/** A page to learn from. Its lists have an entry for each candidate line. */
export interface LabelledPage extends Sample {
  measures: Measures
  labels: number[]
  /** How much a line can move the page's score. */
  weights: number[]
}

export function labelPage(sample: Sample): LabelledPage {
  const page = scanPage(markupAsUtf8(readFileSync(sample.path)))
  page.prose = Buffer.from(page.prose.subarray(0, page.lines.at(-1)?.end ?? 0))
  const measures = new Measures(page)
  const lines = measures.candidates.map((at) => wordsOf(page.lines[at].text))
  const labels = labelLines(lines, sample.text)
  const all = lines.reduce((sum, { length }) => sum + length, 0)
  const found = lines.reduce((sum, { length }, at) => sum + length * labels[at], 0)
  const wanted = wordsOf(sample.text).length
  // Where the true text is mostly not on the page, its labels teach little.
  const trust = Math.min(1, found / wanted / 0.7) ** 2
  const weights = lines.map(({ length }) => (trust * (length + 1)) / Math.max(wanted, all / 4, 50))
  return { ...sample, measures, labels, weights }
}

function count(counts: Map<number, number>, list: Terms, say = 1): Map<number, number> {
  const share = say * terms.shareOfTerm(list)
  for (const term of list.toArray()) counts.set(term, (counts.get(term) ?? 0) + share)
  return counts
}

function examplesOf({ measures, labels, weights, host }: LabelledPage) {
  const known = new Map<Box | undefined, Map<number, number>>([[undefined, new Map()]])
  const namesOf = (box: Box): Map<number, number> => {
    if (!known.has(box)) {
      const above = new Map(namesOf(box.parent))
      known.set(box, count(above, terms.boxTerms(box, measures.page), terms.sayOf(box, measures)))
    }
    return known.get(box)
  }
  return measures.candidates.map((at, position) => {
    const line = measures.page.lines[at]
    // Short lines say most by their names and words, so they count for more here.
    const weight = Math.sqrt(weights[position] / labels.length)
    const shared = { label: labels[position], weight, host }
    return {
      names: {
        ...shared,
        terms: count(new Map(namesOf(line.box)), terms.leadTerms(line, measures.page)),
      },
      words: { ...shared, terms: count(new Map(), terms.lineTerms(line, measures.page)) },
    }
  })
}

export function fitVocabulary(pages: LabelledPage[]): terms.Vocabulary {
  const examples = pages.flatMap(examplesOf)
  return {
    names: fitTerms(examples.map(({ names }) => names)),
    words: fitTerms(examples.map(({ words }) => words)),
  }
}
