import { decodeText, detectCharset } from 'trawld/sdk/content'
import type { Storage } from '../compound-file.ts'
import { Prose } from '../prose.ts'
import { type Content, corrupt, encrypted, type Source } from '../reader.ts'
import { type Run, readRuns, runAt, sprm, valuesOf } from './doc-properties.ts'
import { bytesOf, decodePiece, offsetOf, type Piece, readPieces, structureAt } from './doc-text.ts'
import { WordWriter } from './doc-writer.ts'

/** Offsets in the header (`Fib`), as [MS-DOC] has it. */
const header = {
  version: 0x02,
  flags: 0x0a,
  lengths: 0x4c,
  characters: 0xfa,
  paragraphs: 0x102,
  pieces: 0x1a2,
}
const word6Header = { text: 0x18, lengths: 0x34, pieces: 0x160 }
const flags = { fastSaved: 0x4, encrypted: 0x100, secondTable: 0x200 }
const LAST_WORD6_VERSION = 105

/** The text holds these one after another. */
const stories = [
  'body',
  'footnotes',
  'headers',
  'macros',
  'comments',
  'endnotes',
  'boxes',
  'headerBoxes',
]

/** Reads a file of Word 6 to 2003. */
export function readDoc(document: Buffer, root: Storage, source: Source): Content {
  if (document.readUInt16LE(header.flags) & flags.encrypted) throw encrypted()
  const prose = new Prose(source.options.maxSize)
  if (document.readUInt16LE(header.version) > LAST_WORD6_VERSION) {
    readWord97(document, root, new WordWriter(prose), source)
  } else {
    readWord6(document, new WordWriter(prose), source)
  }
  const text = prose.finish()
  return { title: prose.firstHeading, text, blocks: prose.blocks, mimeType: 'application/msword' }
}

/** Each piece with the range of it that lies in a story, for all stories but the comments. */
function* rangesOf(document: Buffer, lengthsAt: number, pieces: Piece[]) {
  let start = 0
  for (const [index, story] of stories.entries()) {
    const end = start + document.readUInt32LE(lengthsAt + index * 4)
    for (const piece of story === 'comments' ? [] : pieces) {
      if (piece.end <= start || piece.start >= end) continue
      const bytes = bytesOf(document, piece, start, end)
      yield { piece, start: Math.max(start, piece.start), bytes }
    }
    start = end
  }
}

function readWord97(document: Buffer, root: Storage, writer: WordWriter, { options }: Source) {
  const isSecond = document.readUInt16LE(header.flags) & flags.secondTable
  const table = root.stream(isSecond ? '1table' : '0table')
  if (!table) throw corrupt('it lacks its table stream')
  const structure = (field: number) => structureAt(document, table, field)
  const pieces = readPieces(structure(header.pieces), false, options.maxSize)
  const paragraphs = readRuns(document, structure(header.paragraphs), 'paragraph')
  const deletions = readRuns(document, structure(header.characters), 'character').filter(isDeleted)

  for (const { piece, start, bytes } of rangesOf(document, header.lengths, pieces)) {
    const offset = (index: number) => offsetOf(piece, start + index)
    let text = decodePiece(bytes, piece)
    if (deletions.length > 0) {
      text = text.replace(/./gs, (kept, index) => (runAt(deletions, offset(index)) ? '\0' : kept))
    }
    writer.write(text, (index) => runAt(paragraphs, offset(index))?.properties)
  }
}

/** The property is on as 1, and as 0x81, which means the opposite of the style's. */
function isDeleted({ properties }: Run): boolean {
  return ((valuesOf(properties).get(sprm.deleted) ?? 0) & 1) === 1
}

/** Its formatting is laid out otherwise, and is not read. Only its fonts name the charset. */
function readWord6(document: Buffer, writer: WordWriter, { options }: Source) {
  const offset = document.readUInt32LE(word6Header.text)
  const pieces =
    document.readUInt16LE(header.flags) & flags.fastSaved
      ? readPieces(structureAt(document, document, word6Header.pieces), true, options.maxSize)
      : [{ start: 0, end: document.length, offset, isWide: false }]
  const parts = [...rangesOf(document, word6Header.lengths, pieces)].map(({ bytes }) => bytes)
  // The detector would take text with Word's control characters for binary data.
  const text = Buffer.concat(parts)
  const charset = detectCharset(
    text.map((byte) => Math.max(byte, 0x20)),
    options.charset,
  )
  writer.write(decodeText(text, charset), () => undefined)
}
