import { exponent } from 'trawld/sdk/content'
import { hasRightToLeft, inLogicalOrder, readsRightToLeft } from './bidi.ts'
import { boundsOf, sharesBaseline, widthOf } from './geometry.ts'
import { isMarker } from './markers.ts'
import type { Line, Row, Style, Word } from './model.ts'
import { commonest, runsOf } from './sequences.ts'

/** Gaps, as shares of the font size: the least that is a space, and the most. */
const MIN_SPACE = 0.15
const MAX_SPACE = 0.95
/** Cells may be closer together than the words of justified text. */
const MAX_SPACE_IN_TABLE = 0.55
const MAX_INDENT = 120

export function linesOf(words: Word[]): Line[] {
  return runsOf(words, isOnSameLine).flatMap((run) => {
    const isMixed = run.some(({ text }) => hasRightToLeft(text))
    if (isMixed && !run[0]?.style.turned) run.sort((a, b) => a.left - b.left)
    const limit = looksTabular(run) ? MAX_SPACE_IN_TABLE : MAX_SPACE
    return runsOf(run, (last, word, near) => isNear(last, word, near.length, limit)).map((near) => {
      const text = isMixed ? inLogicalOrder(visualTokens(near)) : textOf(near)
      return lineOf(near, text)
    })
  })
}

/** A row of a table has a wide gap somewhere, or is bold, or is mostly figures. */
function looksTabular(words: Word[]): boolean {
  if (words.some(({ style }) => style.monospaced)) return false
  const hasWideGap = words.some(
    (word, at) => word.left - (words[at - 1] ?? word).right > 1.5 * word.style.size,
  )
  if (hasWideGap || words.every(({ style }) => style.bold)) return true
  return 2 * words.filter(({ text }) => /^\d/.test(text)).length > words.length
}

function isOnSameLine(last: Word, word: Word, run: Word[]): boolean {
  const first = run[0] as Word
  if (last.style.turned !== word.style.turned) return false
  if (!word.style.turned) {
    // A subscript may follow a superscript, and be far from it.
    return sharesBaseline(last, word) || sharesBaseline(first, word) || isScriptOf(first, word)
  }
  const across = Math.max(word.left - last.right, last.left - word.right)
  const down = Math.max(word.top - last.bottom, last.top - word.bottom)
  return Math.max(across, down) < word.style.size
}

function isScriptOf(base: Word, word: Word): boolean {
  const scale = word.style.size / base.style.size
  const isBeside = word.left > base.left && word.bottom > base.top && word.top < base.baseline
  return isBeside && scale > 0.5 && scale < 0.9
}

function isNear(last: Word, word: Word, wordsBefore: number, limit: number): boolean {
  if (word.style.turned) return true
  const size = Math.max(last.style.size, word.style.size)
  const gap = word.left - last.right
  const startsItem = wordsBefore === 1 && isMarker(last.text) && /\p{L}/u.test(word.text)
  if (startsItem) return gap > -size && gap < 3 * size
  return word.right > last.left - size && gap < limit * size
}

const hasGap = (last: Word, word: Word) => word.left - last.right > MIN_SPACE * word.style.size

function isRaised(word: Word, base: Word): boolean {
  const { size, turned } = base.style
  return !turned && word.style.size < 0.9 * size && base.baseline - word.baseline > 0.2 * size
}

/** A superscript is marked as it is in other formats, so that 2^10 does not become 210. */
function textOf(words: Word[]): string {
  const first = words[0] as Word
  let text = first.text
  for (let at = 1; at < words.length; at++) {
    const last = words[at - 1] as Word
    const word = words[at] as Word
    const startsFootnote = at === 1 && isRaised(first, word)
    if (word.afterSpace || hasGap(last, word) || startsFootnote) text += ' '
    else if (isRaised(word, last) && exponent.test(word.text)) text += '^'
    text += word.text
  }
  return text
}

/** A right-to-left prefix may touch a Latin word, but the word after it is always a new one. */
const followsLatin = (left: Word, right: Word) =>
  hasRightToLeft(left.text) && /^[a-z]/i.test(right.text)

function visualTokens(words: Word[]): string[] {
  const tokens: string[] = []
  let furthest: Word | undefined
  for (const word of words) {
    if (furthest && (hasGap(furthest, word) || followsLatin(furthest, word))) tokens.push(' ')
    tokens.push(word.text)
    if (!furthest || word.right > furthest.right) furthest = word
  }
  return tokens
}

function lineOf(parts: (Word | Line)[], text: string): Line {
  const first = parts[0] as Word | Line
  const isUniform = parts.every((part) => part.style === first.style)
  const usual = isUniform ? first.style : (commonest(parts, (part) => part.style) as Style)
  const { baseline } = parts.find((part) => part.style === usual) ?? first
  const { left, top, right, bottom } = boundsOf(parts)
  const style = isUniform ? usual : mixedStyle(parts, usual)
  return { left, top, right, bottom, text, baseline, style, order: first.order, isSpread: false }
}

/** A few bold or monospaced words do not make a heading or code of their line. */
function mixedStyle(parts: (Word | Line)[], usual: Style): Style {
  const lettered = parts.filter((part) => /\p{L}/u.test(part.text))
  return {
    ...usual,
    font: lettered.every(({ style }) => style.font === usual.font) ? usual.font : '',
    bold: usual.bold && lettered.every(({ style }) => style.bold || style.monospaced),
    monospaced: usual.monospaced && lettered.every(({ style }) => style.monospaced),
  }
}

export const isBold = (lines: Line[]) => lines.every(({ style }) => style.bold)

export const characterWidth = (line: Line) => widthOf(line) / line.text.length

/** As many spaces as fill a distance in monospaced text. */
export function spacesFor(distance: number, line: Line): string {
  const count = Math.round(distance / characterWidth(line)) || 0
  return ' '.repeat(Math.max(0, Math.min(count, MAX_INDENT)))
}

/** Makes one line of a row. Monospaced text keeps its gaps. */
export function joinRow(row: Row): Line {
  const first = row[0] as Line
  if (row.length === 1) return first
  const isCode = row.every(({ style }) => style.monospaced)
  const lines = readsRightToLeft(row) ? row.toReversed() : row
  const texts = lines.map((line, at) => {
    const last = lines[at - 1]
    if (!last) return line.text
    return ((isCode && spacesFor(line.left - last.right, line)) || ' ') + line.text
  })
  const isSpread = row.some(
    (line, at) => line.left - (row[at - 1] ?? line).right > 3 * line.style.size,
  )
  return { ...lineOf(row, texts.join('')), isSpread }
}
