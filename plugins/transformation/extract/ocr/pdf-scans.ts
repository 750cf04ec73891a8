import { SkipDocument } from 'trawld/sdk'
import { countUnknown } from '../formats/pdf/characters.ts'
import type { Page } from '../formats/pdf/model.ts'
import { textsOn } from '../formats/pdf/page.ts'
import { lengthOf } from '../formats/pdf/sequences.ts'
import { type PdfDocument, Pdfium } from '../formats/pdfium.ts'
import type { Content, Source } from '../reader.ts'
import type { Scan } from './ocr.ts'
import type { PageText } from './page-text.ts'
import { imageCover, type LoadedPage, render, sizeOf } from './pdf-page.ts'
import { ocrWarning, unknownWarning, unreadWarning } from './warnings.ts'

/** A page number, a stamp or a court's filing line has no more characters than this. */
const MAX_STAMP_LENGTH = 200
/** How much of a page its images must cover: with a stamp, and with no text at all. */
const MIN_COVER = { stamped: 0.6, bare: 0.2 }
/** OCR finds no headings or tables, so a page with less unknown text than this keeps its own. */
const MIN_UNKNOWN_SHARE = 0.1
const SLIDE_SHAPES = [4 / 3, 16 / 10, 16 / 9]

/** Finds the pages that need OCR as a PDF is read, and supplies the text that OCR has for them. */
export class ScannedPages {
  readonly scanned: number[] = []
  /** Pages with words in a font that does not give its characters, and those with many such. */
  readonly withUnknown: number[] = []
  readonly unreadable: number[] = []

  constructor(private readonly texts = new Map<number, PageText>()) {}

  /** A page as OCR read it, if it did, or else the page itself. */
  inPlaceOf(own: Page, document: PdfDocument, index: number): Page {
    const texts = textsOn(own)
    const length = lengthOf(texts)
    const unknown = countUnknown(texts)
    const paragraphs = this.texts.get(index)?.paragraphs
    // OCR sees a stamp too. If it finds little else, the page's own text is the better one.
    const toBeat = unknown > 0 ? length - unknown : 1.2 * length
    if (paragraphs && lengthOf(paragraphs) > toBeat) {
      return { height: 0, lines: [], tables: [], paragraphs }
    }
    if (unknown > 0) this.withUnknown.push(index)
    if (unknown > MIN_UNKNOWN_SHARE * length) this.unreadable.push(index)
    else if (
      length <= MAX_STAMP_LENGTH &&
      document.withPage(index, (page) => isScanned(page, length))
    ) {
      this.scanned.push(index)
    }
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
 * Reads a PDF, and if some pages need OCR, reads it again with their text. So the reader never
 * waits for OCR with a document open in the PDFium that all files share.
 */
export async function readWithOcr(
  source: Source,
  readPdf: (scans: ScannedPages) => Promise<Content>,
): Promise<Content> {
  const scans = new ScannedPages()
  const own = await readPdf(scans)
  const found = [...scans.scanned, ...scans.unreadable].sort((a, b) => a - b)
  // With no text anywhere, letters may also be drawn as outlines.
  const pages = own.text ? found : [...Array(Number(own.fields?.pages)).keys()]
  if (own.text && pages.length === 0) return withWarning(own, unknownWarning(scans.withUnknown))

  const command = source.ocr.missingSetup()
  if (command) {
    if (!own.text) {
      const reason = `the PDF is image-only, and cannot be read without OCR: run \`${command}\``
      throw new SkipDocument(reason, { warn: true })
    }
    const remedy = scans.unreadable.length > 0 ? command : undefined
    const unread = unreadWarning(scans.scanned, command)
    return withWarning(own, unread, unknownWarning(scans.withUnknown, remedy))
  }
  const texts = await source.ocr.read(scanOf(source, pages), source.call)
  const rescans = new ScannedPages(texts)
  const content = await readPdf(rescans)
  const warning = ocrWarning(texts)
  if (content.text) return withWarning(content, warning, unknownWarning(rescans.withUnknown))
  const reason = warning ?? 'the PDF is image-only, and OCR finds no text in it'
  throw new SkipDocument(reason, { warn: warning !== undefined })
}

/** Skips a file of which nothing could be read. */
function withWarning(content: Content, ...faults: (string | undefined)[]): Content {
  const warning = faults.filter(Boolean).join('; ')
  if (!warning) return content
  if (!/[\p{L}\p{N}]/u.test(content.text)) throw new SkipDocument(warning, { warn: true })
  return { ...content, warning }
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
