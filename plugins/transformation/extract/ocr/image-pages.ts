import { SkipDocument } from 'trawld/sdk'
import { corrupt } from '../reader.ts'
import { decodeTiff } from './decode-tiff.ts'

/** A page of a picture file, as its header describes it. Nothing is decoded. */
export interface ImagePage {
  width: number
  height: number
  /** A file of this page, in a form that Tesseract reads. */
  file(): Buffer
}

const MAX_TIFF_PAGES = 10_000
const tiffTags = { subfileType: 254, width: 256, height: 257, compression: 259, tileWidth: 322 }
/** None, the three for faxes, LZW and PackBits. Tesseract's build lacks Deflate, JPEG and tiles. */
const engineCompressions = [1, 2, 3, 4, 5, 32773]
const TIFF_SHORT = 3
/** The bits of `subfileType` that mark a thumbnail and a mask. */
const NOT_A_PAGE = 0b101

/** The type and the pages of a PNG, JPEG or TIFF file. */
export function imagePages(bytes: Buffer): { mimeType: string; pages: ImagePage[] } {
  try {
    if (bytes[0] === 0x89) return { mimeType: 'image/png', pages: [pngPage(bytes)] }
    if (bytes[0] === 0xff) return { mimeType: 'image/jpeg', pages: [jpegPage(bytes)] }
    return { mimeType: 'image/tiff', pages: tiffPages(bytes) }
  } catch (error) {
    throw error instanceof RangeError ? corrupt('the picture ends within its header') : error
  }
}

function pngPage(bytes: Buffer): ImagePage {
  return { width: bytes.readUInt32BE(16), height: bytes.readUInt32BE(20), file: () => bytes }
}

function jpegPage(bytes: Buffer): ImagePage {
  for (let at = 2; ; ) {
    const marker = bytes.readUInt16BE(at)
    // Decoders pass over padding and stray bytes between segments.
    if (marker <= 0xff00 || marker === 0xffff) {
      at++
      continue
    }
    const startsFrame = marker >> 4 === 0xffc && ![0xffc4, 0xffc8, 0xffcc].includes(marker)
    if (startsFrame) {
      const height = bytes.readUInt16BE(at + 5)
      return { width: bytes.readUInt16BE(at + 7), height, file: () => bytes }
    }
    at += 2 + bytes.readUInt16BE(at + 2)
  }
}

function tiffPages(bytes: Buffer): ImagePage[] {
  const isLittleEndian = bytes[0] === 0x49
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
  const short = (at: number) => view.getUint16(at, isLittleEndian)
  const long = (at: number) => view.getUint32(at, isLittleEndian)
  // Tesseract reads only a file's first page, so each page in turn is made the only one.
  const withOnly = (directory: number, end: number) => {
    const copy = Buffer.from(bytes)
    new DataView(copy.buffer, copy.byteOffset).setUint32(4, directory, isLittleEndian)
    return copy.fill(0, end, end + 4)
  }

  const pages: ImagePage[] = []
  const seen = new Set<number>()
  let entries = 0
  for (let next = long(4); next !== 0 && !seen.has(next); ) {
    const directory = next
    if (seen.add(directory).size > MAX_TIFF_PAGES) {
      throw new SkipDocument(`the picture has more than ${MAX_TIFF_PAGES} pages`)
    }
    const end = directory + 2 + 12 * short(directory)
    entries += short(directory)
    if (entries * 12 > bytes.length) throw corrupt('the pages of the picture overlap')
    const values = new Map<number, number>()
    for (let entry = directory + 2; entry < end; entry += 12) {
      const tag = short(entry)
      // Decoders differ in which they take, and so might see another size than this does.
      if (values.has(tag) && tag <= tiffTags.height) throw corrupt('the picture repeats a tag')
      values.set(tag, short(entry + 2) === TIFF_SHORT ? short(entry + 8) : long(entry + 8))
    }
    next = long(end)
    if ((values.get(tiffTags.subfileType) ?? 0) & NOT_A_PAGE) continue
    const compression = values.get(tiffTags.compression) ?? 1
    const isForEngine = engineCompressions.includes(compression) && !values.has(tiffTags.tileWidth)
    pages.push({
      width: values.get(tiffTags.width) ?? 0,
      height: values.get(tiffTags.height) ?? 0,
      file() {
        const file = withOnly(directory, end)
        return isForEngine ? file : decodeTiff(file)
      },
    })
  }
  return pages
}
