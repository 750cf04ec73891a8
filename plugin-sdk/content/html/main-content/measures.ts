import type { Box, Line } from '../box.ts'
import type { ScannedPage } from '../page-scanner.ts'
import { NO_SHAPE, type Shape, shapeOf } from './shape.ts'

/** Sums of a value over ranges of lines, each in constant time. */
export class Sums {
  private readonly before: Float64Array

  readonly total: number

  constructor(count: number, valueAt: (at: number) => number) {
    this.before = new Float64Array(count + 1)
    let total = 0
    for (let at = 0; at < count; at++) {
      total += valueAt(at)
      this.before[at + 1] = total
    }
    this.total = total
  }

  /** The sum over the lines before this one. */
  upTo(at: number): number {
    if (at >= this.before.length) return this.total
    return at > 0 ? (this.before[at] as number) : 0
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

const MIN_PROSE_SIZE = 60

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
      if (!visible[at]) return NO_SHAPE
      this.candidates.push(at)
      return shapeOf(line, page.prose)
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
