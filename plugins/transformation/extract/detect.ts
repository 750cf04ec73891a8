import { SkipDocument } from 'trawld/sdk'
import { decodeText } from 'trawld/sdk/content'
import { compoundSignature } from './compound-file.ts'
import { charsetOfFile, corrupt, type NamedBytes, type Reader, unreadable } from './reader.ts'
import { isTar } from './tar-mark.ts'

/** A kind of file, and the reader that is loaded when the first one is met. */
export interface Format {
  mimeType: string
  load(): Promise<Reader>
}

/** How many leading bytes decide a file's format. */
export const HEAD_SIZE = 1024

function format(mimeType: string, importReader: () => Promise<Reader>): Format {
  let reader: Promise<Reader> | undefined
  return { mimeType, load: () => (reader ??= importReader()) }
}

const pdf = format('application/pdf', () => import('./formats/pdf.ts'))
const zip = format('application/zip', () => import('./formats/office.ts'))
const compound = format('application/x-ole-storage', () => import('./formats/compound.ts'))
const image = format('image/*', () => import('./formats/image.ts'))
const gzip = format('application/gzip', () => import('./formats/gzip.ts'))
const tar = format('application/x-tar', () => import('./formats/tar.ts'))
const rtf = format('application/rtf', () => import('./formats/rtf.ts'))
const html = format('text/html', () => import('./formats/html.ts'))
const markdown = format('text/markdown', () => import('./formats/markdown.ts'))
const email = format('message/rfc822', () => import('./formats/email.ts'))
const mbox = format('application/mbox', () => import('./formats/mbox.ts'))
const csv = format('text/csv', () => import('./formats/csv.ts'))
const json = format('application/json', () => import('./formats/json.ts'))
const xml = format('application/xml', () => import('./formats/xml.ts'))
const plain = format('text/plain', () => import('./formats/plain.ts'))

const signatures: [string, Format][] = [
  ['%PDF-', pdf],
  ['PK\x03\x04', zip],
  [compoundSignature, compound],
  ['\x1f\x8b\x08', gzip],
  ['{\\rtf', rtf],
  ['\x89PNG\r\n\x1a\n', image],
  ['\xff\xd8\xff', image],
  ['II*\0', image],
  ['MM\0*', image],
]

const extensionsWithSignature = /^(pdf|docx|xlsx|pptx|odt|ods|odp|rtf|xlsb|epub|o?xps)$/

/** Text formats have no signature, so a declared type or an extension tells them apart. */
const textFormats: [type: RegExp, extension: RegExp, Format][] = [
  [/^(text\/html|application\/xhtml\+xml)$/, /^(html?|xhtml)$/, html],
  [/^text\/(x-)?markdown$/, /^(md|mdx|markdown)$/, markdown],
  [/^(message\/rfc822|multipart\/(related|signed))$/, /^(eml|mht|mhtml)$/, email],
  [/^application\/mbox$/, /^mbox$/, mbox],
  [/^text\/(csv|tab-separated-values)$/, /^(csv|tsv)$/, csv],
  [/[/+](json|x-ndjson)$/, /^(json|jsonl|ndjson)$/, json],
  [/[/+]xml$/, /^(xml|svg|rss|atom)$/, xml],
]

const htmlOpening = /^\s*(<\?xml[^>]*>\s*)?<(!doctype\s+html|html)[\s>]/i
const textOpenings: [RegExp, Format][] = [
  [/^\s*<\?xml\s/, xml],
  [/^(Return-Path|Delivered-To|MIME-Version): |^Received: (from|by) /, email],
  // Any headers may come first, as in the web archives that wikis export as .doc.
  [/^[\w-]+:.*\r?\n(?:(?:[\w-]+:|[ \t]).*\r?\n)*MIME-Version: /i, email],
  [/^From \S+ .*\d\d:\d\d.*\r?\n[\w-]+:/, mbox],
]

// The "binary data bytes" of the WHATWG MIME Sniffing standard.
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
const binaryCharacters = /[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]/g

/** Finds a file's format from its first `HEAD_SIZE` bytes, or throws why it has none. */
export function detectFormat({ bytes, name, declaredType = '' }: NamedBytes): Format {
  if (bytes.length === 0) throw new SkipDocument('the file is empty')
  const head = bytes.toString('latin1', 0, HEAD_SIZE)
  const bySignature = signatures.find(([signature]) => head.startsWith(signature))
  if (bySignature) return bySignature[1]
  if (isTar(bytes)) return tar

  const type = declaredType.replace(/;.*/s, '').trim().toLowerCase()
  const extension = /\.(\w+)$/.exec(name)?.[1]?.toLowerCase() ?? ''
  // PDF readers accept a header anywhere in the first kilobyte.
  if ((extension === 'pdf' || type === pdf.mimeType) && head.includes('%PDF-')) return pdf

  const named = namedFormat(type, extension)
  const needsSignature = extensionsWithSignature.test(extension)
  if (needsSignature && signatures.some(([signature]) => signature.startsWith(head))) {
    throw corrupt('it ends within its first bytes')
  }
  // A copy to a share may set the file's size first, and fill it afterwards.
  if ((named || needsSignature || /^(txt|log)$/.test(extension)) && /^\0+$/.test(head)) {
    throw corrupt('it starts with nothing but zeros')
  }

  // Only ASCII is looked for, so there is no need to detect the charset.
  const opening = decodeText(
    bytes.subarray(0, HEAD_SIZE),
    charsetOfFile({ bytes, name, declaredType }) ?? 'utf-8',
  )
  if (isBinary(opening)) {
    if (needsSignature) throw corrupt(`it does not start as a .${extension} file does`)
    throw unreadable(type || (extension && `.${extension}`) || 'binary data')
  }
  if (htmlOpening.test(opening)) return html
  return named ?? textOpenings.find(([pattern]) => pattern.test(opening))?.[1] ?? plain
}

function namedFormat(type: string, extension: string): Format | undefined {
  const byType = textFormats.find(([types]) => types.test(type))
  const byExtension = textFormats.find(([, extensions]) => extensions.test(extension))
  return (byType ?? byExtension)?.[2]
}

/** A tenth of compressed data is control characters, while text has at most a stray one or two. */
function isBinary(opening: string): boolean {
  const count = opening.match(binaryCharacters)?.length ?? 0
  return count > Math.max(2, opening.length / 50) || count === opening.length
}
