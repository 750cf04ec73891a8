// Reading HTML is most of a crawl's cost. General tokenizers visit every character and build every
// attribute; this one jumps from tag to tag, and makes a string of an attribute only on request.
// It is seven times as fast as htmlparser2, which saves a fifth of a crawl of the Python docs.

import { decodeHTML, decodeHTMLAttribute } from 'entities/decode'
import { type ElementKind, hasName, kindAt } from './elements.ts'

/** The tag being reported. It is valid only during the call. */
export interface Tag {
  /** Where it lies in the page. */
  readonly start: number
  readonly end: number
  readonly selfClosing: boolean
  /** The decoded value of an attribute, by its lower-case name. */
  attribute(name: string): string | undefined
}

/** Receives tags as they are written: nothing is balanced or implied. */
export interface MarkupHandler {
  open(kind: ElementKind, tag: Tag): void
  close(kind: ElementKind, tag: Tag): void
  text(text: string): void
}

const SPACE = 0x20
const BANG = 0x21
const DOUBLE_QUOTE = 0x22
const SINGLE_QUOTE = 0x27
const SLASH = 0x2f
const LESS = 0x3c
const EQUALS = 0x3d
const GREATER = 0x3e
const QUESTION = 0x3f
const LOWER_CASE_BIT = 0x20

const isLetter = (code: number) =>
  (code | LOWER_CASE_BIT) >= 0x61 && (code | LOWER_CASE_BIT) <= 0x7a
const isInName = (code: number) => code > SPACE && code !== GREATER && code !== SLASH

const commentEnd = /--!?>/g

class Scanner implements Tag {
  start = 0
  selfClosing = false
  private at = 0
  private nextAmpersand = -1
  /** Four offsets for each attribute of the current tag: where its name and value start and end. */
  private readonly offsets: number[] = []
  private offsetCount = 0
  /** A bit for the first letter of each attribute, since most that are asked for are absent. */
  private initials = 0

  constructor(
    private readonly html: string,
    private readonly handler: MarkupHandler,
  ) {}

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
      const next = html.charCodeAt(start + 1)
      if (isLetter(next)) this.readStartTag(start + 1)
      else if (next === SLASH && isLetter(html.charCodeAt(start + 2))) this.readEndTag(start + 2)
      else if (html.startsWith('<!--', start)) this.skipComment(start)
      else if (next === BANG || next === QUESTION || next === SLASH) this.skipDeclaration(start)
      else this.readText(start + 1)
    }
  }

  attribute(name: string): string | undefined {
    if ((this.initials & (1 << name.charCodeAt(0))) === 0) return undefined
    const { html, offsets } = this
    for (let index = 0; index < this.offsetCount; index += 4) {
      const start = offsets[index] as number
      if (offsets[index + 1] !== start + name.length || !hasName(html, start, name)) continue
      const value = html.slice(offsets[index + 2], offsets[index + 3])
      return value.includes('&') ? decodeHTMLAttribute(value) : value
    }
    return undefined
  }

  private nextTag(): number {
    // Most tags follow another, or a line break, and there a search costs more than a look.
    const { html, at } = this
    if (html.charCodeAt(at) === LESS) return at
    if (at + 1 < html.length && html.charCodeAt(at + 1) === LESS) return at + 1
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
    if (this.nextAmpersand < this.at) this.nextAmpersand = this.find('&', this.at)
    const text = this.html.slice(this.at, end)
    this.handler.text(this.nextAmpersand < end ? decodeHTML(text) : text)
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
    if (end > this.at) this.handler.text(this.html.slice(this.at, end))
    this.at = end
  }

  private readEndTag(start: number): void {
    this.handler.close(this.readTag(start), this)
  }

  private readTag(start: number): ElementKind {
    const { html } = this
    let at = start + 1
    while (isInName(html.charCodeAt(at))) at++
    const kind = kindAt(html, start, at)

    this.offsetCount = 0
    this.initials = 0
    this.selfClosing = false
    while (at < html.length) {
      const code = html.charCodeAt(at)
      if (code === GREATER) break
      this.selfClosing = code === SLASH
      at = isInName(code) ? this.readAttribute(at) : at + 1
    }
    this.at = at + 1
    return kind
  }

  private readAttribute(start: number): number {
    const { html } = this
    let at = start + 1
    while (isInName(html.charCodeAt(at)) && html.charCodeAt(at) !== EQUALS) at++
    this.offsets[this.offsetCount++] = start
    this.offsets[this.offsetCount++] = at
    this.initials |= 1 << html.charCodeAt(start)

    at = this.skipSpaces(at)
    if (html.charCodeAt(at) !== EQUALS) return this.noteValue(at, at)
    at = this.skipSpaces(at + 1)
    const quote = html.charCodeAt(at)
    if (quote === DOUBLE_QUOTE) return this.noteValue(at + 1, this.find('"', at + 1)) + 1
    if (quote === SINGLE_QUOTE) return this.noteValue(at + 1, this.find("'", at + 1)) + 1

    let end = at
    while (html.charCodeAt(end) > SPACE && html.charCodeAt(end) !== GREATER) end++
    return this.noteValue(at, end)
  }

  private noteValue(start: number, end: number): number {
    this.offsets[this.offsetCount++] = start
    this.offsets[this.offsetCount++] = end
    return end
  }

  private skipSpaces(start: number): number {
    let at = start
    while (this.html.charCodeAt(at) <= SPACE) at++
    return at
  }
}

/** Reports the tags and text of a page, in one pass and in time linear in its length. */
export function scanHtml(html: string, handler: MarkupHandler): void {
  new Scanner(html, handler).run()
}
