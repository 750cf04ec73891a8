import type { Prose } from '../prose.ts'
import type { Merge } from '../table.ts'

interface Cell {
  /** Its right edge, in twentieths of a point. */
  edge: number
  merge?: Merge
}

/** Edges that are this close are one line of the grid. */
const TOLERANCE = 30
/** The number of columns that Word allows in a table. */
const MAX_COLUMNS = 63

/** Ends cells and rows. Word shows that a cell spans columns only by its width. */
export class Rows {
  readonly #prose: Prose
  #cells: Cell[] = []
  #merge?: Merge
  #column = 0
  /** The edges in the row of this table that has had the most cells. */
  #grid: number[] = []

  constructor(prose: Prose) {
    this.#prose = prose
  }

  /** Takes note of a control word, if it is about tables. */
  control(word: string, parameter: number): void {
    if (word === 'trowd') this.#cells = []
    else if (word === 'clmrg') this.#merge = 'left'
    else if (word === 'clvmrg') this.#merge = 'above'
    else if (word === 'cellx') {
      if (this.#cells.length < MAX_COLUMNS)
        this.#cells.push({ edge: parameter, merge: this.#merge })
      this.#merge = undefined
    } else if (word === 'cell') this.#endCell()
    else if (word === 'row') {
      if (this.#cells.length > this.#grid.length) this.#grid = this.#cells.map(({ edge }) => edge)
      this.#column = 0
      this.#prose.endRow()
    }
  }

  endTable(): void {
    this.#grid = []
  }

  #endCell(): void {
    const left = this.#cells[this.#column - 1]?.edge ?? Number.NEGATIVE_INFINITY
    const cell = this.#cells[this.#column++]
    this.#prose.endCell(1, cell?.merge)
    if (!cell || this.#cells.length >= this.#grid.length) return
    const crossed = this.#grid.filter(
      (edge) => edge > left + TOLERANCE && edge < cell.edge - TOLERANCE,
    )
    if (crossed.length > 0) this.#prose.endCell(crossed.length, 'left')
  }
}
