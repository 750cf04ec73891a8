import { type Block, SkipDocument, type TransformCall } from 'trawld/sdk'
import type { HtmlOptions } from 'trawld/sdk/content'
import type { Ocr } from './ocr/ocr.ts'

/** The options of `extract`. */
export interface ExtractOptions extends HtmlOptions {
  maxSize: number
  maxUnpacked: number
  ocrLanguages?: string[]
}

/** A folder in a compound file. Names are in lower case. */
export interface Storage {
  names: string[]
  stream(name: string): Buffer | undefined
  storage(name: string): Storage | undefined
}

/** A file, with what its repository or its e-mail says about it. */
export interface NamedBytes {
  bytes: Buffer
  name: string
  /** A `Content-Type`, perhaps with a charset. */
  declaredType?: string
  url?: string
  /** Set for a file that is only this folder of the compound file in `bytes`. */
  storage?: Storage
}

/** What a format's reader is given. */
export interface Source {
  bytes: Buffer
  name: string
  charset?: string
  url?: string
  storage?: Storage
  options: ExtractOptions
  /** Its signal is made only if it is asked for. */
  call: TransformCall
  ocr: Ocr
  /** How many more bytes may be unpacked. A file shares it with its attachments. */
  budget: { unpacked: number }
  /** Reads a file inside this one. */
  readAttachment(file: NamedBytes): Promise<Content>
}

/** What a reader finds in a file. */
export interface Content {
  title?: string
  text: string
  blocks?: Block[]
  /** What could not be read, and the remedy. */
  warning?: string
  /** Whether an office file has pictures or embedded objects, which may be all that it shows. */
  hasPictures?: boolean
  fields?: Record<string, unknown>
  /** Set where only reading shows the type, as among zipped formats. */
  mimeType?: string
}

/** A module in formats/. It throws `CorruptFile` for damage, and `SkipDocument` for what it leaves out. */
export interface Reader {
  read(source: Source): Content | Promise<Content>
}

/** The deepest nesting of elements, groups or values that a reader follows. */
export const MAX_DEPTH = 256

/** The file may be half written, so this is a failure and not a skip: an earlier copy stays. */
export class CorruptFile extends Error {}

export const corrupt = (what: string) => new CorruptFile(`the file is corrupt: ${what}`)

export const encrypted = () => new SkipDocument('the file is encrypted, and needs a password')

export const unreadable = (type: string) =>
  new SkipDocument(`the file is of no readable type (${type})`)

export const tooDeep = () => new SkipDocument(`the file nests more than ${MAX_DEPTH} levels deep`)

export const tooMuchText = (limit: number) =>
  new SkipDocument(`the file has more characters of text than the \`maxSize\` of ${limit}`)

/** Takes unpacked bytes from the budget, and refuses the file when that is spent. */
export function spend(source: Source, bytes: number): void {
  source.budget.unpacked -= bytes
  checkBudget(source)
}

/** Refuses the file if the budget is spent, as it may be by a member whose error was caught. */
export function checkBudget({ budget, options }: Source): void {
  if (budget.unpacked < 0) throw tooMuchUnpacked(options.maxUnpacked)
}

export const tooMuchUnpacked = (limit: number) =>
  new SkipDocument(`the file unpacks to more than the \`maxUnpacked\` of ${limit} bytes`)

/** The `charset` parameter of a `Content-Type`. */
export function charsetOf(declaredType: string | undefined): string | undefined {
  return declaredType?.match(/;\s*charset="?([^\s";]+)/i)?.[1]
}

/** The charset that a file declares, or UTF-16 where it opens with ASCII in that form. */
export function charsetOfFile({ bytes, declaredType }: NamedBytes): string | undefined {
  const opening = bytes.toString('latin1', 0, 32)
  if (/^(\0[\t\n\r -~]){16}/.test(opening)) return 'utf-16be'
  if (/^([\t\n\r -~]\0){16}/.test(opening)) return 'utf-16le'
  return charsetOf(declaredType)
}
