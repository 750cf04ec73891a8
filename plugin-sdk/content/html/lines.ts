import type { Block } from '../../document.ts'
import { SkipDocument } from '../../errors.ts'
import { collapseSpaces, unifyLineEnds } from '../whitespace.ts'
import type { Box, Line } from './box.ts'

/** Each line or box takes about 200 bytes, however short its markup. */
export const MAX_BLOCKS = 1_000_000
/** Unlike `st` or `®`, this would run into what it follows: 2^64 must not read as 264. */
const exponent = /^(?:[-−+\d]|[a-z]\b)/i
const space = /\s/
const NEWLINE = 0x0a

const isSpace = (code: number) =>
  code <= 0x20 || (code >= 0xa0 && space.test(String.fromCharCode(code)))

function isBlank(text: string): boolean {
  for (let at = 0; at < text.length; at++) if (!isSpace(text.charCodeAt(at))) return false
  return true
}

/** Moves spans of `raw` to where their text lies once its white space is collapsed. */
function collapseSpans(raw: string, spans: Block[]): void {
  let at = 0
  let length = 0
  let owesSpace = false
  for (const span of spans) {
    let start = -1
    for (; at < span.end; at++) {
      if (isSpace(raw.charCodeAt(at))) {
        owesSpace = length > 0
        continue
      }
      if (owesSpace) length++
      owesSpace = false
      if (start < 0 && at >= span.start) start = length
      length++
    }
    span.start = start < 0 ? length : start
    span.end = length
  }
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
  private linkStart = 0
  private breaks = 0
  private endsInNewline = false
  private owesNewline = false

  get isAtStart(): boolean {
    return this.box === undefined
  }

  add(text: string, box: Box): void {
    if (box.isCode) {
      if (this.owesNewline && text.charCodeAt(0) !== NEWLINE) this.startCodeLine()
      this.owesNewline = false
      this.endsInNewline = text.charCodeAt(text.length - 1) === NEWLINE
    } else if (this.isAtStart && isBlank(text)) {
      return
    }
    if (this.isRaised) {
      this.isRaised = false
      if (!this.isAtStart && exponent.test(text)) this.text += '^'
    }
    this.box ??= box
    this.text += text
  }

  /** Makes the text from here on lead to `href`, or with none, nowhere. */
  linkTo(href: string | undefined): void {
    const end = this.text.length
    if (this.href !== undefined && end > this.linkStart) {
      this.links ??= []
      this.links.push({ type: 'link', start: this.linkStart, end, href: this.href })
    }
    this.href = href
    this.linkStart = end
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
      this.linkStart = this.images = this.controls = 0
    }
    this.leadClass = ''
    this.isBold = false
    this.breaks = 0
  }

  private push(box: Box): void {
    const text = box.isCode ? trimCode(this.text) : collapseSpaces(this.text)
    if (text === '') return
    if (this.lines.length === MAX_BLOCKS) {
      throw new SkipDocument('the page has over a million lines')
    }
    const links = box.isCode ? undefined : this.links
    if (links && text.length !== this.text.length) collapseSpans(this.text, links)
    this.lines.push({
      type: box.isCode ? 'code' : 'text',
      text,
      box,
      links,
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
