import type { Bindings } from './bindings.ts'
import { boxBetween, heightOf } from './geometry.ts'
import type { Box } from './model.ts'

/** Samples enough of a page's characters to tell which way up it is. */
const SAMPLES = 25

/** Maps PDF coordinates to ours, in which most of the text is upright and y runs down. */
export class Frame {
  readonly height: number
  readonly #cos: number
  readonly #sin: number
  #left = 0
  #top = 0

  constructor(pdf: Bindings, page: number, textPage: number) {
    const angle = (usualQuarterTurns(pdf, textPage) * Math.PI) / 2
    this.#cos = Math.round(Math.cos(angle))
    this.#sin = Math.round(Math.sin(angle))
    pdf.api.FPDF_GetPageBoundingBox(page, pdf.scratch)
    const bounds = this.rectangle(pdf)
    this.#left = bounds.left
    this.#top = bounds.top
    this.height = heightOf(bounds)
  }

  x(x: number, y: number): number {
    return x * this.#cos + y * this.#sin - this.#left
  }

  y(x: number, y: number): number {
    return x * this.#sin - y * this.#cos - this.#top
  }

  /** Whether text that runs along this vector is upright. */
  isUpright(x: number, y: number): boolean {
    return x * this.#cos + y * this.#sin > 0.94 * Math.hypot(x, y)
  }

  /** Reads the rectangle that PDFium last wrote. */
  rectangle(pdf: Bindings): Box {
    const x1 = pdf.float(0)
    const y1 = pdf.float(1)
    const x2 = pdf.float(2)
    const y2 = pdf.float(3)
    return boxBetween(this.x(x1, y1), this.y(x1, y1), this.x(x2, y2), this.y(x2, y2))
  }
}

function usualQuarterTurns(pdf: Bindings, textPage: number): number {
  const count = pdf.api.FPDFText_CountChars(textPage)
  const votes = [0, 0, 0, 0]
  for (let index = 0; index < count; index += Math.ceil(count / SAMPLES)) {
    // The spaces that PDFium adds have no direction.
    if (pdf.api.FPDFText_GetUnicode(textPage, index) <= 32) continue
    pdf.api.FPDFText_GetMatrix(textPage, index, pdf.scratch)
    const turns = Math.round(Math.atan2(pdf.float(1), pdf.float(0)) / (Math.PI / 2)) & 3
    votes[turns] = (votes[turns] ?? 0) + 1
  }
  return votes.indexOf(Math.max(...votes))
}
