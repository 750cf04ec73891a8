import { constants, gunzipSync } from 'node:zlib'
import { decodeText } from '../decode.ts'
import { isText } from '../is-text.ts'
import { kindByFormat, MAX_FORMAT_BYTES } from './formats.ts'
import { hasPrivateKey, KEY_SPAN } from './private-keys.ts'

/** A file is searched a piece at a time, so that a large one is never held as one string. */
const PIECE = MAX_FORMAT_BYTES
/** Enough of a gzip file to show its first line. */
const GZIP_START = 1024

const DOCUMENT_NAME = /(\.(md|markdown|mdx|rst|adoc|txt|tex|pod|x?html?|eml)|\bREADME)$/i
const SENTENCE = /(?:\b[a-z]{1,20},? ){5}/i

const isGzip = (bytes: Buffer) => bytes[0] === 0x1f && bytes[1] === 0x8b
const hasByteOrderMark = (bytes: Buffer) => /^(efbbbf|fffe|feff)/.test(bytes.toString('hex', 0, 3))

/** Only ASCII matters here, for which Latin-1 is the cheapest reading. Windows may write UTF-16. */
function openingOf(bytes: Buffer): string {
  if (hasByteOrderMark(bytes)) return decodeText(bytes.subarray(0, PIECE))
  if (!isGzip(bytes)) return bytes.toString('latin1', 0, PIECE)
  try {
    const start = bytes.subarray(0, GZIP_START)
    return gunzipSync(start, { finishFlush: constants.Z_SYNC_FLUSH }).toString('latin1', 0, PIECE)
  } catch {
    return ''
  }
}

/** Makes the search for the pieces of one file. */
function searchFor(name: string, opening: string, apiToken?: string) {
  // A document that quotes a key is kept, and `extract` masks the key.
  const isDocument = DOCUMENT_NAME.test(name) && SENTENCE.test(opening)
  return (text: string): string | undefined => {
    if (!isDocument && hasPrivateKey(text)) return 'a file with a private key'
    return apiToken && text.includes(apiToken) ? "a file with trawld's API token" : undefined
  }
}

/** What a file's bytes show it to be, if that is a credential or one of trawld's files. */
export function kindByContent(name: string, bytes: Buffer, apiToken?: string): string | undefined {
  const opening = openingOf(bytes)
  const search = searchFor(name, opening, apiToken)
  let kind = kindByFormat(name, opening) ?? search(opening)
  if (bytes.length <= PIECE || !isText(bytes)) return kind
  for (let at = PIECE; !kind && at < bytes.length; at += PIECE) {
    kind = search(bytes.toString('latin1', at - KEY_SPAN, at + PIECE))
  }
  return kind
}

/** The same for a file that stays on disk. Of one that is not text, only the start is read. */
export async function kindOfBlob(name: string, blob: Blob, apiToken?: string) {
  const start = Buffer.from(await blob.slice(0, PIECE).arrayBuffer())
  const kind = kindByContent(name, start, apiToken)
  if (kind || !isText(start)) return kind
  const search = searchFor(name, openingOf(start), apiToken)
  let text = ''
  for await (const piece of blob.stream()) {
    text = text.slice(-KEY_SPAN) + Buffer.from(piece).toString('latin1')
    const found = search(text)
    if (found) return found
  }
  return undefined
}
