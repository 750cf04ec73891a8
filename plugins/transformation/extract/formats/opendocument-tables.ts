import type { Prose } from '../prose.ts'
import { type Attributes, integerOr, prefixed } from '../xml-parser.ts'

/** Ends the cells and rows of tables, and tells which neighbour each covered cell continues. */
export class Cells {
  readonly #prose: Prose
  #repeat = 1
  /** How many more columns the last cell spans. */
  #span = 0

  constructor(prose: Prose) {
    this.#prose = prose
  }

  open(name: string, attributes: Attributes): void {
    if (this.#prose.tables > 1 || !name.endsWith('table-cell')) return
    this.#repeat = integerOr(prefixed(attributes, 'number-columns-repeated'), 1)
    if (name === 'table-cell') {
      this.#span = integerOr(prefixed(attributes, 'number-columns-spanned'), 1) - 1
    }
  }

  close(name: string): void {
    if (name === 'table-cell') this.#prose.endCell(this.#repeat)
    else if (name === 'table-row') this.#prose.endRow()
    else if (name === 'covered-table-cell' && this.#prose.tables === 1) {
      const beside = Math.min(this.#span, this.#repeat)
      this.#span -= beside
      if (beside > 0) this.#prose.endCell(beside, 'left')
      if (beside < this.#repeat) this.#prose.endCell(this.#repeat - beside, 'above')
    }
  }
}
