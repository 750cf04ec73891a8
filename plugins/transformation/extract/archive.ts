import { isUtf8 } from 'node:buffer'
import { buffer } from 'node:stream/consumers'
import { crc32 } from 'node:zlib'
import { SkipDocument } from 'trawld/sdk'
import yauzl, { type Entry, type ZipFile } from 'yauzl'
import { corrupt, encrypted, type Source, spend, unreadable } from './reader.ts'
import { createXmlParser, type XmlVisitor } from './xml-parser.ts'

export const MAX_ENTRIES = 50_000

/** What opening an entry counts as, so that a file cannot have a tiny one read without end. */
const ENTRY_COST = 4096

export const unknownPackage = () => unreadable('a package of another program')

export const tooManyEntries = () =>
  new SkipDocument(`the file packs more than ${MAX_ENTRIES} entries`)

/** A zip file. Only the entries asked for are unpacked, as streams. */
export class Archive {
  readonly entries: Entry[] = []
  readonly #source: Source
  readonly #zip: ZipFile
  readonly #byName = new Map<string, Entry>()

  private constructor(source: Source, zip: ZipFile) {
    this.#source = source
    this.#zip = zip
  }

  static async open(source: Source): Promise<Archive> {
    try {
      // Nothing is written to disk, so names such as `../a` need not be refused.
      const settings = { lazyEntries: true, decodeStrings: false }
      const zip = await yauzl.fromBufferPromise(source.bytes, settings)
      if (zip.entryCount > MAX_ENTRIES) throw tooManyEntries()
      const archive = new Archive(source, zip)
      for await (const entry of zip.eachEntry()) {
        entry.fileName = nameOf(entry)
        archive.entries.push(entry)
        archive.#byName.set(entry.fileName.toLowerCase(), entry)
      }
      return archive
    } catch (error) {
      throw zipError(error)
    }
  }

  has(name: string): boolean {
    return this.#byName.has(name.toLowerCase())
  }

  /** Whether an office file has pictures or embedded objects, by the folders that writers use. */
  get hasPictures(): boolean {
    const folder = /(^|\/)(media|embeddings|Pictures|ObjectReplacements)\/./
    return this.entries.some(({ fileName }) => folder.test(fileName))
  }

  /** The whole of an entry, which must be there. */
  async bytes(wanted: string | Entry): Promise<Buffer> {
    const entry = typeof wanted === 'string' ? this.#byName.get(wanted.toLowerCase()) : wanted
    if (!entry) throw corrupt(`it lacks ${wanted}`)
    return buffer(this.#unpack(entry))
  }

  /** Shows an entry to the visitor. One that is absent counts as empty. */
  async visit(name: string, visitor: XmlVisitor): Promise<void> {
    const entry = this.#byName.get(name.toLowerCase())
    if (!entry) return
    const parser = createXmlParser(visitor)
    let decoder: InstanceType<typeof TextDecoder> | undefined
    for await (const chunk of this.#unpack(entry)) {
      // Both standards allow UTF-8 and, after a byte order mark, UTF-16.
      decoder ??= new TextDecoder({ 255: 'utf-16le', 254: 'utf-16be' }[chunk[0] ?? 0])
      parser.write(decoder.decode(chunk, { stream: true }))
    }
    parser.end()
  }

  /** The text of each of these elements in an entry. */
  async values(name: string, elements: string[]): Promise<(string | undefined)[]> {
    const found = new Map<string, string>()
    await this.visit(name, {
      text(text, element) {
        if (elements.includes(element)) found.set(element, (found.get(element) ?? '') + text)
      },
    })
    return elements.map((element) => found.get(element)?.trim())
  }

  async *#unpack(entry: Entry): AsyncGenerator<Buffer> {
    if (entry.isEncrypted()) throw encrypted()
    // The declared size can be trusted, because yauzl stops an entry that outgrows it.
    spend(this.#source, Math.max(entry.uncompressedSize, ENTRY_COST))
    const { signal } = this.#source.call
    let checksum = 0
    try {
      for await (const chunk of await this.#zip.openReadStreamPromise(entry)) {
        signal.throwIfAborted()
        checksum = crc32(chunk, checksum)
        yield chunk
      }
    } catch (error) {
      throw signal.aborted ? error : zipError(error)
    }
    if (checksum !== entry.crc32) throw corrupt(`${entry.fileName} fails its checksum`)
  }
}

/** Many programs write names in UTF-8 without setting the flag that says so. */
function nameOf({ generalPurposeBitFlag, fileNameRaw, extraFields }: Entry): string {
  const flags = generalPurposeBitFlag | (isUtf8(fileNameRaw) ? 0x800 : 0)
  return yauzl.getFileNameLowLevel(flags, fileNameRaw, extraFields, false)
}

/** The bytes are in memory, so an error from the zip reader can only be about them. */
function zipError(error: unknown): Error {
  if (error instanceof SkipDocument) return error
  const { message } = error as Error
  if (message.startsWith('unsupported compression')) return unreadable(message)
  return message.startsWith('strong encryption') ? encrypted() : corrupt(message)
}
