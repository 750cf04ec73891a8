import type { Box, Line, Row } from './model.ts'
import { runsOf } from './sequences.ts'

export const widthOf = (box: Box) => box.right - box.left
export const heightOf = (box: Box) => box.bottom - box.top
export const overlapsInX = (a: Box, b: Box) => a.left < b.right && b.left < a.right

export function boundsOf(boxes: Box[]): Box {
  const bounds = { left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity }
  for (const box of boxes) {
    bounds.left = Math.min(bounds.left, box.left)
    bounds.top = Math.min(bounds.top, box.top)
    bounds.right = Math.max(bounds.right, box.right)
    bounds.bottom = Math.max(bounds.bottom, box.bottom)
  }
  return bounds
}

export function boxBetween(x1: number, y1: number, x2: number, y2: number): Box {
  return {
    left: Math.min(x1, x2),
    top: Math.min(y1, y2),
    right: Math.max(x1, x2),
    bottom: Math.max(y1, y2),
  }
}

type OnBaseline = Pick<Line, 'baseline' | 'style'>

/** The tolerance takes in superscripts and subscripts, but not the lines beside a drop capital. */
export function sharesBaseline(a: OnBaseline, b: OnBaseline): boolean {
  return Math.abs(a.baseline - b.baseline) < 0.7 * Math.min(a.style.size, b.style.size)
}

/** Groups lines by baseline, from the top down. */
export function rowsOf(lines: Line[]): Row[] {
  const sorted = lines.toSorted((a, b) => a.baseline - b.baseline)
  const rows = runsOf(sorted, (_, line, row) => sharesBaseline(row[0] as Line, line))
  return rows.map((row) => row.sort((a, b) => a.left - b.left))
}
