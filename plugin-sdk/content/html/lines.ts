import type { Block } from '../../document.ts'
import { SkipDocument } from '../../errors.ts'
import { unifyLineEnds } from '../whitespace.ts'
import type { Box, Line } from './box.ts'
import { PageText, skipSpaces } from './page-text.ts'

/** Each line or box takes about 200 bytes, however short its markup. */
export const MAX_BLOCKS = 1_000_000
/** Unlike `st` or `®`, this would run into what it follows: 2^64 must not read as 264. */
export const exponent = /^(?:[-−+\d]|[a-z]\b)/i
const NEWLINE = 0x0a
const SPACE = 0x20
const CARET = 0x5e

/** Gathers pieces of text into lines. */
export class LineWriter {
  /** They have no `text` until `finish`. */
  readonly lines: Line[] = []
  readonly prose = new PageText()
  // These describe the line at hand, or the next one.
  anchor: string | undefined = undefined
  language: string | undefined = undefined
  leadStart = 0
  leadEnd = 0
  isBold = false
  images = 0
  controls = 0
  /** Whether the next text is a superscript. */
  isRaised = false

  /** Where each line, and the one at hand, starts in the decoded prose. */
  private readonly offsets = [0]
  private offset = 0
  private start = 0
  /** The box in which the line at hand began, once it has any text. */
  private box: Box | undefined = undefined
  private links: Block[] | undefined = undefined
  private href: string | undefined = undefined
  private linkStart = -1
  private followsBreak = false
  private pendingSpace = false
  private pendingNewline = false

  get isAtStart(): boolean {
    return this.box === undefined
  }

  add(bytes: Buffer, start: number, end: number, box: Box): void {
    if (box.isCode) return this.addCode(bytes, start, end, box)
    const first = skipSpaces(bytes, start, end)
    if (first > start) this.pendingSpace = true
    if (first === end) return

    const { prose } = this
    if (this.isAtStart) this.box = box
    else if (this.pendingSpace) prose.addCharacter(SPACE)
    else if (this.isRaised && exponent.test(bytes.toString('utf8', first, end)))
      prose.addCharacter(CARET)
    if (this.linkStart < 0) this.linkStart = prose.length - this.offset
    this.isRaised = false
    this.pendingSpace = prose.addCollapsed(bytes, first, end)
  }

  addSpace(): void {
    this.pendingSpace = true
  }

  /** Makes the text from here on lead to `href`, or with none, nowhere. */
  linkTo(href: string | undefined): void {
    if (this.href !== undefined && this.linkStart >= 0) {
      const end = this.prose.length - this.offset
      const link: Block = { type: 'link', start: this.linkStart, end, href: this.href }
      if (this.links) this.links.push(link)
      else this.links = [link]
    }
    this.href = href
    this.linkStart = -1
  }

  /** Highlighters put each line of code in an element, with or without a newline between them. */
  startCodeLine(): void {
    const { prose } = this
    if (!this.isAtStart && prose.bytes[prose.size - 1] !== NEWLINE) prose.addCharacter(NEWLINE)
    this.pendingNewline = false
  }

  endCodeLine(): void {
    this.pendingNewline = true
  }

  /** Does what `<br>` does. */
  addBreak(): void {
    const isLone = !this.isAtStart
    if (this.box?.isCode) return this.prose.addCharacter(NEWLINE)
    this.end()
    this.followsBreak = isLone
  }

  end(): void {
    if (this.box) {
      this.linkTo(this.href)
      this.push(this.box)
      this.box = this.links = this.anchor = this.language = undefined
      this.images = this.controls = 0
    }
    this.leadStart = this.leadEnd = 0
    this.isBold = this.followsBreak = this.pendingNewline = false
  }

  finish(): void {
    this.end()
    const { lines, offsets } = this
    const all = this.prose.toString()
    for (let at = 0; at < lines.length; at++) {
      const line = lines[at] as Line
      const text = all.slice(offsets[at], offsets[at + 1])
      line.text = line.type === 'code' ? trimCode(text) : text
      if (line.links && line.box.headingLevel > 0) dropPermalinkSign(line)
    }
  }

  private addCode(bytes: Buffer, start: number, end: number, box: Box): void {
    if (this.pendingNewline && bytes[start] !== NEWLINE) this.startCodeLine()
    this.pendingNewline = this.isRaised = false
    this.box ??= box
    this.prose.addVerbatim(bytes, start, end)
  }

  private push(box: Box): void {
    if (this.lines.length === MAX_BLOCKS) {
      throw new SkipDocument('the page has over a million lines')
    }
    const { size, length } = this.prose
    this.lines.push({
      type: box.isCode ? 'code' : 'text',
      text: '',
      start: this.start,
      end: size,
      box,
      links: this.links,
      anchor: this.anchor,
      language: this.language,
      followsBreak: this.followsBreak,
      leadStart: this.leadStart,
      leadEnd: this.leadEnd,
      isBold: this.isBold,
      images: this.images,
      controls: this.controls,
    })
    this.start = size
    this.offset = length
    this.offsets.push(length)
  }
}

function trimCode(code: string): string {
  return unifyLineEnds(code)
    .replace(/^\s*\n/, '')
    .trimEnd()
}

/** Takes out the `#` or `¶` by which a heading links to itself. */
function dropPermalinkSign(line: Line): void {
  const { text, links = [] } = line
  const isSign = ({ start, end, href }: Block) =>
    href?.startsWith('#') && end - start <= 2 && !/[\p{L}\p{N}]/u.test(text.slice(start, end))
  const sign = links.find(isSign)
  if (!sign) return
  line.text = (text.slice(0, sign.start) + text.slice(sign.end)).trim()
  line.links = undefined
}
