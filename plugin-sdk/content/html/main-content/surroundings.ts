import type { Box, Line } from '../box.ts'
import { type Measures, ratio } from './measures.ts'
import { boxTerms, sayOf, scoreOf, type Weights } from './terms.ts'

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
  likes: number
  /** The nearest `<article>`, and the smallest box that also holds the page's title. */
  article: Box | undefined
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

const teasersName = /\b(?:related|recommend|upsell)/i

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
export function coreOf({ page, prose, size }: Measures, share: number): Box {
  const sums = prose.total > 0 ? prose : size
  return page.boxes.findLast((box) => sums.within(box) >= share * sums.total) as Box
}

function holdsTeasers(box: Box, measures: Measures): boolean {
  return box.isNamedAsClutter && teasersName.test(box.className) && measures.shareOf(box) < 0.8
}

function widerThan(parent: Place, lines: number, { count }: Measures): Place {
  let wider = parent
  // Each step but the first doubles the lines, so there are few.
  while (wider.wider !== wider && count.within(wider.box) < 2 * lines) wider = wider.wider
  return wider
}

/** The place of each box that holds a candidate line, by its index. */
export function placesOf(measures: Measures, title: number, names: Weights): Place[] {
  const { count, page } = measures
  const places: Place[] = []
  const paths = new Map<string, number>()
  const scores = new Map<string, number>()
  const likes = new Map<number, number>()
  const siblingKey = ({ box, path }: Place) => path * page.boxes.length + (box.parent?.index ?? 0)

  for (const box of page.boxes) {
    // An inline box may begin and end within one line.
    if (box.parent && count.between(box.firstLine, box.endLine + 1) === 0) continue
    const parent = box.parent && (places[box.parent.index] as Place)
    const key = `${parent?.path} ${box.kind.name} ${/^[^\s\d]*/.exec(box.className)}`
    if (!paths.has(key)) paths.set(key, paths.size)
    const spelling = `${box.kind.name} ${box.role} ${box.label} ${box.id} ${box.className}`
    if (!scores.has(spelling)) scores.set(spelling, scoreOf(boxTerms(box), names))
    const name = (scores.get(spelling) as number) * sayOf(box, measures)
    const landmark = landmarks.indexOf(box.kind.name)
    const holdsTitle = box.firstLine <= title && title < box.endLine

    const place: Place = {
      box,
      wider: parent as Place,
      depth: (parent?.depth ?? 0) + 1,
      path: paths.get(key) as number,
      repeated: undefined,
      likes: 0,
      article: box.kind.name === 'article' ? box : parent?.article,
      withTitle: holdsTitle || !parent ? box : parent.withTitle,
      name,
      nameSum: name + (parent?.nameSum ?? 0),
      nameMin: Math.min(name, parent?.nameMin ?? 0),
      nameMax: Math.max(name, parent?.nameMax ?? 0),
      clutterShare: box.isNamedAsClutter ? measures.shareOf(box) : (parent?.clutterShare ?? 2),
      isTeaser: parent?.isTeaser || (!holdsTitle && holdsTeasers(box, measures)),
      landmarks: (parent?.landmarks ?? 0) | (landmark < 0 ? 0 : 1 << landmark),
    }
    place.wider = parent ? widerThan(parent, Math.max(count.within(box), 1), measures) : place
    places[box.index] = place
    if (count.within(box) > 1) likes.set(siblingKey(place), (likes.get(siblingKey(place)) ?? 0) + 1)
  }

  places.forEach((place) => {
    const { box } = place
    place.likes = count.within(box) > 1 ? (likes.get(siblingKey(place)) as number) : 0
    place.repeated = place.likes >= 3 ? place : box.parent && places[box.parent.index]?.repeated
  })
  return places
}
