import { SkipDocument } from '../errors.ts'
import type { ElementKind } from './elements.ts'
import { collapseSpaces, unifyLineEnds } from './whitespace.ts'

/** Where on a page some text stands. `frame` is navigation, banners and footers. */
export type Zone = 'main' | 'body' | 'frame'

interface Line {
  text: string
  zone: Zone
  /** What divides it from the line before. */
  gap: string
  heading: string | undefined
}

/** Each line or open element takes about 200 bytes, however short its markup. */
export const MAX_BLOCKS = 1_000_000
const MAX_INDENTS = 8
/** Unlike `st` or `®`, this would run into what it follows: 2^64 must not read as 264. */
const exponent = /^(?:[-−+\d]|[a-z]\b)/i

/** Lays a page's text out in lines, as Markdown does, and remembers the zone of each. */
export class TextLayout {
  private readonly lines: Line[] = []
  private zone: Zone = 'body'
  private pending = ''
  private gap = ''
  private marker = ''
  private headingLevel = 0
  private preDepth = 0
  private itemDepth = 0
  private isRaised = false
  /** Whether a list item or a cell has just begun, so that a paragraph in it stays on its line. */
  private atStart = false
  private inCell = false
  /** Whether a cell of this row has paragraphs, so that only a blank line sets the next row off. */
  private isTallRow = false

  add(text: string): void {
    if (this.pending === '' && text === '\n') return
    if (this.atStart) {
      if (text.trim() === '') return
      if (this.inCell && this.pending) this.pending += ' | '
      this.atStart = false
    }
    if (this.isRaised) {
      this.isRaised = false
      if (this.pending && exponent.test(text)) this.pending += '^'
    }
    this.pending += text
  }

  /** Makes the next text a superscript. */
  raise(): void {
    this.isRaised = true
  }

  enterZone(zone: Zone): void {
    this.endLine('\n\n')
    this.zone = zone
  }

  open(kind: ElementKind): void {
    this.divide(kind)
    if (kind.layout === 'preformatted') this.preDepth++
    if (kind.layout === 'item') this.itemDepth++
    if (this.preDepth > 0) return
    if (kind.layout === 'heading') this.headingLevel = Number(kind.name[1])
    if (kind.layout === 'item') {
      this.marker = `${'  '.repeat(Math.min(this.itemDepth - 1, MAX_INDENTS))}- `
    }
    if (kind.layout === 'cell') this.inCell = true
    if (kind.layout === 'item' || kind.layout === 'cell' || kind.name === 'dd') this.atStart = true
  }

  close(kind: ElementKind): void {
    if (kind.layout === 'preformatted') {
      if (this.preDepth === 1) this.endLine('\n\n')
      this.preDepth--
    } else if (kind.layout === 'heading') {
      this.endLine('\n\n')
      this.headingLevel = 0
    } else if (kind.name === 'p' && this.inCell) {
      this.pending += ' '
    } else {
      this.divide(kind)
    }
    if (kind.layout === 'item') {
      this.marker = ''
      this.itemDepth--
    }
    if (kind.layout === 'cell') this.inCell = false
    if (kind.layout === 'item' || kind.layout === 'cell') this.atStart = false
  }

  /** The main content; or failing that, all but the frame; or failing that, everything. */
  finish(): { text: string; headings: string[]; zone: Zone } {
    this.endLine('')
    const has = (zone: Zone) => this.lines.some((line) => line.zone === zone)
    const zone = (['main', 'body', 'frame'] as const).find(has) ?? 'body'
    const parts: string[] = []
    const headings: string[] = []
    for (const line of this.lines) {
      if (line.zone !== zone) continue
      if (parts.length > 0) parts.push(line.gap)
      parts.push(parts.length > 0 ? line.text : line.text.trimStart())
      if (line.heading) headings.push(line.heading)
    }
    return { text: parts.join(''), headings, zone }
  }

  private divide({ layout, name }: ElementKind): void {
    if (layout === 'inline' || layout === 'cell') return
    if (this.preDepth > 0) {
      if (name === 'br') this.pending += '\n'
    } else if (layout === 'spaced' || (this.headingLevel > 0 && layout !== 'heading')) {
      this.pending += ' '
    } else if (name === 'tr') {
      this.endLine(this.isTallRow ? '\n\n' : '\n')
      this.isTallRow = false
    } else if (layout === 'line' || layout === 'item') {
      this.endLine(name === 'br' && !this.pending.trim() ? '\n\n' : '\n')
    } else if (this.itemDepth > 0 && (name === 'ul' || name === 'ol')) {
      this.endLine('\n')
    } else if (!this.atStart || layout !== 'paragraph') {
      this.isTallRow = this.inCell
      this.endLine('\n\n')
    }
  }

  private endLine(gapAfter: string): void {
    const { pending } = this
    const content = pending && (this.preDepth > 0 ? fenced(pending) : collapseSpaces(pending))
    this.pending = ''
    if (content === '') {
      if (gapAfter.length > this.gap.length) this.gap = gapAfter
      return
    }
    const heading = this.headingLevel > 0 && this.preDepth === 0 ? content : undefined
    const marker = heading ? `${'#'.repeat(this.headingLevel)} ` : this.preDepth ? '' : this.marker
    if (this.lines.length === MAX_BLOCKS) {
      throw new SkipDocument('the page has over a million lines')
    }
    this.lines.push({ text: marker + content, zone: this.zone, gap: this.gap, heading })
    this.gap = gapAfter
    this.marker = ''
  }
}

/** Fences code, so that a comment in it is not taken for a heading. */
function fenced(code: string): string {
  const text = unifyLineEnds(code)
    .replace(/^\s*\n/, '')
    .trimEnd()
  const fence = text.includes('```') ? '~~~~' : '```'
  return text && `${fence}\n${text}\n${fence}`
}
