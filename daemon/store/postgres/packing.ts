import { hash } from 'node:crypto'

// A batch crosses as one text, which costs both sides far less than a parameter or a row for each
// entry. PostgreSQL's text cannot hold NUL, so that and the separator are escaped, keeping the order.

export const SEPARATOR = '\x02'

// biome-ignore-start lint/suspicious/noControlCharactersInRegex: they are what is being escaped
const RESERVED = /[\x00-\x02]/g
const ESCAPED = /\x01(\d)/g
// biome-ignore-end lint/suspicious/noControlCharactersInRegex: as above

export function escaped(text: string): string {
  if (text.search(RESERVED) < 0) return text
  return text.replace(RESERVED, (character) => `\x01${character.charCodeAt(0)}`)
}

export function unescaped(text: string): string {
  if (!text.includes('\x01')) return text
  return text.replace(ESCAPED, (_, code) => String.fromCharCode(Number(code)))
}

/** A B-tree entry holds 2,704 bytes, which is room for these and a hash. */
const MAX_BYTES = 2400
const MAX_CHARACTERS = MAX_BYTES / 4
const HEAD = new RegExp(`^.{0,${MAX_CHARACTERS}}`, 'su')

/** The start of an escaped key that is indexed as it is, however long the key. */
export function headOf(key: string): string {
  return HEAD.exec(key)?.[0] ?? ''
}

/** An escaped key as it is indexed. Overlong keys that share a head sort by their hashes. */
export function indexed(key: string): string {
  const fits = key.length <= MAX_CHARACTERS || Buffer.byteLength(key) <= MAX_BYTES
  return fits ? key : headOf(key) + hash('sha256', key, 'base64url')
}
