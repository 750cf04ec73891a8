import { corrupt, type Source, type Storage, spend } from './reader.ts'

export const compoundSignature = '\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1'

const END_OF_CHAIN = 0xfffffffe
const ENTRY_SIZE = 128
const MINI_SECTOR_SIZE = 64
/** Smaller streams are packed together in the mini stream. */
const MINI_STREAM_CUTOFF = 4096

/** Sectors of one size, and the table that links them into chains. */
interface Sectors {
  data: Buffer
  size: number
  table: Buffer
}

export const isCompoundFile = (bytes: Buffer) =>
  bytes.toString('latin1', 0, 8) === compoundSignature

/** The readers of binary formats leave it to `Buffer` to check the offsets that a file gives. */
export function isOutOfBounds(error: unknown): boolean {
  const { code } = error as NodeJS.ErrnoException
  return code === 'ERR_OUT_OF_RANGE' || code === 'ERR_BUFFER_OUT_OF_BOUNDS'
}

export async function withinBounds<T>(read: () => Promise<T>): Promise<T> {
  try {
    return await read()
  } catch (error) {
    throw isOutOfBounds(error) ? corrupt('a record lies outside its stream') : error
  }
}

/**
 * Opens Microsoft's older container, as [MS-CFB] describes it. The libraries for it follow a
 * damaged file's circular chains without end.
 */
export function openCompoundFile(source: Source): Storage {
  const { bytes } = source
  const size = 2 ** bytes.readUInt16LE(0x1e)
  if (size !== 512 && size !== 4096) throw corrupt('its header is not valid')
  const data = bytes.subarray(size)
  const sectors = { data, size, table: allocationTable(bytes, data, size) }
  const directory = readChain(sectors, bytes.readUInt32LE(0x30))
  const entryAt = (id: number) => directory.subarray(id * ENTRY_SIZE, (id + 1) * ENTRY_SIZE)
  const contentOf = (entry: Buffer, from: Sectors) => {
    const content = readChain(from, entry.readUInt32LE(0x74), entry.readUInt32LE(0x78))
    spend(source, content.length)
    return content
  }
  const miniSectors = {
    data: contentOf(entryAt(0), sectors),
    size: MINI_SECTOR_SIZE,
    table: readChain(sectors, bytes.readUInt32LE(0x3c)),
  }

  // An entry has one parent, so one that is met again would close a circle.
  const seen = new Set([0])
  function open(parent: Buffer): Storage {
    const children = new Map<string, Buffer>()
    const pending = [parent.readUInt32LE(0x4c)]
    for (const id of pending) {
      if (id >= END_OF_CHAIN || seen.has(id)) continue
      seen.add(id)
      const entry = entryAt(id)
      const name = entry.toString('utf16le', 0, Math.min(entry.readUInt16LE(0x40), 64) - 2)
      children.set(name.toLowerCase(), entry)
      pending.push(entry.readUInt32LE(0x44), entry.readUInt32LE(0x48))
    }
    return {
      names: [...children.keys()].sort(),
      stream(name) {
        const entry = children.get(name)
        if (entry?.[0x42] !== 2) return undefined
        const isMini = entry.readUInt32LE(0x78) < MINI_STREAM_CUTOFF
        return contentOf(entry, isMini ? miniSectors : sectors)
      },
      storage(name) {
        const entry = children.get(name)
        return entry?.[0x42] === 1 ? open(entry) : undefined
      },
    }
  }
  return open(entryAt(0))
}

/** The header lists the table's first 109 sectors, and a chain of its own lists the rest. */
function allocationTable(header: Buffer, data: Buffer, size: number): Buffer {
  const count = header.readUInt32LE(0x2c)
  if (count * size > data.length) throw cutShort()
  const sectorAt = (id: number) => data.subarray(id * size, (id + 1) * size)
  const parts: Buffer[] = []
  let list = header.subarray(0x4c, 512)
  let next = header.readUInt32LE(0x44)
  while (parts.length < count) {
    if (list.length === 0) {
      list = sectorAt(next).subarray(0, size - 4)
      next = sectorAt(next).readUInt32LE(size - 4)
    }
    parts.push(sectorAt(list.readUInt32LE(0)))
    list = list.subarray(4)
  }
  return Buffer.concat(parts)
}

function readChain({ data, size, table }: Sectors, first: number, length?: number): Buffer {
  const parts: Buffer[] = []
  const wanted = (length ?? Number.POSITIVE_INFINITY) / size
  let id = first
  while (id < END_OF_CHAIN && parts.length < wanted) {
    if (id * size >= data.length) throw cutShort()
    if (parts.length * size >= data.length) throw corrupt('its sectors form a circle')
    parts.push(data.subarray(id * size, (id + 1) * size))
    id = table.readUInt32LE(id * 4)
  }
  const content = Buffer.concat(parts)
  if (length !== undefined && content.length < length) throw cutShort()
  return content.subarray(0, length)
}

const cutShort = () => corrupt('it ends before its last sector')
