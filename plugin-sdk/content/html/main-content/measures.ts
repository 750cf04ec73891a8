import type { Box, Line } from '../box.ts'
import type { ScannedPage } from '../page-scanner.ts'

/** Sums of a value over ranges of lines, each in constant time. */
export class Sums {
  private readonly before: Float64Array

  constructor(count: number, valueAt: (at: number) => number) {
    this.before = new Float64Array(count + 1)
    for (let at = 0; at < count; at++) this.before[at + 1] = this.upTo(at) + valueAt(at)
  }

  get total(): number {
    return this.upTo(this.before.length)
  }

  /** The sum over the lines before this one. */
  upTo(at: number): number {
    return this.before[Math.max(0, Math.min(at, this.before.length - 1))] as number
  }

  between(first: number, end: number): number {
    return this.upTo(end) - this.upTo(first)
  }

  at(line: number): number {
    return this.between(line, line + 1)
  }

  within(box: Box): number {
    return this.between(box.firstLine, box.endLine)
  }
}

export const ratio = (part: number, whole: number) => (whole > 0 ? part / whole : 0)

/** What a line's characters say of it, in any language. */
export interface Shape {
  /** Its length, in which an ideograph counts for the letters of a short word. */
  size: number
  linkSize: number
  digits: number
  capitals: number
  stops: number
  endsInStop: boolean
}

const stops = new Set([...'.,;!?。，、；！？،؛؟।'].map((stop) => stop.charCodeAt(0)))
const endings = /[.!?。！？؟।]["'”’»)]?$/
const MIN_PROSE_SIZE = 60
const NO_SHAPE = { size: 0, linkSize: 0, digits: 0, capitals: 0, stops: 0, endsInStop: false }

function shapeOf({ text, links = [] }: Line): Shape {
  const shape = { ...NO_SHAPE, size: text.length, endsInStop: endings.test(text.slice(-2)) }
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at)
    if ((code >= 0x61 && code <= 0x7a) || code === 0x20) continue
    if (code >= 0x41 && code <= 0x5a) shape.capitals++
    else if (code >= 0x30 && code <= 0x39) shape.digits++
    else if (stops.has(code)) shape.stops++
    else if (code >= 0x3040 && code < 0xd7b0) shape.size += 2
  }
  for (const { start, end } of links) shape.linkSize += ((end - start) * shape.size) / text.length
  return shape
}

/** How much text of each sort a page has, and where. */
export class Measures {
  /** The lines that may be content. The others count as empty. */
  readonly candidates: number[] = []
  readonly shapes: Shape[]
  readonly size: Sums
  readonly linkSize: Sums
  /** The size of the text in sentences, less its links. */
  readonly prose: Sums
  readonly count: Sums
  readonly headings: Sums
  readonly images: Sums
  readonly controls: Sums

  constructor(readonly page: ScannedPage) {
    const { lines, visible } = page
    this.shapes = lines.map((line, at) => {
      if (!visible[at] || line.box.zone === 'frame') return NO_SHAPE
      this.candidates.push(at)
      return shapeOf(line)
    })
    this.size = this.sum(({ size }) => size)
    this.linkSize = this.sum(({ linkSize }) => linkSize)
    this.prose = this.sum(({ size, linkSize }) =>
      size - linkSize >= MIN_PROSE_SIZE ? size - linkSize : 0,
    )
    this.count = this.sum(() => 1)
    this.headings = this.sum((_, line) => Math.min(line.box.headingLevel, 1))
    this.images = this.sum((_, line) => line.images)
    this.controls = this.sum((_, line) => line.controls)
  }

  sum(measure: (shape: Shape, line: Line, at: number) => number): Sums {
    const { shapes, page } = this
    return new Sums(shapes.length, (at) => {
      const shape = shapes[at] as Shape
      return shape === NO_SHAPE ? 0 : measure(shape, page.lines[at] as Line, at)
    })
  }

  /** How much of the page's text a box holds. */
  shareOf(box: Box): number {
    return ratio(this.size.within(box), this.size.total)
  }
}
