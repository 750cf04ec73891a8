import { Prose } from '../prose.ts'
import { type Content, corrupt, type Source, type Storage, unreadable } from '../reader.ts'
import { EmbeddedFiles } from './embedded.ts'
import { embeddedIds, referencesIn, unpackObject } from './ppt-objects.ts'
import { childOf, openObjects, type PptRecord, types } from './ppt-records.ts'
import { type Cell, writeRow } from './sheet-rows.ts'

const lists = { slides: 0, masters: 1, notes: 2 }
const textKinds = { title: 0, other: 4, centeredTitle: 6 }
const TABLE_PROPERTY = 0x39f

interface Text {
  kind: number
  text: string
}

/** A slide in the document's list, with the texts of its placeholders if they are kept there. */
interface Entry {
  objectId: number
  slideId: number
  outline: PptRecord[]
}

/** Reads a file of PowerPoint 97 to 2003. */
export async function readPpt(stream: Buffer, root: Storage, source: Source): Promise<Content> {
  if (root.names.includes('header')) throw unreadable('PowerPoint 95')
  const currentUser = root.stream('current user')
  if (!currentUser) throw corrupt('it lacks its Current User stream')
  const { document, objectOf } = openObjects(stream, currentUser, source)
  const prose = new Prose(source.options.maxSize)
  const notes = new Map(entriesOf(document, lists.notes).map((entry) => [entry.slideId, entry]))
  const embedded = new EmbeddedFiles(source, prose)
  const unread = embeddedIds(document)

  for (const [index, entry] of entriesOf(document, lists.slides).entries()) {
    prose.place = { slide: index + 1 }
    const slide = objectOf(entry.objectId)
    writeSlide(prose, slide, entry)
    const note = notes.get(childOf(slide, types.slide)?.data.readUInt32LE(16) ?? 0)
    if (note) writeSlide(prose, objectOf(note.objectId), note)
    for (const reference of referencesIn(slide)) {
      const id = unread.get(reference)
      unread.delete(reference)
      if (id !== undefined) await embedded.addBytes(() => unpackObject(objectOf(id), source))
    }
  }
  // A master's text boxes show on every slide. Its placeholders hold only prompts.
  prose.place = {}
  const shared = entriesOf(document, lists.masters)
    .flatMap(({ objectId }) => textsOf([objectOf(objectId)]))
    .filter(({ kind }) => kind === textKinds.other)
  for (const text of new Set(shared.map(({ text }) => text))) prose.paragraph(text)

  const text = prose.finish()
  return {
    title: prose.firstHeading,
    text,
    blocks: prose.blocks,
    warning: embedded.warning,
    hasPictures: root.names.includes('pictures'),
    mimeType: 'application/vnd.ms-powerpoint',
  }
}

function entriesOf(document: PptRecord, instance: number): Entry[] {
  const list = document.children.find(
    (it) => it.type === types.slideList && it.instance === instance,
  )
  const entries: Entry[] = []
  for (const record of list?.children ?? []) {
    if (record.type === types.slideEntry) {
      const { data } = record
      entries.push({ objectId: data.readUInt32LE(0), slideId: data.readUInt32LE(12), outline: [] })
    } else {
      entries.at(-1)?.outline.push(record)
    }
  }
  return entries
}

function writeSlide(prose: Prose, slide: PptRecord, { outline }: Entry): void {
  const tables: PptRecord[] = []
  const texts = textsOf([...outline, slide], tables)
  const isTitle = ({ kind }: Text) => kind === textKinds.title || kind === textKinds.centeredTitle
  for (const { text } of texts.filter(isTitle)) prose.paragraph(text, 1)
  for (const { text } of texts.filter((it) => !isTitle(it))) {
    for (const paragraph of text.split('\r')) prose.paragraph(paragraph)
  }
  for (const table of tables) writeTable(prose, table)
}

/** The texts in and under some records. Given `tables`, it sets those aside. */
function textsOf(records: PptRecord[], tables?: PptRecord[], texts: Text[] = []): Text[] {
  let kind = textKinds.other
  for (const record of records) {
    const { type, data, children } = record
    if (type === types.textHeader) {
      kind = data.readUInt32LE(0)
    } else if (type === types.wideText || type === types.narrowText) {
      const text = data.toString(type === types.wideText ? 'utf16le' : 'latin1')
      // An asterisk stands for the date, the slide's number or the like.
      if (text.trim() !== '*') texts.push({ kind, text: text.replaceAll('\v', '\n') })
    } else if (tables && isTable(record)) {
      tables.push(record)
    } else {
      textsOf(children, tables, texts)
    }
  }
  return texts
}

/** A table is a group of shapes, whose first has the lowest bit of this property set. */
function isTable({ type, children }: PptRecord): boolean {
  const options = type === types.group ? childOf(children[0], types.tertiaryOptions) : undefined
  for (let index = 0; options && index < options.instance; index++) {
    const id = options.data.readUInt16LE(index * 6) & 0x3fff
    if (id === TABLE_PROPERTY) return (options.data.readUInt32LE(index * 6 + 2) & 1) === 1
  }
  return false
}

/** Only their places tell which row and column the cells are in. Shapes with no area are rules. */
function writeTable(prose: Prose, table: PptRecord): void {
  const rows = new Map<number, Map<number, string>>()
  const lefts = new Set<number>()
  for (const shape of table.children.slice(1)) {
    const box = childOf(shape, types.childAnchor)?.data
    if (!box) continue
    const left = box.readInt32LE(0)
    const top = box.readInt32LE(4)
    if (left === box.readInt32LE(8) || top === box.readInt32LE(12)) continue
    const texts = textsOf([shape]).map(({ text }) => text)
    rows.set(top, (rows.get(top) ?? new Map()).set(left, texts.join(' ')))
    lefts.add(left)
  }
  const sorted = [...lefts].sort((a, b) => a - b)
  const columns = new Map(sorted.map((left, at) => [left, at + 1]))
  prose.tables++
  for (const [, texts] of [...rows].sort(([a], [b]) => a - b)) {
    const cells = new Map<number, Cell>()
    for (const [left, text] of texts) cells.set(columns.get(left) as number, { text })
    writeRow(prose, cells)
  }
  prose.tables--
  prose.endParagraph()
}
