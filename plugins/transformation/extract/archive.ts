import { buffer } from 'node:stream/consumers'
import { crc32 } from 'node:zlib'
import { SkipDocument } from 'trawld/sdk'
import yauzl, { type Entry, type ZipFile } from 'yauzl'
import { corrupt, encrypted, type Source, tooMuchUnpacked } from './reader.ts'
import { createXmlParser, type XmlVisitor } from './xml-parser.ts'

const MAX_ENTRIES = 50_000

/** What opening an entry counts as, so that a file cannot have a tiny one read without end. */
const entryCost = 4096

export const plainArchive = () =>
  new SkipDocument('the file is of no readable type (a zip archive)')

/** A zip file of XML entries. Only the entries asked for are unpacked, as streams. */
export class Archive {
  readonly #source: Source
  readonly #zip: ZipFile
  readonly #entries = new Map<string, Entry>()

  private constructor(source: Source, zip: ZipFile) {
    this.#source = source
    this.#zip = zip
  }

  static async open(source: Source): Promise<Archive> {
    try {
      const zip = await yauzl.fromBufferPromise(source.bytes, { lazyEntries: true })
      if (zip.entryCount > MAX_ENTRIES) {
        throw new SkipDocument(`the file packs more than ${MAX_ENTRIES} entries`)
      }
      const archive = new Archive(source, zip)
      for await (const entry of zip.eachEntry()) {
        archive.#entries.set(entry.fileName.toLowerCase(), entry)
      }
      return archive
    } catch (error) {
      throw judge(error)
    }
  }

  has(name: string): boolean {
    return this.#entries.has(name.toLowerCase())
  }

  /** Shows an entry to the visitor. One that is absent counts as empty. */
  async visit(name: string, visitor: XmlVisitor): Promise<void> {
    const entry = this.#entries.get(name.toLowerCase())
    if (!entry) return
    const parser = createXmlParser(visitor)
    let decoder: InstanceType<typeof TextDecoder> | undefined
    for await (const chunk of this.#unpack(entry)) {
      this.#source.call.signal.throwIfAborted()
      // Both standards allow UTF-8 and, after a byte order mark, UTF-16.
      decoder ??= new TextDecoder({ 255: 'utf-16le', 254: 'utf-16be' }[chunk[0] ?? 0])
      parser.write(decoder.decode(chunk, { stream: true }))
    }
    parser.end()
  }

  /** An entry's content. One that is absent counts as empty. */
  async bytes(name: string): Promise<Buffer> {
    const entry = this.#entries.get(name.toLowerCase())
    return entry ? buffer(this.#unpack(entry)) : Buffer.alloc(0)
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
    const { budget, options } = this.#source
    budget.unpacked -= Math.max(entry.uncompressedSize, entryCost)
    if (budget.unpacked < 0) throw tooMuchUnpacked(options.maxUnpacked)
    let checksum = 0
    try {
      for await (const chunk of await this.#zip.openReadStreamPromise(entry)) {
        checksum = crc32(chunk, checksum)
        yield chunk
      }
    } catch (error) {
      throw judge(error)
    }
    if (checksum !== entry.crc32) throw corrupt(`${entry.fileName} fails its checksum`)
  }
}

/** The bytes are in memory, so an error from the zip reader can only be about them. */
function judge(error: unknown): Error {
  if (error instanceof SkipDocument) return error
  const { message } = error as Error
  // A sound archive can have such names or methods, but no office file does.
  const isForeign = /^(absolute path|invalid relative path|unsupported compression)/.test(message)
  if (isForeign) return plainArchive()
  return message.startsWith('strong encryption') ? encrypted() : corrupt(message)
}
