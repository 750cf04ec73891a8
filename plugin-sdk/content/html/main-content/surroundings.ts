import type { Box, Line } from '../box.ts'
import { Says } from '../conventions.ts'
import { mix, type TermTable } from '../terms.ts'
import { type Measures, ratio } from './measures.ts'
import { boxTerms, sayOf, scoreOf } from './vocabulary.ts'

/** Where a box stands among the others. */
export interface Place {
  box: Box
  /** The nearest place above with at least twice as many lines. */
  wider: Place
  depth: number
  /** Boxes on the same path of tags and classes share a number. */
  path: number
  /** The nearest box, itself included, that is one of several alike, such as a card or a post. */
  repeated: Place | undefined
  /** How many boxes of several lines share its parent and its path. */
  similarCount: number
  /** The nearest `<article>` and `<aside>`, and the smallest box that also holds the page's title. */
  article: Box | undefined
  aside: Box | undefined
  withTitle: Box
  /** The score of its own name; and the sum, the least and the most from the root down. */
  name: number
  nameSum: number
  nameMin: number
  nameMax: number
  /** The share of the page in the smallest box around it that is named as clutter, or else 2. */
  clutterShare: number
  /** Whether it is in a box that is named as holding teasers of other pages. */
  isTeaser: boolean
  /** A bit for each of `landmarks` that it is in. */
  landmarks: number
}

export const landmarks = [
  'aside',
  'header',
  'footer',
  'form',
  'figure',
  'button',
  'label',
  'noscript',
]

/** The line that repeats the page's `<title>`, or else its first `<h1>`, or else its first line. */
export function titleLine({ page, candidates }: Measures): number {
  const title = page.title?.toLowerCase() ?? ''
  let best = candidates[0] ?? 0
  let bestScore = 0
  for (const at of candidates) {
    const { text, box } = page.lines[at] as Line
    if (box.headingLevel === 0) continue
    const overlap = title.includes(text.toLowerCase()) ? ratio(text.length, title.length) : 0
    const score = 2 * overlap + (box.headingLevel === 1 ? 1 : 0)
    if (score > bestScore) [best, bestScore] = [at, score]
  }
  return best
}

/** The deepest box with this share of the page's prose. */
export function coreOf(places: Place[], { prose, size }: Measures, share: number): Place {
  const sums = prose.total > 0 ? prose : size
  return places.findLast((place) => place && sums.within(place.box) >= share * sums.total) as Place
}

/** Goes by the first class, up to any digit, since the others often tell one item from the next. */
function pathOf({ kind, classStart, classEnd }: Box, above: number, html: Buffer): number {
  let path = mix(above, kind.index)
  for (let at = classStart; at < classEnd; at++) {
    const code = html[at] as number
    if (code <= 0x39 && code !== 0x2d) break
    path = mix(path, code)
  }
  return path
}

/** Marks each box that a candidate line begins in, and those around it. */
function occupiedBoxes({ page, candidates }: Measures): Uint8Array {
  const isOccupied = new Uint8Array(page.boxes.length)
  for (const at of candidates) {
    let box = page.lines[at]?.box
    for (; box && !isOccupied[box.index]; box = box.parent) isOccupied[box.index] = 1
  }
  return isOccupied
}

function widerThan(parent: Place, lines: number, { count }: Measures): Place {
  let wider = parent
  // Each step but the first doubles the lines, so there are few.
  while (wider.wider !== wider && count.within(wider.box) < 2 * lines) wider = wider.wider
  return wider
}

/** The place of each box that holds a candidate line, by its index. */
export function placesOf(measures: Measures, title: number, names: TermTable): Place[] {
  const { count, page } = measures
  const places = new Array<Place>(page.boxes.length)
  const isOccupied = occupiedBoxes(measures)
  const siblings = new Map<number, number>()
  const siblingKey = ({ box, path }: Place) => mix(path, box.parent?.index ?? 0)

  for (const box of page.boxes) {
    if (box.parent && !isOccupied[box.index]) continue
    const parent = box.parent && (places[box.parent.index] as Place)
    const name = scoreOf(boxTerms(box, page), names) * sayOf(box, measures)
    const share = measures.shareOf(box)
    const landmark = landmarks.indexOf(box.kind.name)
    const holdsTitle = box.firstLine <= title && title < box.endLine

    const place: Place = {
      box,
      wider: parent as Place,
      depth: (parent?.depth ?? 0) + 1,
      path: pathOf(box, parent?.path ?? 0, page.html),
      repeated: undefined,
      similarCount: 0,
      article: box.kind.name === 'article' ? box : parent?.article,
      aside: box.kind.name === 'aside' ? box : parent?.aside,
      withTitle: holdsTitle || !parent ? box : parent.withTitle,
      name,
      nameSum: name + (parent?.nameSum ?? 0),
      nameMin: Math.min(name, parent?.nameMin ?? 0),
      nameMax: Math.max(name, parent?.nameMax ?? 0),
      clutterShare: box.says & Says.clutter ? share : (parent?.clutterShare ?? 2),
      isTeaser: parent?.isTeaser || (!holdsTitle && share < 0.8 && (box.says & Says.teasers) !== 0),
      landmarks: (parent?.landmarks ?? 0) | (landmark < 0 ? 0 : 1 << landmark),
    }
    place.wider = parent ? widerThan(parent, Math.max(count.within(box), 1), measures) : place
    places[box.index] = place
    if (count.within(box) > 1)
      siblings.set(siblingKey(place), (siblings.get(siblingKey(place)) ?? 0) + 1)
  }

  places.forEach((place) => {
    const { box } = place
    place.similarCount = count.within(box) > 1 ? (siblings.get(siblingKey(place)) as number) : 0
    place.repeated =
      place.similarCount >= 3 ? place : box.parent && places[box.parent.index]?.repeated
  })
  return places
}
