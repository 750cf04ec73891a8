import type { z } from 'zod'

/** Parses a reply that should be JSON, and gives nothing if it is not. */
// biome-ignore lint/suspicious/noExplicitAny: as from JSON.parse
export function parseJson(text: string): any {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

/** A number where a double holds it exactly, and otherwise its digits. */
export function exactNumber(text: string): number | string {
  const number = Number(text)
  if (/^-?\d+$/.test(text)) return Number.isSafeInteger(number) ? number : text
  const digits = text.replace(/e.*/i, '').replace(/^[-0.]+|0+$|\./g, '')
  const isInRange = Number.isFinite(number) && (number !== 0 || digits === '')
  return isInRange && digits.length <= 15 ? number : text
}

const LONG_NUMBER = /[\d.]{16}|\de[+-]?\d{3}/i
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.e+-]*/gi

function quoteIfRounded(token: string): string {
  if (token.startsWith('"')) return token
  // A fraction that was written from a double, such as 0.30000000000000004, is that double.
  const isDouble = token.includes('.') && String(Number(token)) === token
  return isDouble || typeof exactNumber(token) === 'number' ? token : `"${token}"`
}

/** Like `JSON.parse`, but a number that a double would round, such as a 64-bit id, becomes a string. */
// biome-ignore lint/suspicious/noExplicitAny: as from JSON.parse
export function parseExactJson(text: string): any {
  // Parsed first in any case, since quoting could make broken JSON valid.
  const value = JSON.parse(text)
  return LONG_NUMBER.test(text) ? JSON.parse(text.replace(STRING_OR_NUMBER, quoteIfRounded)) : value
}

/** Whether a parsed value holds a whole number so long that its last digits may have been lost. */
export function hasRoundedNumber(value: unknown): boolean {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER
  return typeof value === 'object' && Object.values(value ?? {}).some(hasRoundedNumber)
}

/** Refuses an option with such a number, which the configuration's parser has already rounded. */
export function unrounded<Schema extends z.ZodType>(schema: Schema): Schema {
  const error = 'a number this long loses its last digits; put it in quotes'
  return schema.refine((value) => !hasRoundedNumber(value), error)
}
