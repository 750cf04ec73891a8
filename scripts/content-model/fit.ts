import {
  Features,
  Row,
  type Vocabulary,
} from '../../plugin-sdk/content/html/main-content/features.ts'
import type { Model } from '../../plugin-sdk/content/html/main-content/model.ts'
import { type Example, fitTrees } from './boosting.ts'
import { fitVocabulary, type LabelledPage } from './pages.ts'
import { variantsOf } from './variants.ts'

const FOLDS = 4
const SETTINGS = { trees: 100, depth: 5, rate: 0.12 }

/** Divides pages by site into folds. Each has its `own` pages and all the `others`. */
export function foldsOf(pages: LabelledPage[], count: number) {
  return Array.from({ length: count }, (_, fold) => ({
    own: pages.filter(({ lot }) => lot % count === fold),
    others: pages.filter(({ lot }) => lot % count !== fold),
  }))
}

function examplesOf({
  page,
  vocabulary,
}: {
  page: LabelledPage
  vocabulary: Vocabulary
}): Example[] {
  const { measures, labels, weights } = page
  const features = new Features(measures, vocabulary)
  const row = new Row()
  return labels.map((label, position) => {
    features.describe(position, row)
    return { values: row.values.slice(0, row.length), label, weight: weights[position] }
  })
}

export function fitModel(pages: LabelledPage[]): Model {
  // The trees must learn how far to trust the vocabulary on sites that it has not seen.
  const examples = foldsOf(pages, FOLDS).flatMap(({ own, others }) => {
    const vocabulary = fitVocabulary(others)
    return own.flatMap((page, turn) => variantsOf(page, vocabulary, turn)).flatMap(examplesOf)
  })
  return { ...fitVocabulary(pages), trees: fitTrees(examples, SETTINGS) }
}
