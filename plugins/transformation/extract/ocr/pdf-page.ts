import type { Bindings } from '../formats/pdf/bindings.ts'
import type { PageImage } from './ocr.ts'
import { pgmOf } from './pgm.ts'

/** The functions of PDFium's C API that only rendering needs. */
type Name =
  | `Bitmap_${'CreateEx' | 'FillRect' | 'GetBuffer' | 'Destroy'}`
  | `_${'GetPageWidth' | 'GetPageHeight' | 'RenderPageBitmap'}`
type RenderingApi = Bindings['api'] & Record<`FPDF${Name}`, (...values: number[]) => number>

/** A page that PDFium has loaded. */
export interface LoadedPage {
  pdf: Bindings
  handle: number
}

// From fpdf_edit.h and fpdfview.h.
const IMAGE_OBJECT = 3
const FORM_OBJECT = 5
const GRAY_BITMAP = 1
const WHITE = 0xffffffff
const MAX_FORM_DEPTH = 8

/** 300 dpi, which Tesseract was trained on. A larger page than A3 at 250 dpi gets fewer. */
const PIXELS_PER_POINT = 300 / 72
const MAX_PIXELS = 12_000_000
const MAX_SIDE = 16_000

export function sizeOf({ pdf, handle }: LoadedPage): { width: number; height: number } {
  const api = pdf.api as RenderingApi
  return { width: api.FPDF_GetPageWidth(handle), height: api.FPDF_GetPageHeight(handle) }
}

/** The area of a page's images, as a share of its own. */
export function imageCover(page: LoadedPage): number {
  const { api, scratch } = page.pdf
  // An image is a unit square, so its area is the determinant of the matrices that place it.
  const scaleOf = (object: number) => {
    if (!api.FPDFPageObj_GetMatrix(object, scratch)) return 0
    const [a, b, c, d] = page.pdf.matrix()
    return Math.abs(a * d - b * c)
  }
  const areaOf = (object: number, depth: number): number => {
    const type = api.FPDFPageObj_GetType(object)
    if (type === IMAGE_OBJECT) return scaleOf(object)
    if (type !== FORM_OBJECT || depth > MAX_FORM_DEPTH) return 0
    const inside = sum(api.FPDFFormObj_CountObjects(object), (index) =>
      areaOf(api.FPDFFormObj_GetObject(object, index), depth + 1),
    )
    return inside * scaleOf(object)
  }
  const area = sum(api.FPDFPage_CountObjects(page.handle), (index) =>
    areaOf(api.FPDFPage_GetObject(page.handle, index), 0),
  )
  const { width, height } = sizeOf(page)
  return area / (width * height)
}

function sum(count: number, termOf: (index: number) => number): number {
  let total = 0
  for (let index = 0; index < count; index++) total += termOf(index)
  return total
}

/** Draws a page in gray, as a PGM file. Nothing if there is no memory for it. */
export function render(page: LoadedPage): PageImage | undefined {
  const api = page.pdf.api as RenderingApi
  const size = sizeOf(page)
  const scale = Math.min(
    PIXELS_PER_POINT,
    Math.sqrt(MAX_PIXELS / (size.width * size.height)),
    MAX_SIDE / Math.max(size.width, size.height),
  )
  // PDFium pads each row to four bytes, and PGM has no padding.
  const width = Math.ceil((size.width * scale) / 4) * 4
  const height = Math.ceil(size.height * scale)
  const bitmap = api.FPDFBitmap_CreateEx(width, height, GRAY_BITMAP, 0, 0)
  if (!bitmap) return undefined
  api.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, WHITE)
  api.FPDF_RenderPageBitmap(bitmap, page.handle, 0, 0, width, height, 0, 0)
  const start = api.FPDFBitmap_GetBuffer(bitmap)
  const pixels = width * height
  const bytes = pgmOf(width, height, page.pdf.bytes.subarray(start, start + pixels))
  api.FPDFBitmap_Destroy(bitmap)
  return { bytes, pixels }
}
