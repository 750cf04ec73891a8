import type { Block } from '../../document.ts'
import type { ElementKind } from './elements.ts'
import type { Grid } from './grid.ts'

/** Where on a page some text stands. `frame` is navigation, banners and footers. */
export type Zone = 'main' | 'body' | 'frame'

/** An element that holds lines. What it inherits is copied from its parent, so that nothing has to search its ancestors. */
export class Box {
  /** Its place among the page's boxes. A parent comes before its children. */
  index = 0
  id = ''
  /** Where the value of its `class` lies in the page. */
  classStart = 0
  classEnd = 0
  role = ''
  /** Where its start tag lies in the page. */
  tagStart = 0
  tagEnd = 0
  /** What its names say of it, as bits of `Says`. */
  says = 0
  /** Its lines are those from `firstLine` up to `endLine`. */
  firstLine = 0
  endLine = 0
  /** An ordered list's next number, or an item's own. */
  number: number | undefined = undefined

  zone: Zone = 'body'
  /** The nearest box, itself included, that is a list item; and the same for one that is hidden. */
  item: Box | undefined = undefined
  hidden: Box | undefined = undefined
  grid: Grid | undefined = undefined
  headingLevel = 0
  isCode = false
  isQuoted = false
  inNoscript = false
  /** Whether a `<footer>` here belongs to an article or the like, and not to the site. */
  ownsFooter = false
  /** Whether its text is never shown, as that of a script. */
  isUnseen = false
  /** Whether it is unseen only for being in a frame, which may yet hold the main content. */
  isSkipped = false

  constructor(
    readonly kind: ElementKind,
    readonly parent: Box | undefined,
  ) {
    if (!parent) return
    this.zone = parent.zone
    this.item = parent.item
    this.hidden = parent.hidden
    this.grid = parent.grid
    this.headingLevel = parent.headingLevel
    this.isCode = parent.isCode
    this.isQuoted = parent.isQuoted
    this.inNoscript = parent.inNoscript
    this.ownsFooter = parent.ownsFooter
    this.isUnseen = parent.isUnseen
    this.isSkipped = parent.isSkipped
  }
}

/** The smallest piece of a page that is kept or left out: a line of prose, or a whole table or listing. */
export interface Line {
  type: 'text' | 'code' | 'table'
  text: string
  /** Where its bytes lie in the layout's `prose`. */
  start: number
  end: number
  box: Box
  /** Spans of `text`. */
  links: Block[] | undefined
  anchor: string | undefined
  language: string | undefined
  /** Whether only one `<br>` divides it from the line before. */
  followsBreak: boolean
  /** Where the class of the inline element that it starts in lies in the page. */
  leadStart: number
  leadEnd: number
  isBold: boolean
  /** How many images, and how many form controls, there are since the line before. */
  images: number
  controls: number
}

/** A page as boxes and lines, each in the order of the source. */
export interface Layout {
  boxes: Box[]
  lines: Line[]
  /** Marks with 1 each line that a visitor sees or can open, and that is not part of a table's. */
  visible: Uint8Array
  /** The page in UTF-8; and the text of all its lines, until the next page is scanned. */
  html: Buffer
  prose: Buffer
  /** How many bytes of long paragraphs there are in the frames that were skipped. */
  skippedProse: number
}

export const lengthOf = (lines: Line[]) => lines.reduce((sum, { text }) => sum + text.length, 0)

/** A box's `class`. Few boxes are asked for it, so it is not kept. */
export function classOf(box: Box | undefined, html: Buffer): string {
  return box ? html.toString('latin1', box.classStart, box.classEnd) : ''
}
