import { corrupt, encrypted, MAX_DEPTH, type Source, spend, tooDeep } from '../reader.ts'

/** The types of record that bear on the text, from [MS-PPT] and [MS-ODRAW]. */
export const types = {
  slide: 1007,
  externalObjects: 1033,
  objectReference: 3009,
  textHeader: 3999,
  wideText: 4000,
  narrowText: 4008,
  slideEntry: 1011,
  oleObject: 4035,
  embedding: 4044,
  slideList: 4080,
  userEdit: 4085,
  extensions: 5000,
  group: 0xf003,
  childAnchor: 0xf00f,
  tertiaryOptions: 0xf122,
}

export interface PptRecord {
  type: number
  instance: number
  data: Buffer
  children: PptRecord[]
}

const HEADER_SIZE = 8
const CONTAINER = 0xf
/** What a record counts as, so that a file cannot have one slide read without end. */
const RECORD_COST = 64
const ENCRYPTED_TOKEN = 0xf3d1c4df

export const childOf = (record: PptRecord | undefined, type: number) =>
  record?.children.find((child) => child.type === type)

/** Finds the current version of each object. Saving may append new ones, and leave the old. */
export function openObjects(stream: Buffer, currentUser: Buffer, source: Source) {
  function recordAt(bytes: Buffer, offset: number, depth = 0): PptRecord {
    if (depth > MAX_DEPTH) throw tooDeep()
    spend(source, RECORD_COST)
    const kind = bytes.readUInt16LE(offset)
    const start = offset + HEADER_SIZE
    const data = bytes.subarray(start, start + bytes.readUInt32LE(offset + 4))
    const type = bytes.readUInt16LE(offset + 2)
    const children: PptRecord[] = []
    const isOpened = (kind & CONTAINER) === CONTAINER && type !== types.extensions
    for (let at = 0; isOpened && at + HEADER_SIZE <= data.length; ) {
      const child = recordAt(data, at, depth + 1)
      children.push(child)
      at += HEADER_SIZE + child.data.length
    }
    return { type, instance: kind >>> 4, data, children }
  }

  if (currentUser.readUInt32LE(12) === ENCRYPTED_TOKEN) throw encrypted()
  const offsets = new Map<number, number>()
  let documentId: number | undefined
  for (let at = currentUser.readUInt32LE(16); at > 0; ) {
    const edit = recordAt(stream, at)
    const previous = edit.type === types.userEdit ? edit.data.readUInt32LE(8) : at
    if (previous >= at) throw corrupt('its list of edits is broken')
    // Only an encrypted file has the last field, which points to its key.
    if (edit.data.length >= 32) throw encrypted()
    documentId ??= edit.data.readUInt32LE(16)
    const directory = recordAt(stream, edit.data.readUInt32LE(12)).data
    spend(source, directory.length)
    addOlderOffsets(offsets, directory)
    at = previous
  }

  function objectOf(id = 0): PptRecord {
    const offset = offsets.get(id)
    if (offset === undefined) throw corrupt(`it lacks its object ${id}`)
    return recordAt(stream, offset)
  }
  return { document: objectOf(documentId), objectOf }
}

/** Each entry has 20 bits of a first id and 12 of a count, and then that many offsets. */
function addOlderOffsets(offsets: Map<number, number>, directory: Buffer): void {
  for (let at = 0; at < directory.length; ) {
    const entry = directory.readUInt32LE(at)
    const first = entry & 0xfffff
    at += 4
    for (let id = first; id < first + (entry >>> 20); id++, at += 4) {
      if (!offsets.has(id)) offsets.set(id, directory.readUInt32LE(at))
    }
  }
}
