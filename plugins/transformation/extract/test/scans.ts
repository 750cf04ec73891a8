import { crc32, deflateSync } from 'node:zlib'
import { Pdfium } from '../formats/pdfium.ts'
import { render } from '../ocr/pdf-page.ts'
import { pdfOf } from './samples.ts'

/** A picture with a byte for each pixel. */
export interface Gray {
  width: number
  height: number
  pixels: Buffer
}

export function blank(width: number, height: number): Gray {
  return { width, height, pixels: Buffer.alloc(width * height, 255) }
}

/** The content of a PDF page with these lines. */
export function typed(lines: string[]): string {
  return `BT /F1 12 Tf 16 TL 60 740 Td ${lines.map((line) => `(${line})'`).join(' ')} ET`
}

/** A page with these lines, as a scanner would see it. */
export async function scanOf(lines: string[]): Promise<Gray> {
  const pdfium = await Pdfium.load()
  pdfium.allow(100e6)
  const document = pdfium.open(pdfOf([typed(lines)]))
  const image = typeof document === 'string' ? undefined : document.withPage(0, render)
  if (!image) throw new Error('the page was not rendered')
  const width = Number.parseInt(image.bytes.toString('latin1', 3, 10), 10)
  return { width, height: image.pixels / width, pixels: image.bytes.subarray(-image.pixels) }
}

/** The content of a PDF page that shows a picture: over the whole page, unless a size is given. */
export function shown({ width, height, pixels }: Gray, size = [612, 792]): string {
  const data = deflateSync(pixels).toString('hex')
  const image = `BI /W ${width} /H ${height} /BPC 8 /CS /G /F [/AHx /Fl] ID ${data}> EI`
  return `q ${size[0]} 0 0 ${size[1]} 0 0 cm ${image} Q `
}

function bigEndian(...values: number[]): Buffer {
  return Buffer.from(Uint32Array.from(values).buffer).swap32()
}

export function pngOf({ width, height, pixels }: Gray): Buffer {
  const chunk = (type: string, ...data: Buffer[]) => {
    const body = Buffer.concat([Buffer.from(type), ...data])
    return Buffer.concat([bigEndian(body.length - 4), body, bigEndian(crc32(body))])
  }
  const rows = Buffer.alloc(pixels.length + height)
  for (let row = 0; row * width < pixels.length; row++) {
    pixels.copy(rows, row * (width + 1) + 1, row * width, (row + 1) * width)
  }
  return Buffer.concat([
    Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
    chunk('IHDR', bigEndian(width, height), Buffer.from([8, 0, 0, 0, 0])),
    chunk('IDAT', deflateSync(rows)),
    chunk('IEND'),
  ])
}

/** Its pages are by turns uncompressed and deflated, which different libraries decode. */
export function tiffOf(pages: Gray[]): Buffer {
  const parts = [Buffer.from('MM\0*'), bigEndian(8)]
  let at = 8
  for (const [index, { width, height, pixels }] of pages.entries()) {
    const [data, kind] = index % 2 === 0 ? [pixels, 1] : [deflateSync(pixels), 8]
    const start = at + 2 + 7 * 12 + 4
    at = start + data.length
    // Size, bits for a pixel, compression, black as zero, and where the one strip lies.
    const tags = {
      256: width,
      257: height,
      258: 8,
      259: kind,
      262: 1,
      273: start,
      279: data.length,
    }
    const entries = Object.entries(tags).map(([tag, value]) =>
      bigEndian((+tag << 16) | 4, 1, value),
    )
    parts.push(Buffer.from([0, 7]), ...entries, bigEndian(index + 1 < pages.length ? at : 0), data)
  }
  return Buffer.concat(parts)
}
