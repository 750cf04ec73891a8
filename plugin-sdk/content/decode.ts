import { isAscii, isUtf8 } from 'node:buffer'
import { getBOMEncoding, legacyHookDecode, normalizeEncoding } from '@exodus/bytes/encoding.js'
import { getEncoding } from 'encoding-sniffer'
import { detectCharset } from './charset.ts'

const ESCAPE = 0x1b
/** Nothing decodes to this, so it shows that a page names no charset. */
const UNDECLARED = 'replacement'

/** Whether a label, such as `shift_jis`, names a charset that can be decoded. */
export const isCharset = (label: string) => (normalizeEncoding(label) ?? UNDECLARED) !== UNDECLARED

/**
 * Decodes plain text by its byte order mark, else by `charset`, else as UTF-8. Text that is not
 * UTF-8 is decoded by `fallback`, or by the charset that it seems to have.
 */
export function decodeText(bytes: Uint8Array, charset = '', fallback?: string): string {
  const encoding = getBOMEncoding(bytes) ?? normalizeEncoding(charset)
  return legacyHookDecode(bytes, encoding ?? detectCharset(bytes, fallback))
}

function markupEncoding(bytes: Uint8Array, charset?: string, fallback?: string): string {
  const isValid = isUtf8(bytes)
  const encoding = getEncoding(bytes, {
    transportLayerEncodingLabel: charset,
    defaultEncoding: isValid ? 'utf-8' : UNDECLARED,
    // The sniffer is slow and never stops early, and valid UTF-8 has no need of a late `<meta>`.
    maxBytes: isValid ? 1024 : 65_536,
  })
  return encoding === UNDECLARED ? detectCharset(bytes, fallback) : encoding
}

/** Decodes HTML or XML as `decodeText` does, but also heeds a `<meta>` or an XML declaration. */
export function decodeMarkup(bytes: Uint8Array, charset?: string, fallback?: string): string {
  return legacyHookDecode(bytes, markupEncoding(bytes, charset, fallback))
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
