import { SkipDocument } from 'trawld/sdk'
import { readWithOcr, type ScannedPages } from '../ocr/pdf-scans.ts'
import { Prose } from '../prose.ts'
import {
  type Content,
  CorruptFile,
  corrupt,
  encrypted,
  type Source,
  tooMuchUnpacked,
} from '../reader.ts'
import { Pdfium } from './pdfium.ts'

let shared: Promise<Pdfium> | undefined

export function read(source: Source): Promise<Content> {
  return readWithOcr(source, (scans) => readPdf(source, scans))
}

async function readPdf(source: Source, scans: ScannedPages): Promise<Content> {
  if (isCutShort(source.bytes)) throw corrupt('the PDF ends before its trailer')
  shared ??= Pdfium.load()
  const loading = shared
  const pdfium = await loading
  // Another file may have spent this instance during the wait.
  if (loading !== shared) return readPdf(source, scans)

  const { bytes, options } = source
  pdfium.allow(bytes.length + options.maxUnpacked)
  try {
    const content = readDocument(pdfium, source, scans)
    if (!pdfium.ranOutOfMemory) return content
  } catch (error) {
    const isAboutFile = error instanceof SkipDocument || error instanceof CorruptFile
    if (!pdfium.ranOutOfMemory && isAboutFile) throw error
    shared = undefined
    if (!pdfium.ranOutOfMemory) throw error
  } finally {
    if (pdfium.isSpent) shared = undefined
  }
  throw tooMuchUnpacked(options.maxUnpacked)
}

/** PDFium makes what it can of such a file: some of its pages, or an earlier revision. */
function isCutShort(bytes: Buffer): boolean {
  const trailer = Math.max(bytes.lastIndexOf('startxref'), bytes.lastIndexOf('%%EOF'))
  return trailer < 0 || bytes.includes(' 0 obj', trailer)
}

function readDocument(pdfium: Pdfium, { bytes, options }: Source, scans: ScannedPages): Content {
  const document = pdfium.open(bytes)
  if (document === 'locked') throw encrypted()
  if (document === 'malformed') throw corrupt('its PDF structure cannot be read')
  try {
    const prose = new Prose(options.maxSize)
    for (let page = 0; page < document.pages; page++) {
      const text = document.textOf(page)
      if (text === undefined) throw corrupt(`page ${page + 1} cannot be read`)
      const paragraphs = scans.paragraphsFor(document, page, text) ?? [withParagraphs(text)]
      for (const paragraph of paragraphs) prose.paragraph(paragraph)
    }
    const text = prose.finish()
    const fields = {
      author: document.property('Author'),
      description: document.property('Subject'),
      pages: document.pages,
    }
    return { title: document.property('Title'), text, fields }
  } finally {
    document.close()
  }
}

/** A PDF has only lines. One that ends a sentence well short of the usual width ends a paragraph. */
function withParagraphs(page: string): string {
  // PDFium puts U+FFFE or U+0002 where a hyphen broke a word across lines.
  const lines = page
    .replaceAll('\uFFFE', '')
    .replaceAll('\x02', '')
    .split(/\r\n?|\n/)
  const widths = lines.map((line) => line.length).sort((a, b) => a - b)
  const short = 0.85 * (widths[Math.floor(widths.length * 0.75)] ?? 0)
  return lines
    .map((line) => line.trimEnd())
    .map((line) => (line.length < short && /[.!?:。]$/.test(line) ? `${line}\n` : line))
    .join('\n')
}
