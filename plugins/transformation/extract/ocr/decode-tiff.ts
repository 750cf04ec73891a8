import { corrupt } from '../reader.ts'
import { installed } from './installed.ts'
import { pgmOf } from './pgm.ts'

/** UTIF's view of a page: its size once it is decoded, and each tag under `t` and its number. */
interface Directory extends Record<`t${number}`, number[] | undefined> {
  width: number
  height: number
}

interface Utif {
  decode(file: Buffer): Directory[]
  decodeImage(file: Buffer, directory: Directory): void
  toRGBA8(directory: Directory): Uint8Array
}

const JPEG_COMPRESSION = 7
const BLACK_IS_ZERO = 1
/** Bits for each sample, photometric interpretation and samples for each pixel. */
const rgbTags = { t258: [8, 8, 8], t262: [2], t277: [3] }

/** The first page of a TIFF file, as PGM. */
export function decodeTiff(file: Buffer): Buffer {
  const utif = installed<Utif>('utif2')
  try {
    const page = utif.decode(file)[0] as Directory
    // It decodes a gray JPEG as RGB, and then takes the result as gray.
    const isGrayJpeg = page.t259?.[0] === JPEG_COMPRESSION && page.t262?.[0] === BLACK_IS_ZERO
    if (isGrayJpeg) Object.assign(page, rgbTags)
    utif.decodeImage(file, page)
    return pgmOf(page.width, page.height, grayOf(utif.toRGBA8(page)))
  } catch {
    throw corrupt('the picture cannot be decoded')
  }
}

/** Green alone, which is most of a colour's brightness. */
function grayOf(rgba: Uint8Array): Uint8Array {
  const gray = new Uint8Array(rgba.length / 4)
  for (let at = 0; at < gray.length; at++) gray[at] = rgba[4 * at + 1] as number
  return gray
}
