import { hasRightToLeft, inLogicalOrder, readsRightToLeft } from './bidi.ts'
import { boundsOf, commonest, runsOf, sharesBaseline, widthOf } from './geometry.ts'
import { isMarker } from './markers.ts'
import type { Line, Row, Style, Word } from './model.ts'

/** Gaps, as shares of the font size: the least that is a space, and the most. */
const minSpace = 0.15
const maxSpace = 0.95
const maxIndent = 120

/** Joins words into lines. `orderOf` gives a word's place on its page. */
export function linesOf(words: Word[], orderOf: (word: Word) => number): Line[] {
  return runsOf(words, isOnSameLine).flatMap((run) => {
    const isMixed = run.some(({ text }) => hasRightToLeft(text))
    if (isMixed && !run[0]?.style.turned) run.sort((a, b) => a.left - b.left)
    return runsOf(run, isNear).map((near) => {
      const text = isMixed ? inLogicalOrder(visualTokens(near)) : textOf(near)
      return lineOf(near, text, orderOf(near[0] as Word))
    })
  })
}

function isOnSameLine(last: Word, word: Word): boolean {
  if (last.style.turned !== word.style.turned) return false
  if (!word.style.turned) return sharesBaseline(last, word)
  const across = Math.max(word.left - last.right, last.left - word.right)
  const down = Math.max(word.top - last.bottom, last.top - word.bottom)
  return Math.max(across, down) < word.style.size
}

function isNear(last: Word, word: Word, run: Word[]): boolean {
  if (word.style.turned) return true
  const size = Math.max(last.style.size, word.style.size)
  const gap = word.left - last.right
  if (run.length === 1 && isMarker(last.text)) return gap > -size && gap < 3 * size
  return word.right > last.left - size && gap < maxSpace * size
}

const hasGap = (last: Word, word: Word) => word.left - last.right > minSpace * word.style.size

function textOf(words: Word[]): string {
  let text = ''
  let last: Word | undefined
  for (const word of words) {
    if (last && (word.afterSpace || hasGap(last, word))) text += ' '
    text += word.text
    last = word
  }
  return text
}

function visualTokens(words: Word[]): string[] {
  const tokens: string[] = []
  let furthest: Word | undefined
  for (const word of words) {
    if (furthest && hasGap(furthest, word)) tokens.push(' ')
    tokens.push(word.text)
    if (!furthest || word.right > furthest.right) furthest = word
  }
  return tokens
}

function lineOf(parts: (Word | Line)[], text: string, order: number): Line {
  const first = parts[0] as Word | Line
  const isUniform = parts.every((part) => part.style === first.style)
  const usual = isUniform ? first.style : (commonest(parts, (part) => part.style) as Style)
  const { baseline } = parts.find((part) => part.style === usual) ?? first
  const { left, top, right, bottom } = boundsOf(parts)
  const style = isUniform ? usual : mixedStyle(parts, usual)
  return { left, top, right, bottom, text, baseline, style, order }
}

/** A few bold or monospaced words do not make a heading or code of their line. */
function mixedStyle(parts: (Word | Line)[], usual: Style): Style {
  const lettered = parts.filter((part) => /\p{L}/u.test(part.text))
  return {
    ...usual,
    bold: usual.bold && lettered.every(({ style }) => style.bold || style.monospaced),
    monospaced: usual.monospaced && lettered.every(({ style }) => style.monospaced),
  }
}

export const characterWidth = (line: Line) => widthOf(line) / line.text.length

/** As many spaces as fill a distance in monospaced text. */
export function spacesFor(distance: number, line: Line): string {
  const count = Math.round(distance / characterWidth(line)) || 0
  return ' '.repeat(Math.max(0, Math.min(count, maxIndent)))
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
  return lineOf(row, texts.join(''), first.order)
}
