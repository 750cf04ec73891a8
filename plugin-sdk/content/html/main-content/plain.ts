import type { Box, Line } from '../box.ts'
import type { ScannedPage } from '../page-scanner.ts'

const clutterTags = new Set(['aside', 'form', 'footer', 'dialog'])
/** Cards, teasers and widgets come with pictures. */
const MAX_IMAGES = 4
/** So many links in a row, at either end of a page that marks no main content, may be a menu. */
const MENU_LENGTH = 3

/** Whether a box has a tag or a name that clutter often has. */
export function mayBeClutter(box: Box): boolean {
  return box.isNamedAsClutter || clutterTags.has(box.kind.name)
}

function isLink({ text, links = [] }: Line): boolean {
  return links.reduce((sum, { start, end }) => sum + end - start, 0) > text.length / 2
}

function hasMenu(lines: Line[]): boolean {
  const ends = [lines.slice(0, 2 * MENU_LENGTH), lines.slice(-2 * MENU_LENGTH)]
  return ends.some((end) => end.filter(isLink).length >= MENU_LENGTH)
}

/**
 * The content of a page that shows no sign of clutter, as most manuals do. Its markup is taken at
 * its word, which loses nothing and takes no time.
 */
export function plainContent({ lines, boxes, visible }: ScannedPage): Line[] | undefined {
  const zones = { main: [] as Line[], body: [] as Line[], frame: [] as Line[] }
  const lengths = { main: 0, body: 0, frame: 0 }
  let images = 0
  for (const [at, line] of lines.entries()) {
    if (!visible[at]) continue
    const { zone } = line.box
    zones[zone].push(line)
    lengths[zone] += line.text.length
    if (zone !== 'frame') images += line.images
  }
  if (lengths.main + lengths.body === 0) return zones.frame
  // A `<main>` may hold a mere card, with the content beside it.
  const zone = lengths.main > 0 ? 'main' : 'body'
  if (images > MAX_IMAGES || (zone === 'main' && lengths.body > lengths.main)) return undefined
  if (zone === 'body' && hasMenu(zones.body)) return undefined

  let articles = 0
  for (const box of boxes) {
    const count = box.endLine - box.firstLine
    if (box.zone !== zone || count === 0 || box.parent?.zone !== zone) continue
    if (box.kind.name === 'article') articles++
    if (count < zones[zone].length && (articles > 1 || mayBeClutter(box))) return undefined
  }
  return zones[zone]
}
