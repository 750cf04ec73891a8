import { collapseSpaces } from 'trawld/sdk/content'
import type { Line } from './engine.ts'

/** What OCR made of a page. */
export interface PageText {
  paragraphs: string[]
  /** It has writing that could not be read: by hand, blurred, or in another language. */
  illegible?: boolean
  /** It could not be rendered within `maxUnpacked`. */
  tooLarge?: boolean
}

/** Print scores over 90, while what Tesseract sees in leaves or gravel seldom reaches 60. */
const SURE_WORD = 75
const MIN_LINE_CONFIDENCE = 45
/** The share of letters that must be in sure words. */
const MIN_SURE_SHARE = 0.5
/** Fewer letters than this, all doubtful, are specks and not writing. */
const MIN_WRITING = 100

export function countLetters(text: string): number {
  return text.match(/[\p{L}\p{N}]/gu)?.length ?? 0
}

/** Keeps what Tesseract is sure enough of, since garbage in an index is worse than a gap. */
export function pageTextOf(found: Line[][]): PageText {
  const lines = found.flat()
  if (sureShare(lines) < MIN_SURE_SHARE) {
    const letters = countLetters(lines.map(({ text }) => text).join(''))
    return { paragraphs: [], illegible: letters >= MIN_WRITING }
  }
  const paragraphs = found.map((paragraph) => joinLines(paragraph.filter(isLegible)))
  return { paragraphs: paragraphs.filter(Boolean) }
}

function sureShare(lines: Line[]): number {
  let sure = 0
  let all = 0
  for (const { text, confidence } of lines.flatMap(({ words }) => words)) {
    const letters = countLetters(text)
    all += letters
    if (confidence >= SURE_WORD) sure += letters
  }
  return all === 0 ? 0 : sure / all
}

function isLegible(line: Line): boolean {
  const isSure = line.confidence >= MIN_LINE_CONFIDENCE || sureShare([line]) >= MIN_SURE_SHARE
  return isSure && countLetters(line.text) > 0
}

/** Lines stay apart, as an address or a receipt needs, but a word broken by a hyphen is mended. */
function joinLines(lines: Line[]): string {
  return lines
    .map(({ text }) => collapseSpaces(text))
    .join('\n')
    .replace(/(\p{Ll})-\n(?=\p{Ll})/gu, '$1')
}
