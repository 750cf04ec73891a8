import { decodeText, detectCharset } from 'trawld/sdk/content'
import { isOutOfBounds } from '../compound-file.ts'
import { Prose } from '../prose.ts'
import { type Content, corrupt, encrypted, type Source, type Storage, spend } from '../reader.ts'
import { markedRuns, splitByRuns } from './doc-characters.ts'
import { readDefinitions, readLists } from './doc-lists.ts'
import { firstRunFrom, readRuns, withStoredApart } from './doc-properties.ts'
import { readFontNames, readStylesheet } from './doc-styles.ts'
import { bytesOf, decodePiece, offsetOf, type Piece, readPieces, structureAt } from './doc-text.ts'
import { WordWriter } from './doc-writer.ts'
import { EmbeddedFiles } from './embedded.ts'

/** Offsets in the header (`Fib`), as [MS-DOC] has it. */
const header = {
  version: 0x02,
  flags: 0x0a,
  lengths: 0x4c,
  styles: 0xa2,
  characters: 0xfa,
  paragraphs: 0x102,
  fonts: 0x112,
  pieces: 0x1a2,
  listDefinitions: 0x2e2,
  lists: 0x2ea,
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
export async function readDoc(document: Buffer, root: Storage, source: Source): Promise<Content> {
  if (document.readUInt16LE(header.flags) & flags.encrypted) throw encrypted()
  const prose = new Prose(source.options.maxSize)
  const writer = new WordWriter(prose)
  let deletedObjects = new Set<string>()
  if (document.readUInt16LE(header.version) > LAST_WORD6_VERSION) {
    deletedObjects = readWord97(document, root, writer, source)
  } else readWord6(document, writer, source)

  prose.tables = 0
  const embedded = new EmbeddedFiles(source, prose)
  const pool = root.storage('objectpool')
  for (const name of pool?.names ?? []) {
    if (!deletedObjects.has(name)) await embedded.addStorage(() => pool?.storage(name))
  }
  const text = prose.finish()
  return {
    title: prose.firstHeading,
    text,
    blocks: prose.blocks,
    warning: prose.warning ?? embedded.warning,
    hasPictures: writer.hasPictures,
    mimeType: 'application/msword',
  }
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

/** Returns the names of the embedded objects that tracked changes took out. */
function readWord97(document: Buffer, root: Storage, writer: WordWriter, source: Source) {
  const isSecond = document.readUInt16LE(header.flags) & flags.secondTable
  const table = root.stream(isSecond ? '1table' : '0table')
  if (!table) throw corrupt('it lacks its table stream')
  const structure = (field: number) => structureAt(document, table, field)
  const pieces = readPieces(structure(header.pieces), false, source.options.maxSize)
  const paragraphs = readRuns(document, structure(header.paragraphs), 'paragraph')
  const fonts = readFontNames(structure(header.fonts))
  const marked = markedRuns(readRuns(document, structure(header.characters), 'character'), fonts)
  readStylesAndLists(document, table, writer)

  let data: Buffer | undefined
  function paragraphAt(offset: number): Buffer | undefined {
    const run = firstRunFrom(paragraphs, offset)
    if (!run || run.start > offset) return undefined
    const properties = withStoredApart(run.properties, () => (data ??= root.stream('data')))
    // Any number of paragraphs may point at one long list.
    if (properties !== run.properties) spend(source, properties.length)
    return properties
  }
  for (const { piece, start, bytes } of rangesOf(document, header.lengths, pieces)) {
    for (const part of splitByRuns(decodePiece(bytes, piece), piece, start, marked)) {
      const propertiesAt = (index: number) => paragraphAt(offsetOf(piece, part.start + index))
      writer.write(part.text, propertiesAt, part.isRaised)
    }
  }
  return new Set(marked.filter(({ isDeleted }) => isDeleted).map(({ object }) => `_${object}`))
}

/** The text can be read without these, so damage to them costs only a warning. */
function readStylesAndLists(document: Buffer, table: Buffer, writer: WordWriter): void {
  const structure = (field: number) => structureAt(document, table, field)
  try {
    const stylesheet = structure(header.styles)
    if (stylesheet.length > 0) writer.styles = readStylesheet(stylesheet)
    const lists = structure(header.lists)
    if (lists.length === 0 || structure(header.listDefinitions).length === 0) return
    const definitions = table.subarray(document.readUInt32LE(header.listDefinitions))
    readLists(lists, readDefinitions(definitions), writer.numbering)
  } catch (error) {
    if (!isOutOfBounds(error)) throw error
    writer.prose.warning = 'its styles or lists are damaged, so automatic numbers may be missing'
  }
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
