import { readsRightToLeft } from './bidi.ts'
import { commonest, countUpTo, heightOf, rowsOf, sharesBaseline, widthOf } from './geometry.ts'
import { type Grid, gridsOf } from './grids.ts'
import { joinRow, linesOf } from './lines.ts'
import type { Line, PageContent, Table, Word } from './model.ts'

/** A box with more lines than this frames a column of the page. */
const maxCellLines = 30
/** A grid with fewer of its cells filled is a chart or a diagram. */
const minFilled = 0.25
const maxGrids = 50

/** Finds the tables that rules enclose, and returns them with the words that are left. */
export function takeRuledTables({ words, rules }: PageContent, orderOf: (word: Word) => number) {
  const tables: Table[] = []
  // Smallest first, so that a frame around the page does not take in the tables on it.
  const grids = gridsOf(rules).sort((a, b) => widthOf(a) * heightOf(a) - widthOf(b) * heightOf(b))
  let rest = words
  for (const grid of grids.slice(0, maxGrids)) {
    const inside = rest.filter((word) => cellOf(word, grid) !== undefined)
    const rows = inside.length > 0 ? tableRows(inside, grid) : undefined
    if (!rows) continue
    const { left, top, right, bottom } = grid
    const style = commonest(inside, (word) => word.style)
    tables.push({ left, top, right, bottom, rows, style, order: orderOf(inside[0] as Word) })
    rest = rest.filter((word) => cellOf(word, grid) === undefined)
  }
  return { tables, rest }
}

function cellOf(word: Word, grid: Grid): number | undefined {
  const [x, y] = [(word.left + word.right) / 2, (word.top + word.bottom) / 2]
  if (x < grid.left || x >= grid.right || y < grid.top || y >= grid.bottom) return undefined
  const column = Math.min(countUpTo(grid.xs, x), grid.xs.length - 1) - 1
  const row = Math.min(countUpTo(grid.ys, y), grid.ys.length - 1) - 1
  return grid.owners[row * (grid.xs.length - 1) + column]
}

function tableRows(words: Word[], grid: Grid): string[][] | undefined {
  const byCell = new Map<number | undefined, Word[]>()
  for (const word of words) {
    const cell = cellOf(word, grid)
    if (!byCell.get(cell)?.push(word)) byCell.set(cell, [word])
  }
  const width = grid.xs.length - 1
  const cells = [...byCell.keys()] as number[]
  const used = (values: number[]) => [...new Set(values)].sort((a, b) => a - b)
  const columns = used(cells.map((cell) => cell % width))
  const bands = used(cells.map((cell) => Math.floor(cell / width)))
  if (columns.length < 2 || cells.length < minFilled * columns.length * bands.length)
    return undefined
  if (readsRightToLeft(words)) columns.reverse()

  const linesIn = (cell: number) => rowsOf(linesOf(byCell.get(cell) ?? [], () => 0)).map(joinRow)
  const rows = bands.flatMap((band) => splitBand(columns.map((at) => linesIn(band * width + at))))
  if (rows.length < 2 || rows.flat().some((cell) => cell.length > maxCellLines)) return undefined
  return rows.map((row) => row.map((cell) => cell.map(({ text }) => text).join('\n')))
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
