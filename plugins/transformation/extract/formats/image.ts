import { type Block, SkipDocument } from 'trawld/sdk'
import { BlockText } from '../block-text.ts'
import { BadImage } from '../ocr/engine.ts'
import { type ImagePage, imagePages } from '../ocr/image-pages.ts'
import { countLetters, type PageText } from '../ocr/page-text.ts'
import { ocrWarning } from '../ocr/warnings.ts'
import { type Content, corrupt, type Source } from '../reader.ts'

/** Less is an icon, a button or a thumbnail. */
const MIN_PIXELS = 100_000
/** A4 at 600 dpi has 35 million. */
const MAX_PIXELS = 40_000_000
/** Tesseract's own limit. */
const MAX_SIDE = 32_767
/** Less is a logo, or a sign in a photo. */
const MIN_LETTERS = 30

const pixelsOf = ({ width, height }: ImagePage) => width * height

export async function read({ bytes, ocr, call }: Source): Promise<Content> {
  const { mimeType, pages } = imagePages(bytes)
  // A TIFF is mostly a scan or a fax. The others are mostly photos, of which no one wants warnings.
  const warn = mimeType === 'image/tiff'
  const huge = pages.find(isHuge)
  if (huge) {
    const reason = `the picture is too large for OCR, at ${huge.width} by ${huge.height} pixels`
    throw new SkipDocument(reason, { warn })
  }
  if (pages.every((page) => pixelsOf(page) < MIN_PIXELS)) {
    throw new SkipDocument('the picture is too small to be a document')
  }
  const command = ocr.missingSetup()
  if (command) {
    throw new SkipDocument(`a picture cannot be read without OCR: run \`${command}\``, { warn })
  }

  const imageOf = (index: number) => {
    const page = pages[index] as ImagePage
    return { bytes: page.file(), pixels: pixelsOf(page) }
  }
  const texts = await ocr
    .read({ bytes, pages: [...pages.keys()], imageOf }, call)
    .catch((error) => {
      throw error instanceof BadImage ? corrupt('the picture cannot be decoded') : error
    })
  const { text, blocks } = layOut(texts)
  const warning = ocrWarning(texts)
  if (countLetters(text) >= MIN_LETTERS) {
    return { text, blocks, warning, mimeType, fields: { pages: pages.length } }
  }
  if (warning) throw new SkipDocument(warning, { warn })
  throw new SkipDocument('the picture shows no document')
}

function isHuge(page: ImagePage): boolean {
  return pixelsOf(page) > MAX_PIXELS || Math.max(page.width, page.height) > MAX_SIDE
}

function layOut(texts: Map<number, PageText>): { text: string; blocks: Block[] } {
  const text = new BlockText()
  for (const [index, { paragraphs }] of texts) {
    for (const paragraph of paragraphs)
      text.add({ type: 'paragraph', page: index + 1 }, [paragraph])
  }
  return { text: text.toString(), blocks: text.blocks }
}
