import type { Line } from '../box.ts'
import type { Features } from './features.ts'

/** A line is kept from a chance of 3 in 10, since losing content is worse than keeping clutter. */
const THRESHOLD = Math.log(3 / 7)
/** On a page where nothing is likely, lines this close to the best are kept. */
const NEAR_BEST = 1.5
/** The margin of a line that a rule is sure of. */
const SURE = 3

/** Code, and a table of more than links, are rare in clutter and costly to lose. */
function isSurelyContent(features: Features, at: number): boolean {
  const { page, size, linkSize } = features.measures
  const { type, box } = page.lines[at] as Line
  if (type !== 'table') return type === 'code'
  const { landmarks, clutterShare } = features.placeOf(at)
  const isAside = landmarks !== 0 || clutterShare < 0.5
  return !isAside && (box.zone === 'main' || linkSize.at(at) < size.at(at) / 2)
}

/** Manuals put abstracts and digressions in `<aside>`, which elsewhere holds clutter. */
function isDigression(features: Features, at: number): boolean {
  const { measures } = features
  const { aside, clutterShare } = features.placeOf(at)
  if (aside?.parent?.kind.name !== 'section' || aside.zone !== 'main' || clutterShare < 0.5)
    return false
  const { size, linkSize, images, controls } = measures
  const isBare = images.within(aside) + controls.within(aside) === 0
  return isBare && linkSize.within(aside) < size.within(aside) / 3
}

/** A bare link above the title is in a menu, and so is a listed one that shares no box with the title. */
function isInMenu(features: Features, at: number): boolean {
  const { measures, title } = features
  const { page, size, linkSize, prose } = measures
  const { box } = page.lines[at] as Line
  if (linkSize.at(at) < 0.8 * size.at(at) || box.headingLevel > 0) return false
  if (page.lines[title]?.box.headingLevel !== 1 || prose.total < size.total / 2) return false
  const isApart = !features.placeOf(at).withTitle.parent && page.lines[title].box.parent?.parent
  return at < title ? prose.upTo(title) < prose.total / 5 : Boolean(box.item && isApart)
}

/** For each candidate line, how far the model and a few rules favour keeping it. Below 0, they do not. */
export function marginsOf(features: Features, odds: Float32Array): Float32Array {
  const { candidates } = features.measures
  const best = candidates.reduce((most, at) => Math.max(most, odds[at] as number), -Infinity)
  const threshold = Math.min(THRESHOLD, best - NEAR_BEST)
  const margins = new Float32Array(odds.length)
  for (const at of candidates) {
    const margin = (odds[at] as number) - threshold
    if (isSurelyContent(features, at) || isDigression(features, at))
      margins[at] = Math.max(margin, 1)
    else if (isInMenu(features, at)) margins[at] = Math.min(margin, -SURE)
    else margins[at] = features.placeOf(at).isTeaser ? margin - 2 * SURE : margin
  }
  return margins
}
