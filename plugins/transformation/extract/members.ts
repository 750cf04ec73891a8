import mime from 'mime'
import { SkipDocument } from 'trawld/sdk'
import { credentialKind, tooLargeReason } from 'trawld/sdk/content'
import { Prose } from './prose.ts'
import { type Content, CorruptFile, checkBudget, type NamedBytes, type Source } from './reader.ts'

const MAX_NAMED_IN_WARNING = 3
/** Logos and the like come with most messages, and are not expected to have text. */
const media = /^(image|audio|video|font)\//
/** What tools leave in a folder that is packed. */
const clutter = /(^|\/)(\.(?!\.?\/)|__MACOSX\/|node_modules\/)/

/** A file inside another. Its bytes may be unpacked only when they are needed. */
export interface Member extends Omit<NamedBytes, 'bytes'> {
  size: number
  load(): Buffer | Promise<Buffer>
}

export function memberOf({ bytes, ...file }: NamedBytes): Member {
  return { ...file, size: bytes.length, load: () => bytes }
}

/** Joins the texts of the files inside a file. One that cannot be read costs only itself. */
export class Members {
  readonly prose: Prose
  readonly #source: Source
  readonly #faults: { name: string; reason: string }[] = []

  constructor(source: Source) {
    this.#source = source
    this.prose = new Prose(source.options.maxSize)
  }

  /** Adds a file's text under its name. */
  async add(member: Member): Promise<void> {
    const content = await this.read(member, 'an attachment')
    if (content?.text) this.append(member.name || content.title || 'Attachment', content)
  }

  /** Reads a file, unless it is a credential. The warning calls one with no name `unnamed`. */
  async read({ size, load, ...file }: Member, unnamed: string): Promise<Content | undefined> {
    if (size === 0) return undefined
    const { maxSize } = this.#source.options
    const isMedia = media.test(file.declaredType ?? '') || media.test(mime.getType(file.name) ?? '')
    const read = async () => {
      if (size > maxSize) throw new SkipDocument(tooLargeReason('file', size, maxSize))
      const bytes = await load()
      if (credentialKind(file.name, bytes)) return undefined
      return this.#source.readAttachment({ ...file, bytes })
    }
    return this.attempt(file.name || unnamed, read, isMedia)
  }

  /** Adds a member of an archive. One that passes `maxUnpacked` refuses the whole archive. */
  async addPacked(member: Member): Promise<void> {
    if (!clutter.test(member.name)) await this.add(member)
    checkBudget(this.#source)
  }

  /** Reads a member, and notes for the warning what could not be read. */
  async attempt(name: string, read: () => Promise<Content | undefined>, isQuiet = false) {
    this.#source.call.signal.throwIfAborted()
    try {
      const content = await read()
      if (content?.warning) this.#faults.push({ name, reason: content.warning })
      return content
    } catch (error) {
      if (!(error instanceof SkipDocument || error instanceof CorruptFile)) throw error
      if (!isQuiet) this.#faults.push({ name, reason: error.message })
      return undefined
    }
  }

  append(heading: string, content: Content): void {
    this.prose.paragraph(heading, 1)
    this.prose.append(content)
  }

  finish(): Content {
    const text = this.prose.finish()
    return { text, blocks: this.prose.blocks, warning: this.warning }
  }

  /** As `finish`, for a file that is nothing but its members: with none read, it says why. */
  finishArchive(): Content {
    const content = this.finish()
    if (!content.text && content.warning) throw new SkipDocument(content.warning, { warn: true })
    return content
  }

  get warning(): string | undefined {
    if (this.#faults.length === 0) return undefined
    const named = this.#faults.slice(0, MAX_NAMED_IN_WARNING)
    const list = named.map(({ name, reason }) => `${name} (${reason})`).join(', ')
    const others = this.#faults.length - named.length
    return `could not read ${list}${others > 0 ? ` and ${others} more` : ''}`
  }
}
