// The corpus is of long pages in English on busy sites. Variants of them stand in for the rest of the web.

import type { Box } from '../../plugin-sdk/content/html/box.ts'
import { Measures } from '../../plugin-sdk/content/html/main-content/measures.ts'
import type { Vocabulary } from '../../plugin-sdk/content/html/main-content/vocabulary.ts'
import { TermTable } from '../../plugin-sdk/content/html/terms.ts'
import type { LabelledPage } from './pages.ts'

/** The page with only some of its lines, which are picked by their positions. */
function thinned(page: LabelledPage, stays: (position: number) => boolean): LabelledPage {
  const { page: scanned, candidates } = page.measures
  const visible = scanned.visible.slice()
  for (const [position, at] of candidates.entries()) visible[at] = Number(stays(position))
  const weights = page.weights.filter((_, position) => stays(position))
  const total = weights.reduce((sum, weight) => sum + weight, Number.EPSILON)
  return {
    ...page,
    measures: new Measures({ ...scanned, visible }),
    labels: page.labels.filter((_, position) => stays(position)),
    weights: weights.map((weight) => weight / total / 2),
  }
}

/** The page with its content cut to a few lines, and with the clutter that is `near` them. */
function shortened(page: LabelledPage, lines: number, near: number): LabelledPage {
  const content = page.labels.flatMap((label, position) => (label > 0.5 ? [position] : []))
  const [first, last] = [content[0], content.at(-1)]
  const cut = content[lines] ?? last + 1
  return thinned(page, (at) => (at >= first - near && at < cut) || (at > last && at <= last + near))
}

/** The page with no classes or ids. */
function nameless(page: LabelledPage): LabelledPage {
  const scanned = page.measures.page
  const boxes: Box[] = []
  for (const box of scanned.boxes) {
    const parent = box.parent && boxes[box.parent.index]
    boxes.push({ ...box, parent, tagEnd: box.tagStart, classEnd: box.classStart, says: 0 })
  }
  const lines = scanned.lines.map((line) => ({
    ...line,
    box: boxes[line.box.index],
    leadEnd: 0,
  }))
  return { ...page, measures: new Measures({ ...scanned, boxes, lines }) }
}

/** Each way in which a page is shown to the trees. `turn` varies them from page to page. */
export function variantsOf(page: LabelledPage, vocabulary: Vocabulary, turn: number) {
  const foreign = { ...vocabulary, words: new TermTable([]) }
  const short = shortened(page, 2 + (turn % 11), [3, 10, 30][turn % 3])
  return [
    { page, vocabulary },
    { page: turn % 2 ? page : nameless(page), vocabulary: foreign },
    { page: short, vocabulary: turn % 2 ? vocabulary : foreign },
  ]
}
