import { decodeText } from 'trawld/sdk/content'
import { corrupt, tooMuchText } from '../reader.ts'

/** A stretch of a Word file's text, from the character `start` to before `end`. */
export interface Piece {
  start: number
  end: number
  /** Where its bytes are in the main stream. */
  offset: number
  isWide: boolean
}

const COMPRESSED = 0x40000000

/** The structure whose offset and length the file's header gives at `field`. */
export function structureAt(document: Buffer, table: Buffer, field: number): Buffer {
  const offset = document.readUInt32LE(field)
  return table.subarray(offset, offset + document.readUInt32LE(field + 4))
}

/** Reads the piece table (`Clx`), which puts the text in order. Word 6 has no wide characters. */
export function readPieces(clx: Buffer, isWord6: boolean, limit: number): Piece[] {
  let at = 0
  while (clx[at] === 1) at += 3 + clx.readUInt16LE(at + 1)
  if (clx[at] !== 2) throw corrupt('it lacks its piece table')
  const count = Math.floor((clx.readUInt32LE(at + 1) - 4) / 12)
  const table = clx.subarray(at + 5)
  const pieces: Piece[] = []
  for (let index = 0; index < count; index++) {
    const start = table.readUInt32LE(index * 4)
    const end = table.readUInt32LE(index * 4 + 4)
    if (end < start) throw corrupt('its pieces are out of order')
    if (end > limit) throw tooMuchText(limit)
    const place = table.readUInt32LE((count + 1) * 4 + index * 8 + 2)
    const offset = place & COMPRESSED ? (place - COMPRESSED) >>> 1 : place
    pieces.push({ start, end, offset, isWide: !isWord6 && !(place & COMPRESSED) })
  }
  return pieces
}

export function offsetOf(piece: Piece, position: number): number {
  return piece.offset + (position - piece.start) * (piece.isWide ? 2 : 1)
}

/** The bytes of those characters of a piece that lie between two positions. */
export function bytesOf(document: Buffer, piece: Piece, start: number, end: number): Buffer {
  const last = offsetOf(piece, Math.min(end, piece.end))
  if (last > document.length) throw corrupt('its text is cut short')
  return document.subarray(offsetOf(piece, Math.max(start, piece.start)), last)
}

export function decodePiece(bytes: Buffer, { isWide }: Piece): string {
  return isWide ? bytes.toString('utf16le') : decodeText(bytes, 'windows-1252')
}
