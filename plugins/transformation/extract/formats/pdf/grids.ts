import { boundsOf, heightOf, overlapsInX, widthOf } from './geometry.ts'
import type { Box } from './model.ts'
import { ascending, runsOf } from './sequences.ts'

/** Rules this close together touch. */
const TOLERANCE = 3
/** Every horizontal rule is compared with every vertical one, so their number has a bound. */
const MAX_RULES = 400

/** A rule at one coordinate, running between two values of the other. */
interface Stroke {
  at: number
  from: number
  to: number
}

/** Rules that cross, with the edges of the cells that they make. */
export interface Grid extends Box {
  xs: number[]
  ys: number[]
  /** For each cell, row by row, the index of the first cell that it is merged with, or its own. */
  owners: number[]
}

export function gridsOf(rules: Box[], shades: Box[]): Grid[] {
  const across = joined(rules.filter((rule) => widthOf(rule) > heightOf(rule)).map(horizontal))
  const down = joined(rules.filter((rule) => widthOf(rule) <= heightOf(rule)).map(vertical))
  if (across.length > MAX_RULES || down.length > MAX_RULES) return []
  const grids: Grid[] = []
  const [freeAcross, freeDown] = [new Set(across), new Set(down)]
  for (const seed of freeDown) {
    freeDown.delete(seed)
    const [rows, columns]: [Stroke[], Stroke[]] = [[], [seed]]
    // The loop also visits the columns that it adds.
    for (const column of columns) {
      for (const row of takeCrossing(freeAcross, column)) {
        rows.push(row)
        columns.push(...takeCrossing(freeDown, row))
      }
    }
    const grid = rows.length >= 2 ? gridOf(rows, columns) : undefined
    if (!grid || grid.xs.length <= 2 || grid.ys.length <= 2) continue
    const underHeader = shadedHeaderEdge(grid, shades)
    grids.push(underHeader ? gridOf([...rows, underHeader], columns) : grid)
  }
  return grids
}

/** A header may be set off by its shading alone, with no rule under it. */
function shadedHeaderEdge(grid: Grid, shades: Box[]): Stroke | undefined {
  const atTop = shades.filter(
    (shade) => Math.abs(shade.top - grid.top) < TOLERANCE && overlapsInX(shade, grid),
  )
  const header = boundsOf(atTop)
  const spansGrid = widthOf(header) > widthOf(grid) - 2 * TOLERANCE
  if (!spansGrid || header.bottom > (grid.ys[1] as number) - 2 * TOLERANCE) return undefined
  return { at: header.bottom, from: grid.left, to: grid.right }
}

const horizontal = (box: Box) => ({ at: (box.top + box.bottom) / 2, from: box.left, to: box.right })
const vertical = (box: Box) => ({ at: (box.left + box.right) / 2, from: box.top, to: box.bottom })
const covers = (stroke: Stroke, value: number) =>
  value >= stroke.from - TOLERANCE && value <= stroke.to + TOLERANCE

/** Borders are often drawn one cell at a time. */
function joined(strokes: Stroke[]): Stroke[] {
  strokes.sort((a, b) => a.at - b.at)
  const levels = runsOf(strokes, (last, stroke, [first = last]) => stroke.at - first.at < TOLERANCE)
  return levels.flatMap((level) => {
    const { at } = level[0] as Stroke
    const whole: Stroke[] = []
    for (const { from, to } of level.sort((a, b) => a.from - b.from)) {
      const last = whole.at(-1)
      if (last && covers(last, from)) last.to = Math.max(last.to, to)
      else whole.push({ at, from, to })
    }
    return whole
  })
}

function takeCrossing(free: Set<Stroke>, stroke: Stroke): Stroke[] {
  const crossing = [...free].filter((other) => covers(other, stroke.at) && covers(stroke, other.at))
  for (const other of crossing) free.delete(other)
  return crossing
}

/** Where strokes lie, with the strokes at each place. A table may have no outer border. */
function edgesOf(strokes: Stroke[], from: number, to: number) {
  const places = ascending([from, to, ...strokes.map(({ at }) => at)])
  return runsOf(places, (last, place) => place - last < TOLERANCE).map((run) => ({
    at: run[0] as number,
    strokes: strokes.filter(({ at }) => run.includes(at)),
  }))
}

function gridOf(rows: Stroke[], columns: Stroke[]): Grid {
  const bounds = boundsOf([
    ...rows.map(({ at, from, to }) => ({ left: from, right: to, top: at, bottom: at })),
    ...columns.map(({ at, from, to }) => ({ left: at, right: at, top: from, bottom: to })),
  ])
  const lefts = edgesOf(columns, bounds.left, bounds.right)
  const tops = edgesOf(rows, bounds.top, bounds.bottom)
  const [xs, ys] = [lefts.map(({ at }) => at), tops.map(({ at }) => at)]
  const owners: number[] = []
  for (const [row, top] of tops.slice(0, -1).entries()) {
    for (const [column, left] of lefts.slice(0, -1).entries()) {
      const x = (left.at + (xs[column + 1] as number)) / 2
      const y = (top.at + (ys[row + 1] as number)) / 2
      const isOpenLeft = column > 0 && !left.strokes.some((stroke) => covers(stroke, y))
      const isOpenAbove = row > 0 && !top.strokes.some((stroke) => covers(stroke, x))
      if (isOpenLeft) owners.push(owners.at(-1) as number)
      else if (isOpenAbove) owners.push(owners.at(1 - xs.length) as number)
      else owners.push(owners.length)
    }
  }
  return { ...bounds, xs, ys, owners }
}
