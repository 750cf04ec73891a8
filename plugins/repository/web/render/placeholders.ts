// What little text a page has may be its content, or may only stand in for it.

import { promisesContent } from 'trawld/sdk/content'

/** More text than this is content, whatever it says. */
const MAX_SHORT_TEXT = 200
const MIN_PROSE_LINE = 30

const failed = /\b(?:error|failed|went wrong|could not|couldn.t|unable to|unavailable)\b/i
const denied = /\b(?:invalid|incorrect|wrong) (?:user|e-?mail|password|credentials|login)/i
const notFound = /\b(?:404|not found)\b/i

export const isShort = (text: string) => text.length <= MAX_SHORT_TEXT

/** Whether a text is empty, or says that the content is still to come. */
export function isPlaceholder(text: string): boolean {
  if (!isShort(text)) return false
  return text === '' || promisesContent(text)
}

export const looksLikeError = (text: string) => isShort(text) && failed.test(text)

export const saysNotFound = (text: string) => isShort(text) && notFound.test(text)

export const saysDenied = (text: string) => isShort(text) && denied.test(text)

/** Whether a shell's text says something. Its heading and its menu do not. */
export function hasProse(text: string): boolean {
  const isProse = (line: string) => !line.startsWith('#') && line.length >= MIN_PROSE_LINE
  return !isPlaceholder(text) && text.split('\n').some(isProse)
}
