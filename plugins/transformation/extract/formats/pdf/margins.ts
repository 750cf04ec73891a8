import { boundsOf, rowsOf } from './geometry.ts'
import { joinRow } from './lines.ts'
import { endsSentence } from './markers.ts'
import type { Line, Page, Row } from './model.ts'
import { tally } from './sequences.ts'

/** Shares of a page's height: where a running line may lie, and where little else does. */
const MARGIN = 0.16
const OUTER_MARGIN = 0.08
const MAX_ROWS = 3

const roman = '(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3})'
const bareNumber = new RegExp(`^[-–—[( ]*(?:\\p{Nd}{1,4}|${roman})[-–—\\]) ]*$`, 'u')
const labelledNumber =
  /(?:^|[|·•–—-] )(?:page|seite|página|pagina|p\.) ?\d+(?: ?\S{1,3} ?\d+)?$|^\d+ ?(?:\/|of) ?\d+$|^\d{1,4} \| |\| \d{1,4}$/i

/** A row at the top or bottom of a page, set apart from the body. */
interface Candidate {
  row: Row
  line: Line
  isHeader: boolean
  /** Its distance from the nearer edge, as a share of the page's height. */
  depth: number
  /** Rows with the same place lie at the same height on their pages. */
  place: number
  /** Equal for rows that are the same, or differ by a number that counts the pages. */
  keys: string[]
}

/** The lines that are running headers, footers or page numbers. */
export function runningLines(pages: Page[], bodySize: number): Set<Line> {
  const candidates = pages.flatMap(candidatesOf)
  const repeats = tally(candidates.flatMap(({ keys }) => keys))
  const enough = pages.length > 4 ? 3 : 2
  const isRepeated = ({ keys }: Candidate) => keys.some((key) => (repeats.get(key) ?? 0) >= enough)
  const modest = candidates.filter(
    ({ line }) => line.style.size < 1.25 * bodySize && !line.style.level,
  )
  const running = new Set(modest.filter((one) => isRepeated(one) || looksRunning(one, bodySize)))

  // A header that names the section changes too often to repeat, but lies where the others do.
  const taken = tally([...running].map(({ place }) => place))
  const all = tally(candidates.map(({ place }) => place))
  for (const candidate of modest) {
    const count = taken.get(candidate.place) ?? 0
    const isUsual = count >= 3 && 2 * count >= (all.get(candidate.place) ?? 0)
    if (isUsual && !endsSentence(candidate.line.text)) running.add(candidate)
  }
  const lines = new Set([...running].flatMap(({ row }) => row))
  const hasBody = (page: Page) =>
    page.tables.length > 0 || page.lines.some((line) => !lines.has(line))
  // With nothing else in the file, these lines are its content.
  return pages.some(hasBody) ? lines : new Set()
}

/** What one page can show by itself. */
function looksRunning({ row, line, depth, isHeader }: Candidate, bodySize: number): boolean {
  if (row.some(({ text }) => labelledNumber.test(text))) return true
  // A sentence that appears only once, such as a legal notice, is content wherever it is.
  if (line.style.artifact && !endsSentence(line.text)) return true
  const isSmall = line.style.size < 0.95 * bodySize
  const isOuter = depth < OUTER_MARGIN
  if (bareNumber.test(line.text)) return true
  const [first, second] = row
  const endsInNumber = bareNumber.test(row.at(-1)?.text ?? '')
  // A footnote starts with a number too, but has its text close behind.
  const isFarApart = first && second && second.left - first.right > 2.5 * line.style.size
  const startsWithNumber = first && bareNumber.test(first.text) && (isHeader || isFarApart)
  if (startsWithNumber || endsInNumber)
    return isSmall ? isOuter || isHeader : isOuter && !(isHeader && line.style.bold)
  const isNote = endsSentence(line.text) || /^[\d*†‡]/.test(line.text) || line.text.length > 100
  return isSmall && depth < 0.07 && !isNote
}

function candidatesOf({ lines, height }: Page, page: number): Candidate[] {
  const rows = rowsOf(lines.filter(({ style }) => !style.turned))
  const atTop = outerRows(rows, (box) => box.bottom < MARGIN * height)
  const atBottom = outerRows(rows.toReversed(), (box) => box.top > (1 - MARGIN) * height)
  return [...atTop, ...atBottom].map((row) => {
    const line = joinRow(row)

    const share = line.baseline / height
    const place = Math.round(line.baseline / 4)
    const depth = Math.min(share, 1 - share)
    return { row, line, isHeader: share < 0.5, depth, place, keys: keysOf(line.text, place, page) }
  })
}

/** The first rows in a margin, if a wide gap follows them. */
function outerRows(rows: Row[], isInMargin: (box: Line) => boolean): Row[] {
  for (const [at, row] of rows.slice(0, MAX_ROWS).entries()) {
    const line = joinRow(row)
    if (!isInMargin(line)) break
    const next = rows[at + 1] && boundsOf(rows[at + 1] as Row)
    const gap = next ? Math.max(next.top - line.bottom, line.top - next.bottom) : Infinity
    if (gap > 1.1 * line.style.size) return rows.slice(0, at + 1)
  }
  return []
}

function keysOf(text: string, place: number, page: number): string[] {
  const short = text.slice(0, 200)
  const numbers = [...short.matchAll(/\d+/g)]
  const counted = numbers.map(({ 0: digits, index }) => {
    return `${short.slice(0, index)}\0${Number(digits) - page}\0${short.slice(index + digits.length)}`
  })
  return [short, ...counted].map((key) => `${place} ${key}`)
}
