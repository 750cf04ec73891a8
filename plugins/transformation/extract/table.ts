import { SkipDocument } from 'trawld/sdk'
import { escapeCell, MAX_REPEATED_LENGTH, tableHeader, tableRow } from 'trawld/sdk/content'

const MAX_CELLS = 1_000_000
/** The width of a spreadsheet. */
const MAX_GAP = 16_384
/** More copies of a cell say nothing more, and would let a small file yield much. */
const MAX_COPIES = 64
/** Markdown lets a row stop short, which keeps one wide row from bloating all the others. */
const MAX_PADDED_WIDTH = 32
const BATCH = 2048

/** The neighbour that a merged cell continues. */
export type Merge = 'left' | 'above'

/** Gathers rows, and writes them as Markdown without the rows and columns that are empty throughout. */
export class Table {
  readonly #count: (characters: number) => void
  /** How many cells of each column have text. */
  readonly #filled: number[] = []
  /** Rows with NUL between their cells, joined in batches: a string for each cell costs far more. */
  readonly #batches: string[] = []
  #rows: string[] = []
  #cells: string[] = []
  #above: string[] = []
  #column = 0
  /** How many cells of the open row are not merged with the one to their left. */
  #distinct = 0
  #hasMerges = false

  /** `count` is told of the characters that the table adds to the text of its cells. */
  constructor(count: (characters: number) => void) {
    this.#count = count
  }

  /** Adds `repeat` equal cells, whose text is one line. */
  addCell(text: string, repeat = 1): void {
    this.#distinct++
    this.#fill(escapeCell(text), repeat)
  }

  addMerged(merge: Merge, repeat = 1): void {
    this.#hasMerges = true
    if (merge === 'above') this.#distinct++
    const text =
      (merge === 'left' ? this.#cells[this.#column - 1] : this.#above[this.#column]) ?? ''
    const copy = text.length > MAX_REPEATED_LENGTH ? '' : text
    this.#count(copy.length)
    this.#fill(copy, repeat)
  }

  endRow(): void {
    // A cell that is alone in its row is a subheading.
    const cells =
      this.#distinct === 1 && this.#isMergedRow() ? this.#cells.slice(0, 1) : this.#cells
    this.#above = cells
    this.#cells = []
    this.#column = 0
    this.#distinct = 0
    if (cells.length === 0) return
    this.#tally(cells, 1)
    if (this.#rows.push(cells.join('\0')) === BATCH) this.#endBatch()
  }

  /** Takes out the rows of one cell above a wider table: in a sheet, its title. */
  takeCaptions(): string[] {
    this.#endBatch()
    const rows = this.#batches[0]?.split('\n') ?? []
    const cellsOf = (row: string) => {
      const cells = row.split('\0').filter(Boolean)
      return this.#hasMerges ? [...new Set(cells)] : cells
    }
    const header = rows.findIndex((row) => cellsOf(row).length > 1)
    const columns = this.#columns()
    // Over two columns, a lone cell on the right is a header with a blank corner.
    if (header < 1 || (columns.length < 3 && !rows[0]?.split('\0')[columns[0] ?? 0])) return []
    const captions = rows.splice(0, header)
    for (const caption of captions) this.#tally(caption.split('\0'), -1)
    this.#batches[0] = rows.join('\n')
    return captions.map((row) => unescaped(cellsOf(row).join('')))
  }

  /** The text of a table of one cell, which is only a frame around that text. */
  loneCell(): string | undefined {
    this.#endBatch()
    const [rows, more] = this.#batches
    const secondRowOrCell = /\n|[^\0]\0/
    if (!rows || more || secondRowOrCell.test(rows)) return undefined
    return unescaped(rows.replaceAll('\0', ''))
  }

  /** Gives the Markdown in pieces, and frees the rows as it goes. */
  *markdown(): Generator<string> {
    this.#endBatch()
    const columns = this.#columns()
    let isHeader = true
    for (let batch = this.#batches.shift(); batch; batch = this.#batches.shift()) {
      const lines: string[] = []
      for (const row of batch.split('\n')) {
        const cells = this.#shown(row.split('\0'), columns, isHeader)
        lines.push(isHeader ? tableHeader(cells) : `\n${tableRow(cells)}`)
        isHeader = false
      }
      yield lines.join('')
    }
  }

  #shown(cells: string[], columns: number[], isHeader: boolean): string[] {
    const shown: string[] = []
    for (const at of columns) {
      if (at >= cells.length && shown.length >= MAX_PADDED_WIDTH && !isHeader) break
      shown.push(cells[at] ?? '')
    }
    this.#count(2 * shown.length)
    return shown
  }

  #tally(cells: string[], step: number): void {
    for (let at = 0; at < cells.length; at++) {
      this.#filled[at] = (this.#filled[at] ?? 0) + (cells[at] ? step : 0)
    }
  }

  #columns(): number[] {
    return this.#filled.flatMap((count, at) => (count > 0 ? [at] : []))
  }

  #isMergedRow(): boolean {
    return this.#cells.length > 1 && this.#cells.every((text) => text === this.#cells[0])
  }

  /** Empty cells are stored only once text follows them, since sheets have wide empty margins. */
  #fill(text: string, repeat: number): void {
    const width = repeat >= 1 ? Math.min(Math.floor(repeat), MAX_GAP) : 1
    const start = this.#column
    this.#column += width
    if (!text) return
    if (start >= MAX_CELLS) throw new SkipDocument('a row has over a million cells')
    const cells = this.#cells
    const copies = Math.min(width, MAX_COPIES)
    this.#count(start - cells.length + copies + (copies - 1) * text.length)
    while (cells.length < start) cells.push('')
    while (cells.length < start + copies) cells.push(text)
  }

  #endBatch(): void {
    if (this.#rows.length > 0) this.#batches.push(this.#rows.join('\n'))
    this.#rows = []
  }
}

const unescaped = (cell: string) => cell.replaceAll('\\|', '|')
