import { SkipDocument } from 'trawld/sdk'
import { readWithOcr, type ScannedPages } from '../ocr/pdf-scans.ts'
import { Prose } from '../prose.ts'
import {
  type Content,
  CorruptFile,
  corrupt,
  encrypted,
  type NamedBytes,
  type Source,
  spend,
  tooMuchText,
  tooMuchUnpacked,
} from '../reader.ts'
import { EmbeddedFiles } from './embedded.ts'
import { toMarkdown } from './pdf/markdown.ts'
import type { Page } from './pdf/model.ts'
import { layOut, plainPage, textsOn } from './pdf/page.ts'
import { lengthOf } from './pdf/sequences.ts'
import { structureOf } from './pdf/structure.ts'
import { type PdfDocument, Pdfium } from './pdfium.ts'

let shared: Promise<Pdfium> | undefined

/** Acrobat attaches the settings that a file was made with. */
const SETTINGS = /\.joboptions$/i

type PdfContent = Content & { attachments: NamedBytes[] }

export async function read(source: Source): Promise<Content> {
  let attachments: NamedBytes[] = []
  const own = await readWithOcr(source, async (scans) => {
    const { attachments: found, ...content } = await readPdf(source, scans)
    attachments = found
    return content
  }).catch((error): Content => {
    // A portfolio's own page may be only a picture.
    if (attachments.length === 0 || !(error instanceof SkipDocument)) throw error
    return { text: '', warning: error.message }
  })
  if (attachments.length === 0) return own

  const prose = new Prose(source.options.maxSize)
  prose.append(own)
  const embedded = new EmbeddedFiles(source, prose)
  for (const file of attachments) {
    spend(source, file.bytes.length)
    await embedded.addFile(file)
  }
  const text = prose.finish()
  const warning = [own.warning, embedded.warning].filter(Boolean).join('; ') || undefined
  if (!text && warning) throw new SkipDocument(warning, { warn: true })
  return { ...own, text, blocks: prose.blocks, warning }
}

function attachmentsOf(document: PdfDocument, { maxUnpacked }: Source['options']): NamedBytes[] {
  const attachments: NamedBytes[] = []
  let size = 0
  for (const file of document.attachments()) {
    size += file.bytes.length
    if (size > maxUnpacked) throw tooMuchUnpacked(maxUnpacked)
    if (!SETTINGS.test(file.name)) attachments.push(file)
  }
  return attachments
}

async function readPdf(source: Source, scans: ScannedPages): Promise<PdfContent> {
  if (isCutShort(source.bytes)) throw corrupt('the PDF ends before its trailer')
  shared ??= Pdfium.load()
  const loading = shared
  const pdfium = await loading
  // Another file may have had this instance replaced during the wait.
  if (loading !== shared) return readPdf(source, scans)

  const { bytes, options } = source
  pdfium.allow(bytes.length + options.maxUnpacked)
  try {
    const content = readDocument(pdfium, source, scans)
    if (!pdfium.ranOutOfMemory) return content
  } catch (error) {
    const isAboutFile = error instanceof SkipDocument || error instanceof CorruptFile
    // Any other error may have left PDFium's memory in disorder.
    if (!isAboutFile) shared = undefined
    if (!pdfium.ranOutOfMemory) throw error
  } finally {
    if (pdfium.needsReplacing) shared = undefined
  }
  throw tooMuchUnpacked(options.maxUnpacked)
}

/** PDFium makes what it can of such a file: some of its pages, or an earlier revision. */
function isCutShort(bytes: Buffer): boolean {
  const trailer = Math.max(bytes.lastIndexOf('startxref'), bytes.lastIndexOf('%%EOF'))
  return trailer < 0 || bytes.includes(' 0 obj', trailer)
}

function readDocument(pdfium: Pdfium, { bytes, options }: Source, scans: ScannedPages): PdfContent {
  const document = pdfium.open(bytes)
  if (document === 'locked') throw encrypted()
  if (document === 'malformed') throw corrupt('its PDF structure cannot be read')
  try {
    const pages: Page[] = []
    let length = 0
    for (let index = 0; index < document.pages; index++) {
      const content = document.contentOf(index)
      if (content === 'unreadable') throw corrupt(`page ${index + 1} cannot be read`)
      const page = (content && layOut(content)) ?? plainPage(document.textOf(index) ?? '')
      const comments = content?.comments ?? []
      length += lengthOf(textsOn(page)) + lengthOf(comments)
      if (length > options.maxSize) throw tooMuchText(options.maxSize)
      pages.push({ ...scans.inPlaceOf(page, document, index), comments })
    }
    const { text, blocks } = toMarkdown(structureOf(pages, document.outline()))
    if (text.length > options.maxSize) throw tooMuchText(options.maxSize)
    const fields = {
      author: document.property('Author'),
      description: document.property('Subject'),
      pages: document.pages,
    }
    const attachments = attachmentsOf(document, options)
    return { title: document.property('Title'), text, blocks, fields, attachments }
  } finally {
    document.close()
  }
}
