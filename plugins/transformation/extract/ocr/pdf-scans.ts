import { SkipDocument } from 'trawld/sdk'
import type { Page } from '../formats/pdf/model.ts'
import { lengthOf } from '../formats/pdf/page.ts'
import { type PdfDocument, Pdfium } from '../formats/pdfium.ts'
import type { Content, Source } from '../reader.ts'
import type { Scan } from './ocr.ts'
import type { PageText } from './page-text.ts'
import { imageCover, type LoadedPage, render, sizeOf } from './pdf-page.ts'
import { ocrWarning, unreadWarning } from './warnings.ts'

/** A page number, a stamp or a court's filing line has no more characters than this. */
const MAX_STAMP_LENGTH = 200
/** How much of a page its images must cover: with a stamp, and with no text at all. */
const MIN_COVER = { stamped: 0.6, bare: 0.2 }
const SLIDE_SHAPES = [4 / 3, 16 / 10, 16 / 9]

/** Finds the scanned pages as a PDF is read, and supplies the text that OCR has for them. */
export class ScannedPages {
  readonly found: number[] = []

  constructor(private readonly texts = new Map<number, PageText>()) {}

  /** A page as OCR read it, if it did, or else the page itself. */
  inPlaceOf(own: Page, document: PdfDocument, index: number): Page {
    const length = lengthOf(own)
    if (length > MAX_STAMP_LENGTH) return own
    const paragraphs = this.texts.get(index)?.paragraphs
    if (paragraphs) {
      const scanned = { height: 0, lines: [], tables: [], paragraphs }
      // OCR sees the stamp too. If it finds little else, the page's own text is the better one.
      return lengthOf(scanned) > 1.2 * length ? scanned : own
    }
    if (document.withPage(index, (page) => isScanned(page, length))) this.found.push(index)
    return own
  }
}

function isScanned(page: LoadedPage, length: number): boolean {
  if (length === 0) return imageCover(page) >= MIN_COVER.bare
  // A few words over a picture are usual on a slide.
  const { width, height } = sizeOf(page)
  const isSlide = SLIDE_SHAPES.some((shape) => Math.abs(width / height - shape) < 0.01)
  return !isSlide && imageCover(page) >= MIN_COVER.stamped
}

/**
 * Reads a PDF, and if it has scanned pages, reads it again with their text. So the reader never
 * waits for OCR with a document open in the PDFium that all files share.
 */
export async function readWithOcr(
  source: Source,
  readPdf: (scans: ScannedPages) => Promise<Content>,
): Promise<Content> {
  const scans = new ScannedPages()
  const own = await readPdf(scans)
  // With no text anywhere, letters may also be drawn as outlines.
  const pages = own.text ? scans.found : [...Array(Number(own.fields?.pages)).keys()]
  if (own.text && pages.length === 0) return own

  const command = source.ocr.missingSetup()
  if (command) {
    if (own.text) return { ...own, warning: unreadWarning(pages, command) }
    const reason = `the PDF is image-only, and cannot be read without OCR: run \`${command}\``
    throw new SkipDocument(reason, { warn: true })
  }
  const texts = await source.ocr.read(scanOf(source, pages), source.call)
  const content = await readPdf(new ScannedPages(texts))
  const warning = ocrWarning(texts)
  if (content.text) return { ...content, warning: warning ?? content.warning }
  const reason = warning ?? 'the PDF is image-only, and OCR finds no text in it'
  throw new SkipDocument(reason, { warn: warning !== undefined })
}

/** Renders pages in a PDFium of their own, since images need memory that it never gives back. */
function scanOf({ bytes, options }: Source, pages: number[]): Scan {
  let opened: { pdfium: Pdfium; document: PdfDocument } | undefined
  return {
    bytes,
    pages,
    async imageOf(page) {
      if (!opened) {
        const pdfium = await Pdfium.load()
        // It copies each image's stream from the file, and keeps the copy.
        pdfium.allow(2 * bytes.length + options.maxUnpacked)
        const document = pdfium.open(bytes)
        if (typeof document === 'string') return undefined
        opened = { pdfium, document }
      }
      const { pdfium, document } = opened
      try {
        const image = document.withPage(page, render)
        if (!pdfium.ranOutOfMemory) return image
      } catch (error) {
        if (!pdfium.ranOutOfMemory) throw error
      }
      opened = undefined
      return undefined
    },
  }
}
