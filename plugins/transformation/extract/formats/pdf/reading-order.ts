import { readsRightToLeft } from './bidi.ts'
import { rowsOf, widthOf } from './geometry.ts'
import type { Line, Row, Table } from './model.ts'
import { ascending, countUpTo, median, runsOf } from './sequences.ts'

type Item = Line | Table

/** Each level sorts its lines again, so this bounds the cost of a page. */
const MAX_DEPTH = 10
const MIN_GUTTER = 6

const isLine = (item: Item): item is Line => 'text' in item

/** Orders a page by cutting it into sections and columns, again and again (an XY cut). */
export function inReadingOrder(lines: Line[], tables: Table[]): (Row | Table)[] {
  const upright = lines.filter(({ style }) => !style.turned)
  const turned = lines.filter(({ style }) => style.turned)
  const isRightToLeft = readsRightToLeft(upright)

  function order(items: Item[], depth: number): (Row | Table)[] {
    const parts = depth < MAX_DEPTH && items.length > 1 ? cut(items, isRightToLeft) : []
    return parts.length > 1 ? parts.flatMap((part) => order(part, depth + 1)) : topDown(items)
  }

  return [...order([...upright, ...tables], 0), ...turned.map((line) => [line])]
}

function topDown(items: Item[]): (Row | Table)[] {
  const topOf = (entry: Row | Table) => (Array.isArray(entry) ? (entry[0] as Line).top : entry.top)
  const rows = rowsOf(items.filter(isLine))
  const tables = items.filter((item): item is Table => !isLine(item))
  return tables.length > 0 ? [...rows, ...tables].sort((a, b) => topOf(a) - topOf(b)) : rows
}

function cut(items: Item[], isRightToLeft: boolean): Item[][] {
  const bands = bandsOf(items)
  const sections = sectionsOf(bands)
  if (sections.length > 1) return sections
  const gutter = gutterOf(items)
  if (gutter === undefined) return []
  const crosses = (item: Item) => item.left < gutter + MIN_GUTTER && item.right > gutter
  if (items.some(crosses)) {
    const marked = bands.map(({ items }) => ({ items, spans: items.some(crosses) }))
    const runs = runsOf(marked, (last, band) => last.spans === band.spans)
    if (runs.length > 1) return runs.map((run) => run.flatMap((band) => band.items))
    return asDrawn(items)
  }
  const left = items.filter((item) => item.right <= gutter)
  const right = items.filter((item) => item.right > gutter)
  if (!areColumns(left, right)) return []
  return isRightToLeft ? [right, left] : [left, right]
}

/** Items with clear space above and below them, right across. */
interface Band {
  items: Item[]
  gapAbove: number
}

function bandsOf(items: Item[]): Band[] {
  const bands: Band[] = []
  let bottom = -Infinity
  for (const item of items.toSorted((a, b) => a.top - b.top)) {
    if (item.top >= bottom) bands.push({ items: [], gapAbove: item.top - bottom })
    bands.at(-1)?.items.push(item)
    bottom = Math.max(bottom, item.bottom)
  }
  return bands
}

/** Cuts at wide gaps, where all that is above was drawn before all that is below. */
function sectionsOf(bands: Band[]): Item[][] {
  const items = bands.flatMap((band) => band.items)
  const size = median(items.filter(isLine).map(({ style }) => style.size)) ?? 10
  const drawn = ascending(items.map(({ order }) => order))
  const sections: Item[][] = [[]]
  let [count, latest] = [0, -1]
  for (const band of bands) {
    if (latest === drawn[count - 1] && band.gapAbove > 1.8 * size) sections.push([])
    for (const item of band.items) {
      sections.at(-1)?.push(item)
      latest = Math.max(latest, item.order)
    }
    count += band.items.length
  }
  return sections
}

/** Where no straight cut divides text, each stretch that was drawn downwards stays whole. */
function asDrawn(items: Item[]): Item[][] {
  const drawn = items.toSorted((a, b) => a.order - b.order)
  return runsOf(drawn, (last, item) => item.bottom > last.top)
}

/** The left edge of the vertical strip with most items on both sides, and fewest across it. */
function gutterOf(items: Item[]): number | undefined {
  const lefts = ascending(items.map(({ left }) => left))
  const rights = ascending(items.map(({ right }) => right))
  let [best, bestScore]: [number | undefined, number] = [undefined, 0]
  for (const [at, x] of rights.entries()) {
    const before = at + 1
    const after = items.length - countUpTo(lefts, x + MIN_GUTTER)
    const score = Math.min(before, after) / (1 + items.length - before - after)
    if (score > bestScore) [best, bestScore] = [x, score]
  }
  return best
}

/** Tells columns of text, read one after the other, from those of a table or form, read across. */
function areColumns(left: Item[], right: Item[]): boolean {
  const [leftLines, rightLines] = [left.filter(isLine), right.filter(isLine)]
  const proseSides = [leftLines, rightLines].filter(isProse).length
  if (proseSides === 2) return true
  const onLeft = new Set(left)
  const drawn = [...left, ...right].sort((a, b) => a.order - b.order)
  const stretches = runsOf(drawn, (last, item) => onLeft.has(last) === onLeft.has(item)).length
  const [leftRows, rightRows] = [rowsOf(leftLines).length, rowsOf(rightLines).length]
  const fewer = Math.min(leftRows, rightRows)
  if (stretches > Math.max(3, fewer / 2)) return false
  // A table may be drawn a column at a time, but its rows still line up.
  const rows = rowsOf([...leftLines, ...rightLines]).length
  const isLevel = rows === Math.max(leftRows, rightRows)
  if (isLevel && fewer === 1) return false
  return !(isLevel && proseSides === 0 && rows <= 30 && fewer >= 0.8 * rows)
}

/** Running text has long lines, mostly of one width. */
function isProse(lines: Line[]): boolean {
  const usual = median(lines.map(widthOf)) ?? 0
  const full = lines.filter((line) => {
    const width = widthOf(line)
    return width > 10 * line.style.size && Math.abs(width - usual) < 0.2 * usual
  })
  return full.length >= 3 && 2 * full.length > lines.length
}
