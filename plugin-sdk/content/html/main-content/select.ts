import type { Box, Line } from '../box.ts'
import type { ScannedPage } from '../page-scanner.ts'
import { Features } from './features.ts'
import { marginsOf } from './margins.ts'
import { Measures } from './measures.ts'
import { oddsOf, trainedModel } from './model.ts'
import { isNote, mayBeClutter, plainContent } from './plain.ts'

/** What it costs to keep a box and not its parent, and to drop one from a parent that is kept. */
const KEEP_COST = 5
const DROP_COST = 10
const CLUTTER_DROP_COST = 3
/** What authors write. Amid content, none of these is dropped unless it is named as clutter. */
const prose = new Set(
  'p ul ol li dl dt dd table pre blockquote figure figcaption details summary'.split(' '),
)

function dropCostOf(box: Box): number {
  if (mayBeClutter(box)) return CLUTTER_DROP_COST
  return isNote(box) || box.headingLevel > 0 || prose.has(box.kind.name)
    ? Number.POSITIVE_INFINITY
    : DROP_COST
}

/**
 * Marks the boxes to keep, so that a text has no holes. Each gains what its lines do, and pays for
 * differing from its parent. The best sum is found from the leaves up, and read off from the root down.
 */
function chooseBoxes(boxes: Box[], gains: Float64Array): Uint8Array {
  for (const box of boxes.toReversed()) {
    const gain = gains[box.index] as number
    if (!box.parent || gain === 0) continue
    const passedUp = gain > 0 ? Math.min(gain, KEEP_COST) : Math.max(gain, -dropCostOf(box))
    gains[box.parent.index] = (gains[box.parent.index] as number) + passedUp
  }
  const isKept = new Uint8Array(boxes.length)
  for (const box of boxes) {
    const gain = gains[box.index] as number
    if (!box.parent) isKept[box.index] = Number(gain > 0)
    else if (!isKept[box.parent.index]) isKept[box.index] = Number(gain > KEEP_COST)
    else isKept[box.index] = Number(gain >= 0 || gain > -dropCostOf(box))
  }
  return isKept
}

function chooseLines({ measures, title }: Features, margins: Float32Array): Line[] {
  const { page, candidates, size } = measures
  const marginOf = (at: number) => margins[at] as number
  const gains = new Float64Array(page.boxes.length)
  for (const at of candidates) {
    const { index } = (page.lines[at] as Line).box
    gains[index] = (gains[index] as number) + marginOf(at) * Math.sqrt(size.at(at))
  }
  const isBoxKept = chooseBoxes(page.boxes, gains)

  // From the end, since a heading goes with what is below it.
  const kept: Line[] = []
  let isNextKept = false
  for (const at of candidates.toReversed()) {
    const line = page.lines[at] as Line
    const isHeading = line.box.headingLevel > 0
    const headsKeptText: boolean = isHeading && isNextKept && !page.lines[at + 1]?.box.headingLevel
    isNextKept = marginOf(at) > 0 || isBoxKept[line.box.index] === 1 || headsKeptText
    if (isNextKept || (isHeading && at === title)) kept.push(line)
  }
  return kept.reverse()
}

/** The lines that a reader came for. */
export function mainContent(page: ScannedPage, loadModel = trainedModel): Line[] {
  const plain = plainContent(page)
  if (plain) return plain
  const model = loadModel()
  const features = new Features(new Measures(page), model)
  return chooseLines(features, marginsOf(features, oddsOf(features, model.trees)))
}
