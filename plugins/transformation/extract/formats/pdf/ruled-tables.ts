import { MAX_REPEATED_LENGTH } from 'trawld/sdk/content'
import { readsRightToLeft } from './bidi.ts'
import { heightOf, rowsOf, sharesBaseline, widthOf } from './geometry.ts'
import { type Grid, gridsOf } from './grids.ts'
import { isBold, joinRow, linesOf } from './lines.ts'
import type { Line, PageContent, Table, Word } from './model.ts'
import { commonest, countUpTo } from './sequences.ts'

/** A box with more lines than this frames a column of the page. */
const MAX_CELL_LINES = 30
/** A grid with fewer of its cells filled is a chart or a diagram. */
const MIN_FILLED = 0.25
const MAX_GRIDS = 50

/** Finds the tables that rules enclose, and returns them with the words that are left. */
export function takeRuledTables({ words, rules, shades }: PageContent) {
  const tables: Table[] = []
  // Smallest first, so that a frame around the page does not take in the tables on it.
  const grids = gridsOf(rules, shades).sort(
    (a, b) => widthOf(a) * heightOf(a) - widthOf(b) * heightOf(b),
  )
  let rest = words
  for (const grid of grids.slice(0, MAX_GRIDS)) {
    const { byCell, inside, outside } = sortIntoCells(rest, grid)
    const cells = inside.length > 0 ? tableRows(byCell, grid, readsRightToLeft(inside)) : undefined
    if (!cells) continue
    const { left, top, right, bottom } = grid
    const rows = cells.map((row) => row.map((cell) => cell.map(({ text }) => text).join('\n')))
    const hasHeader = isBold((cells[0] as Line[][]).flat())
    const style = commonest(inside, (word) => word.style)
    const { order } = inside[0] as Word
    tables.push({ left, top, right, bottom, rows, hasHeader, style, order })
    rest = outside
  }
  return { tables, rest }
}

function sortIntoCells(words: Word[], grid: Grid) {
  const byCell = new Map<number, Word[]>()
  const inside: Word[] = []
  const outside: Word[] = []
  let last: Word | undefined
  let cell: number | undefined
  for (const word of words) {
    // A name that is too long for its cell runs on into the next.
    if (!last || !touches(last, word)) cell = cellOf(word, grid)
    last = word
    if (cell === undefined) outside.push(word)
    else {
      inside.push(word)
      const inCell = byCell.get(cell) ?? []
      inCell.push(word)
      byCell.set(cell, inCell)
    }
  }
  return { byCell, inside, outside }
}

function touches(last: Word, word: Word): boolean {
  const isClose = Math.abs(word.left - last.right) < 0.1 * word.style.size
  return isClose && !word.afterSpace && sharesBaseline(last, word)
}

/** The cell in which a word starts. */
function cellOf(word: Word, grid: Grid): number | undefined {
  const x = word.left + Math.min(widthOf(word) / 2, 1.5 * word.style.size)
  const y = (word.top + word.bottom) / 2
  if (x < grid.left || x >= grid.right || y < grid.top || y >= grid.bottom) return undefined
  const column = Math.min(countUpTo(grid.xs, x), grid.xs.length - 1) - 1
  const row = Math.min(countUpTo(grid.ys, y), grid.ys.length - 1) - 1
  return grid.owners[row * (grid.xs.length - 1) + column]
}

function tableRows(byCell: Map<number, Word[]>, grid: Grid, isRightToLeft: boolean) {
  const width = grid.xs.length - 1
  const cells = [...byCell.keys()]
  const used = (values: number[]) => [...new Set(values)].sort((a, b) => a - b)
  const columns = used(cells.map((cell) => cell % width))
  const bands = used(cells.map((cell) => Math.floor(cell / width)))
  if (columns.length < 2 || cells.length < MIN_FILLED * columns.length * bands.length)
    return undefined
  if (isRightToLeft) columns.reverse()

  /** A merged cell's text also belongs to the rows beside it, and a header's to its columns. */
  function linesIn(cell: number): Line[] {
    const owner = grid.owners[cell] as number
    const words = byCell.get(owner) ?? []
    const isBelowOwner = owner % width === cell % width
    const headsColumn = cell < width && byCell.has(cell + width)
    if (owner !== cell && !((isBelowOwner || headsColumn) && isShort(words))) return []
    return rowsOf(linesOf(words)).map(joinRow)
  }
  const rows = bands.flatMap((band) => splitBand(columns.map((at) => linesIn(band * width + at))))
  if (rows.length < 2 || rows.flat().some((cell) => cell.length > MAX_CELL_LINES)) return undefined
  return rows
}

function isShort(words: Word[]): boolean {
  if (words.length >= MAX_REPEATED_LENGTH) return false
  return words.map(({ text }) => text).join(' ').length <= MAX_REPEATED_LENGTH
}

/** Some tables rule their columns and not their rows. A column of figures then shows the rows. */
function splitBand(cells: Line[][]): Line[][][] {
  const [first = []] = cells
  const isFigures = (cell: Line[]) => cell.every(({ text }) => /^[^\p{L}]+$/u.test(text))
  const isLevel = (cell: Line[]) =>
    cell.length === first.length &&
    cell.every((line, at) => sharesBaseline(line, first[at] as Line))
  const filled = cells.filter((cell) => cell.length > 0)
  const isRows = filled.length > 1 && filled.every(isLevel) && filled.some(isFigures)
  if (first.length < 2 || !isRows) return [cells]
  return first.map((_, at) => cells.map((cell) => cell.slice(at, at + 1)))
}
