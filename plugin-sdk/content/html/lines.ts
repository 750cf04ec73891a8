import type { Block } from '../../document.ts'
import { SkipDocument } from '../../errors.ts'
import { collapseSpaces, unifyLineEnds } from '../whitespace.ts'
import type { Box, Line } from './box.ts'

/** Each line or box takes about 200 bytes, however short its markup. */
export const MAX_BLOCKS = 1_000_000
/** Unlike `st` or `®`, this would run into what it follows: 2^64 must not read as 264. */
const exponent = /^(?:[-−+\d]|[a-z]\b)/i
const NEWLINE = 0x0a
const SPACE = 0x20

const isSpace = (code: number) =>
  code <= SPACE || code === 0xa0 || (code >= 0x2000 && code <= 0x200a) || code === 0x3000

/** Whether a span of text has only lone, plain spaces. Looking costs less than a replacement. */
function isCollapsed(text: string, start: number, end: number): boolean {
  for (let at = start; at < end; at++) {
    const code = text.charCodeAt(at)
    if (isSpace(code) && (code !== SPACE || isSpace(text.charCodeAt(at + 1)))) return false
  }
  return true
}

/** Gathers pieces of text into lines. */
export class LineWriter {
  readonly lines: Line[] = []
  // These describe the line at hand, or the next one.
  anchor: string | undefined
  language: string | undefined
  leadClass = ''
  isBold = false
  images = 0
  controls = 0
  /** Whether the next text is a superscript. */
  isRaised = false

  private text = ''
  /** The box in which the line at hand began, once it has any text. */
  private box: Box | undefined
  private links: Block[] | undefined
  private href: string | undefined
  private linkStart: number | undefined
  private owesSpace = false
  private breaks = 0
  private endsInNewline = false
  private owesNewline = false

  get isAtStart(): boolean {
    return this.box === undefined
  }

  add(piece: string, box: Box): void {
    if (box.isCode) return this.addCode(piece, box)
    let start = 0
    let end = piece.length
    while (start < end && isSpace(piece.charCodeAt(start))) start++
    if (start > 0) this.owesSpace = true
    if (start === end) return
    while (isSpace(piece.charCodeAt(end - 1))) end--

    const text = isCollapsed(piece, start, end) ? piece.slice(start, end) : collapseSpaces(piece)
    if (this.box) {
      if (this.owesSpace) this.text += ' '
      else if (this.isRaised && exponent.test(text)) this.text += '^'
    }
    this.box ??= box
    this.linkStart ??= this.text.length
    this.text += text
    this.isRaised = false
    this.owesSpace = end < piece.length
  }

  /** Makes the text from here on lead to `href`, or with none, nowhere. */
  linkTo(href: string | undefined): void {
    if (this.href !== undefined && this.linkStart !== undefined) {
      const link: Block = {
        type: 'link',
        start: this.linkStart,
        end: this.text.length,
        href: this.href,
      }
      if (this.links) this.links.push(link)
      else this.links = [link]
    }
    this.href = href
    this.linkStart = undefined
  }

  /** Highlighters put each line of code in an element, with or without a newline between them. */
  startCodeLine(): void {
    if (!this.endsInNewline && !this.isAtStart) this.text += '\n'
    this.endsInNewline = true
    this.owesNewline = false
  }

  endCodeLine(): void {
    this.owesNewline = true
  }

  /** Ends the line as `<br>` does. */
  addBreak(): void {
    const breaks = this.isAtStart ? 0 : 1
    this.end()
    this.breaks = breaks
  }

  end(): void {
    const { box } = this
    if (box) {
      this.linkTo(this.href)
      this.push(box)
      this.box = this.links = this.anchor = this.language = undefined
      this.text = ''
      this.images = this.controls = 0
    }
    this.leadClass = ''
    this.isBold = false
    this.breaks = 0
  }

  private addCode(piece: string, box: Box): void {
    if (this.owesNewline && piece.charCodeAt(0) !== NEWLINE) this.startCodeLine()
    this.owesNewline = this.isRaised = false
    this.endsInNewline = piece.charCodeAt(piece.length - 1) === NEWLINE
    this.box ??= box
    this.text += piece
  }

  private push(box: Box): void {
    const text = box.isCode ? trimCode(this.text) : this.text
    if (text === '') return
    if (this.lines.length === MAX_BLOCKS) {
      throw new SkipDocument('the page has over a million lines')
    }
    this.lines.push({
      type: box.isCode ? 'code' : 'text',
      text,
      box,
      links: this.links,
      anchor: this.anchor,
      language: this.language,
      followsBreak: this.breaks === 1,
      leadClass: this.leadClass,
      isBold: this.isBold,
      images: this.images,
      controls: this.controls,
    })
  }
}

function trimCode(code: string): string {
  return unifyLineEnds(code)
    .replace(/^\s*\n/, '')
    .trimEnd()
}
