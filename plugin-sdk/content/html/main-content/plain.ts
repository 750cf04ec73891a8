import { type Box, type Line, lengthOf, type Zone } from '../box.ts'
import { Says } from '../conventions.ts'
import type { ScannedPage } from '../page-scanner.ts'

const clutterTags = new Set(['aside', 'form', 'footer', 'dialog'])
/** Cards, teasers and widgets come with pictures. */
const MAX_IMAGES = 4
const MIN_PARAGRAPH_LENGTH = 60
/** So many links above the first heading, on a page that marks no main content, may be a menu. */
const MENU_LENGTH = 3

export const isNote = (box: Box) => (box.says & (Says.note | Says.footnote)) !== 0

/** Whether a box has a tag or a name that clutter often has. */
export function mayBeClutter(box: Box): boolean {
  // On a manual's plain pages, a table of contents is often all that a chapter has.
  const isContents = box.zone === 'main' && (box.says & Says.contents) !== 0
  return (
    isContents ||
    (box.says & Says.clutter) !== 0 ||
    (clutterTags.has(box.kind.name) && !isNote(box))
  )
}

const imagesIn = (lines: Line[]) => lines.reduce((sum, { images }) => sum + images, 0)

/** A `<main>` may hold a mere card, with the content beside it. */
function mayBeCard(main: Line[], body: Line[]): boolean {
  const hasTitle = (lines: Line[]) => lines.some(({ box }) => box.headingLevel === 1)
  const paragraphs = body.filter(({ text }) => text.length >= MIN_PARAGRAPH_LENGTH)
  const isRivalled = lengthOf(body) > lengthOf(main) || lengthOf(paragraphs) > lengthOf(main) / 5
  return isRivalled || (hasTitle(body) && !hasTitle(main))
}

function hasMenu(lines: Line[]): boolean {
  const heading = lines.findIndex(({ box }) => box.headingLevel > 0)
  const top = lines.slice(0, heading < 0 ? 2 * MENU_LENGTH : heading)
  return top.reduce((sum, { links }) => sum + (links?.length ?? 0), 0) >= MENU_LENGTH
}

/**
 * The content of a page that shows no sign of clutter, as most manuals do. Its markup is trusted,
 * so the model need not run.
 */
export function plainContent({ lines, boxes, visible }: ScannedPage): Line[] | undefined {
  const inZone = (zone: Zone) => lines.filter(({ box }, at) => box.zone === zone && visible[at])
  const [main, body] = [inZone('main'), inZone('body')]
  const content = main.length > 0 ? main : body
  const zone = content[0]?.box.zone
  if (!zone) return []
  if (zone === 'main' ? mayBeCard(main, body) : hasMenu(body)) return undefined
  if (imagesIn(main) + imagesIn(body) > MAX_IMAGES) return undefined

  let articles = 0
  for (const box of boxes) {
    const count = box.endLine - box.firstLine
    if (box.zone !== zone || count === 0 || box.parent?.zone !== zone) continue
    if (box.kind.name === 'article') articles++
    if (count < content.length && (articles > 1 || mayBeClutter(box))) return undefined
  }
  return content
}
