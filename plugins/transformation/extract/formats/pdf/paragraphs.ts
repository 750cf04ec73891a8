import { hasRightToLeft } from './bidi.ts'
import { overlapsInX, widthOf } from './geometry.ts'
import { characterWidth } from './lines.ts'
import { bullet, endsSentence, numbering } from './markers.ts'
import type { Line, Passage, Style, Table, TextPassage } from './model.ts'
import { median } from './sequences.ts'

/** Groups a page's lines into paragraphs, list items and code. */
export function passagesOf(entries: (Line | Table)[], page: number, body: Style): Passage[] {
  const leading = leadingOf(entries.filter((entry) => 'text' in entry))
  const passages: Passage[] = []
  for (const entry of entries) {
    const open = passages.at(-1)
    if ('rows' in entry)
      passages.push({ type: 'table', rows: entry.rows, hasHeader: entry.hasHeader, page })
    else if (open && 'lines' in open && continues(open, entry, leading, body))
      open.lines.push(entry)
    else passages.push({ type: typeOf(entry, body), lines: [entry], page })
  }
  return passages
}

const startsInOtherScript = (text: string) => /^[^a-z]*[\u0590-\u1fff\u2e80-\ud7ff]/i.test(text)

function typeOf({ text, style }: Line, body: Style): TextPassage['type'] {
  // Fonts for other scripts, such as Chinese, claim a fixed pitch in any text.
  const isCode = style.monospaced && !body.monospaced && !startsInOtherScript(text)
  if (isCode && !style.level) return 'code'
  return bullet.test(text) || numbering.test(text) ? 'item' : 'paragraph'
}

/** The usual distance between the baselines of a paragraph, as a multiple of the font size. */
function leadingOf(lines: Line[]): number {
  const steps = lines.flatMap((line, at) => {
    const next = lines[at + 1]
    if (!next || widthOf(line) < 12 * line.style.size || endsSentence(line.text)) return []
    const step = (next.baseline - line.baseline) / line.style.size
    return step > 0.9 && step < 2.6 && isSameSize(line, next) ? step : []
  })
  return Math.max(1.2, median(steps) ?? 0)
}

const isSameSize = (a: Line, b: Line) => Math.abs(a.style.size - b.style.size) < 0.07 * a.style.size

/** Whether a sentence that a column or page cut off goes on in `line`. */
export function resumes(last: Line, line: Line): boolean {
  const isCutOff = widthOf(last) > 12 * last.style.size && !endsSentence(last.text)
  return (
    isCutOff && isSameSize(last, line) && /^\p{Ll}/u.test(line.text) && !numbering.test(line.text)
  )
}

function continues(open: TextPassage, line: Line, leading: number, body: Style): boolean {
  const last = open.lines.at(-1) as Line
  const { size } = last.style
  const type = typeOf(line, body)
  const step = (line.baseline - last.baseline) / size
  if (open.type === 'code') return type === 'code' && step > 0 && step < 3.2 * leading
  if (last.style.turned || line.style.turned || last.style.level !== line.style.level) return false
  if (step < 0.5 || !overlapsInX(last, line)) return type === 'paragraph' && resumes(last, line)
  const isLarge = size > 1.15 * body.size
  if (!isSameSize(last, line) || step > (isLarge ? Math.max(1.6, leading) : 1.18 * leading))
    return false

  const isFull = !leavesRoom(open.lines, line)
  const isMidSentence = isFull && widthOf(last) > 12 * size && !endsSentence(last.text)
  if (type === 'code') return isMidSentence
  if (type === 'item') return isMidSentence && open.type !== 'item' && !isClearMarker(line)
  if (last.style.bold !== line.style.bold)
    return isMidSentence && (open.lines.length > 1 || resumes(last, line))
  if (isLarge) return true
  const isNewFont =
    last.style.font && last.style.font !== body.font && line.style.font === body.font
  if (isNewFont && !isFull && open.lines.length === 1) return false
  const indent = hasRightToLeft(line.text) ? last.right - line.right : line.left - last.left
  if (open.type === 'item' && open.lines.length === 1 && indent > 0.3 * size) return true
  if (open.type === 'item' && (!isFull || indent < -0.8 * size)) return isMidSentence
  if (!endsSentence(last.text)) return true
  return isFull && indent < 0.7 * size
}

/** A dash or a number may also happen to start a line in mid-sentence. */
const isClearMarker = ({ text }: Line) => /^(?:[^-–\w(]|\(?[1a][.)])/.test(text)

/** Whether the first word of `line` would have fitted on the line before it. */
export function leavesRoom(before: Line[], line: Line): boolean {
  const last = before.at(-1) as Line
  const previous = before.at(-2) ?? line
  const room = hasRightToLeft(last.text)
    ? last.left - Math.min(line.left, previous.left)
    : Math.max(line.right, previous.right) - last.right
  const letters = /^[^\s\u2e80-\u9fff]*/.exec(line.text)?.[0].length ?? 0
  return room > (letters + 3) * characterWidth(line)
}
