import type { Prose } from '../prose.ts'
import type { Merge } from '../table.ts'

/** A sheet names its merged cells after its rows, so this many cells are held back until then. */
const MAX_HELD_CELLS = 200_000
const MAX_COLUMNS = 16_384

export interface Cell {
  text: string
  merge?: Merge
}

/** The column and row of a reference such as `AB12`, counted from 1. */
export function positionOf(reference: string): { column: number; row: number } {
  let column = 0
  let at = 0
  for (; reference.charCodeAt(at) >= 65; at++) column = column * 26 + reference.charCodeAt(at) - 64
  return { column: Math.min(column, MAX_COLUMNS), row: Number(reference.slice(at)) }
}

/** Writes a row from its cells by column, counted from 1. Gaps take no work, however wide. */
export function writeRow(prose: Prose, cells: Map<number, Cell>): void {
  let last = 0
  for (const column of [...cells.keys()].sort((a, b) => a - b)) {
    const { text, merge } = cells.get(column) as Cell
    if (column > last + 1) prose.endCell(column - last - 1)
    prose.write(text)
    prose.endCell(1, merge)
    last = column
  }
  prose.endRow()
}

/** Writes the cells of a sheet as a table. In a very large one, merged cells are left empty. */
export class SheetRows {
  readonly #prose: Prose
  /** By row, and then by column. */
  readonly #held = new Map<number, Map<number, Cell>>()
  #size = 0

  constructor(prose: Prose) {
    this.#prose = prose
  }

  add(row: number, column: number, text: string): void {
    let cells = this.#held.get(row)
    if (!cells) {
      if (this.#size > MAX_HELD_CELLS) this.write()
      cells = new Map()
      this.#held.set(row, cells)
    }
    cells.set(Math.min(column, MAX_COLUMNS), { text })
    this.#size++
  }

  /** Takes a range such as `A1:C2`. */
  merge(range: string): void {
    const [first, last] = range.split(':').map(positionOf)
    if (!first || !last || last.column < first.column) return
    for (let row = first.row; row <= last.row && this.#size++ <= MAX_HELD_CELLS; row++) {
      const cells = this.#held.get(row)
      for (let column = first.column; cells && column <= last.column; column++) {
        const isFirst = row === first.row && column === first.column
        if (!isFirst)
          cells.set(column, { text: '', merge: column > first.column ? 'left' : 'above' })
        this.#size++
      }
    }
  }

  /** Writes the rows that are held. */
  write(): void {
    for (const cells of this.#held.values()) writeRow(this.#prose, cells)
    this.#held.clear()
  }
}
