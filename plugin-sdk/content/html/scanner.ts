// Reading HTML is most of a crawl's cost. General tokenizers visit every character and build every
// attribute; this one jumps from tag to tag, and makes a string of an attribute only on request.
// It reads UTF-8 as it is, since most of a page is markup and scripts that need never be decoded.

import { isAscii } from 'node:buffer'
import { decodeHTML, decodeHTMLAttribute } from 'entities/decode'
import { type ElementKind, kindOf } from './elements.ts'
import { mix } from './terms.ts'

/** The tag being reported. It is valid only during the call. */
export interface Tag {
  /** Where it lies in the page. */
  readonly start: number
  readonly end: number
  readonly selfClosing: boolean
  /** The decoded value of an attribute, by its lower-case name. */
  attribute(name: string): string | undefined
  /** Whether it has this attribute. If so, the bytes of its value are at `valueStart`. */
  has(name: string): boolean
  readonly valueStart: number
  readonly valueEnd: number
}

/** Receives tags as they are written: nothing is balanced or implied. */
export interface MarkupHandler {
  open(kind: ElementKind, tag: Tag): void
  close(kind: ElementKind, tag: Tag): void
  /** Text with its entities decoded. The bytes are valid only during the call. */
  text(bytes: Buffer, start: number, end: number): void
}

const SPACE = 0x20
const BANG = 0x21
const DOUBLE_QUOTE = 0x22
const SINGLE_QUOTE = 0x27
const HYPHEN = 0x2d
const SLASH = 0x2f
const LESS = 0x3c
const EQUALS = 0x3d
const GREATER = 0x3e
const QUESTION = 0x3f
const LOWER_CASE_BIT = 0x20

const isLetter = (code: number) =>
  (code | LOWER_CASE_BIT) >= 0x61 && (code | LOWER_CASE_BIT) <= 0x7a
const isInName = (code: number) => code > SPACE && code !== GREATER && code !== SLASH

/** Whether a lower-case name is at `start`, in any case. */
function hasName(bytes: Uint8Array, start: number, name: string): boolean {
  for (let index = 0; index < name.length; index++) {
    if (((bytes[start + index] as number) | LOWER_CASE_BIT) !== name.charCodeAt(index)) return false
  }
  return true
}

const commentEnd = /--!?>/g
/** Holds a piece of text once its entities are decoded. Most pieces fit. */
const decoded = Buffer.allocUnsafeSlow(8192)

class Scanner implements Tag {
  start = 0
  selfClosing = false
  valueStart = 0
  valueEnd = 0
  private at = 0
  private nextAmpersand = -1
  /** Four offsets for each attribute of the current tag: where its name and value start and end. */
  private readonly offsets: number[] = []
  private offsetCount = 0
  /** A bit for the first letter and length of each attribute, since most that are asked for are absent. */
  private initials = 0
  /** The attribute that was read last. Every link's `href` is asked for twice. */
  private lastName = ''
  private lastValue = ''

  /** The page with a character for each byte, which is quicker than a buffer to search and slice. */
  private readonly html: string
  private readonly isAscii: boolean

  constructor(
    private readonly bytes: Buffer,
    private readonly handler: MarkupHandler,
  ) {
    this.html = bytes.toString('latin1')
    this.isAscii = isAscii(bytes)
  }

  get end(): number {
    return this.at
  }

  run(): void {
    const { html } = this
    while (this.at < html.length) {
      const start = this.nextTag()
      this.readText(start)
      if (start + 1 >= html.length) {
        this.readText(html.length)
        break
      }
      this.start = start
      const next = this.byteAt(start + 1)
      if (isLetter(next)) this.readStartTag(start + 1)
      else if (next === SLASH && isLetter(this.byteAt(start + 2))) this.readEndTag(start + 2)
      else if (html.startsWith('<!--', start)) this.skipComment(start)
      else if (next === BANG || next === QUESTION || next === SLASH) this.skipDeclaration(start)
      else this.readText(start + 1)
    }
  }

  has(name: string): boolean {
    if ((this.initials & (1 << (name.charCodeAt(0) + name.length))) === 0) return false
    const { bytes, offsets } = this
    for (let index = 0; index < this.offsetCount; index += 4) {
      const start = offsets[index] as number
      if (offsets[index + 1] !== start + name.length || !hasName(bytes, start, name)) continue
      this.valueStart = offsets[index + 2] as number
      this.valueEnd = offsets[index + 3] as number
      return true
    }
    return false
  }

  attribute(name: string): string | undefined {
    if (name === this.lastName) return this.lastValue
    if (!this.has(name)) return undefined
    this.lastName = name
    this.lastValue = this.decode(this.valueStart, this.valueEnd)
    if (this.hasEntityBefore(this.valueEnd)) this.lastValue = decodeHTMLAttribute(this.lastValue)
    return this.lastValue
  }

