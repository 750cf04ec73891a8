import { isAscii, isUtf8 } from 'node:buffer'
import { legacyHookDecode, normalizeEncoding } from '@exodus/bytes/encoding.js'
import { getEncoding } from 'encoding-sniffer'

const ESCAPE = 0x1b

const defaultEncoding = (bytes: Uint8Array) => (isUtf8(bytes) ? 'utf-8' : 'windows-1252')

/** Decodes plain text by its byte order mark, else `charset`, else as UTF-8 or windows-1252. */
export function decodeText(bytes: Uint8Array, charset = ''): string {
  return legacyHookDecode(bytes, normalizeEncoding(charset) ?? defaultEncoding(bytes))
}

function markupEncoding(bytes: Uint8Array, charset: string | undefined): string {
  const encoding = defaultEncoding(bytes)
  return getEncoding(bytes, {
    transportLayerEncodingLabel: charset,
    defaultEncoding: encoding,
    // The sniffer is slow and never stops early, and valid UTF-8 has no need of a late `<meta>`.
    maxBytes: encoding === 'utf-8' ? 1024 : 65_536,
  })
}

/** Decodes HTML or XML as `decodeText` does, but also heeds a `<meta>` or an XML declaration. */
export function decodeMarkup(bytes: Uint8Array, charset?: string): string {
  return legacyHookDecode(bytes, markupEncoding(bytes, charset))
}

/** HTML as valid UTF-8 with no byte order mark, which most pages are already. */
export function markupAsUtf8(bytes: Uint8Array, charset?: string): Buffer {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength)
  // Every encoding agrees on ASCII, but for those with escapes or zero bytes. Sniffing takes 3% of a crawl.
  if (isAscii(buffer) && !buffer.includes(ESCAPE) && !buffer.includes(0)) return buffer
  const encoding = markupEncoding(bytes, charset)
  const isReady = normalizeEncoding(encoding) === 'utf-8' && bytes[0] !== 0xef && isUtf8(bytes)
  return isReady ? buffer : Buffer.from(legacyHookDecode(bytes, encoding))
}