  private decode(start: number, end: number): string {
    const { bytes } = this
    let bits = 0
    if (!this.isAscii) for (let at = start; at < end; at++) bits |= bytes[at] as number
    return bits < 0x80 ? this.html.slice(start, end) : bytes.toString('utf8', start, end)
  }

  /** Whether there may be an entity between the start of the current tag or text and `end`. */
  private hasEntityBefore(end: number): boolean {
    if (this.nextAmpersand < this.start) this.nextAmpersand = this.find('&', this.start)
    return this.nextAmpersand < end
  }

  /** Past the end, it is as if the open tag were closed. */
  private byteAt(at: number): number {
    return at < this.bytes.length ? (this.bytes[at] as number) : GREATER
  }

  private nextTag(): number {
    // Most tags follow another, or a line break, and there a search costs more than a look.
    const { at } = this
    if (this.byteAt(at) === LESS) return at
    if (this.byteAt(at + 1) === LESS) return at + 1
    return this.find('<', at)
  }

  private find(text: string, from: number): number {
    const index = this.html.indexOf(text, from)
    return index < 0 ? this.html.length : index
  }

  private match(pattern: RegExp, from: number): number {
    pattern.lastIndex = from
    return pattern.exec(this.html)?.index ?? this.html.length
  }

  private readText(end: number): void {
    if (end === this.at) return
    this.start = this.at
    if (this.hasEntityBefore(end)) {
      const text = decodeHTML(this.decode(this.at, end))
      const room = 3 * text.length <= decoded.length ? decoded : Buffer.allocUnsafe(3 * text.length)
      this.handler.text(room, 0, room.write(text))
    } else {
      this.handler.text(this.bytes, this.at, end)
    }
    this.at = end
  }

  private skipComment(start: number): void {
    this.skipDeclaration(this.match(commentEnd, start + 2))
  }

  private skipDeclaration(start: number): void {
    this.at = this.find('>', start) + 1
  }

  private readStartTag(start: number): void {
    const kind = this.readTag(start)
    if (this.at > this.html.length) return
    this.handler.open(kind, this)
    // A browser would swallow the page after `<script/>`, but XHTML means it as an empty element.
    if (!kind.rawUntil || this.selfClosing) return
    const end = this.match(kind.rawUntil, this.at)
    if (kind.name === 'title') return this.readText(end)
    if (end > this.at) this.handler.text(this.bytes, this.at, end)
    this.at = end
  }

  private readEndTag(start: number): void {
    this.handler.close(this.readTag(start), this)
  }

  private readTag(start: number): ElementKind {
    const { bytes } = this
    const { length } = bytes
    let at = start
    let hash = 0
    let hasHyphen = false
    for (; at < length && isInName(bytes[at] as number); at++) {
      hash = mix(hash, (bytes[at] as number) | LOWER_CASE_BIT)
      hasHyphen ||= bytes[at] === HYPHEN
    }

    this.offsetCount = 0
    this.initials = 0
    this.lastName = ''
    this.selfClosing = false
    while (at < length && bytes[at] !== GREATER) {
      const code = bytes[at] as number
      this.selfClosing = code === SLASH
      at = isInName(code) ? this.readAttribute(at) : at + 1
    }
    this.at = at + 1
    return kindOf(hash, hasHyphen)
  }

  private readAttribute(start: number): number {
    const { bytes } = this
    let at = start + 1
    while (at < bytes.length && isInName(bytes[at] as number) && bytes[at] !== EQUALS) at++
    this.offsets[this.offsetCount++] = start
    this.offsets[this.offsetCount++] = at
    this.initials |= 1 << (this.byteAt(start) + at - start)

    at = this.skipSpaces(at)
    if (this.byteAt(at) !== EQUALS) return this.noteValue(at, at)
    at = this.skipSpaces(at + 1)
    const quote = this.byteAt(at)
    if (quote === DOUBLE_QUOTE || quote === SINGLE_QUOTE) {
      return this.noteValue(at + 1, this.find(quote === DOUBLE_QUOTE ? '"' : "'", at + 1)) + 1
    }

    let end = at
    while (this.byteAt(end) > SPACE && this.byteAt(end) !== GREATER) end++
    return this.noteValue(at, end)
  }

  private noteValue(start: number, end: number): number {
    this.offsets[this.offsetCount++] = start
    this.offsets[this.offsetCount++] = end
    return end
  }

  private skipSpaces(start: number): number {
    let at = start
    while (this.byteAt(at) <= SPACE) at++
    return at
  }
}

/** Reports the tags and text of a page, in one pass and in time linear in its length. */
export function scanHtml(html: Buffer, handler: MarkupHandler): void {
  new Scanner(html, handler).run()
}
