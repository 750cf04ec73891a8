import type { Block } from '../../document.ts'
import { SkipDocument } from '../../errors.ts'
import { escapeCell, MAX_REPEATED_LENGTH, tableHeader, tableRow } from '../markdown-table.ts'
import type { Box, Line } from './box.ts'
import type { Tag } from './scanner.ts'

interface Cell {
  box: Box
  columns: number
  rows: number
}

interface Row {
  cells: Cell[]
  /** Its `<thead>` or `<tbody>`, past which no cell spans. */
  group: Box | undefined
}

/** A page's lines, and how many slots its tables may still fill. A few spans can ask for billions. */
interface Page {
  lines: Line[]
  visible: Uint8Array
  slots: number
}

interface Content {
  text: string
  links: Block[]
}

/** The limit in the HTML standard. */
const MAX_COLUMN_SPAN = 1000
/** In a table with no header, a cell larger than this is a column of the page. */
const MAX_CELL_LINES = 6
const MAX_CELL_LENGTH = 1000
const MAX_SLOTS = 5_000_000

const EMPTY: Content = { text: '', links: [] }
const spanIn = (value = '1') => Math.max(Number.parseInt(value, 10), 0)

/** The rows and cells of one `<table>`. */
export class Grid {
  /** A row or cell that starts inside this one is only a part of its text. */
  openCell: Box | undefined = undefined
  private readonly rows: Row[] = []
  private hasHeader = false
  /** How deep the tables inside it nest. */
  private height = 0

  constructor(private readonly table: Box) {}

  addRow(row: Box): void {
    if (!this.openCell) this.rows.push({ cells: [], group: row.parent })
  }

  addCell(box: Box, tag: Tag): void {
    if (this.openCell) return
    if (this.rows.length === 0) this.addRow(box)
    this.openCell = box
    const columns = Math.min(spanIn(tag.attribute('colspan')) || 1, MAX_COLUMN_SPAN)
    const rows = spanIn(tag.attribute('rowspan'))
    // A `rowspan` of 0 runs to the end of its group.
    this.rows.at(-1)?.cells.push({ box, columns, rows: rows === 0 ? MAX_SLOTS : rows || 1 })
    this.hasHeader ||= box.kind.name === 'th'
  }

  /** Puts a table of data, in Markdown, into the first line of its cells, and hides the others. */
  merge(page: Page): void {
    const outer = this.table.parent?.grid
    if (outer) outer.height = Math.max(outer.height, this.height + 1)
    if (this.height > 1 || !this.holdsData(page)) return

    const slots = this.place(page)
    const width = slots.reduce((most, { length }) => Math.max(most, length), 0)
    for (const { length } of slots) useSlots(page, width - length)
    const { lines, visible } = page
    let first: number | undefined
    for (const { box } of this.cells()) {
      for (let at = box.firstLine; at < box.endLine; at++) {
        if (visible[at]) first ??= at
        visible[at] = 0
      }
    }
    if (first === undefined) return
    visible[first] = 1
    const { end } = lines[this.table.endLine - 1] as Line
    const table = { type: 'table', box: this.table, language: undefined, end }
    Object.assign(lines[first] as Line, write(slots), table)
  }

  private cells(): Cell[] {
    return this.rows.flatMap(({ cells }) => cells)
  }

  /** Tables also lay out whole pages, and those are read as prose. */
  private holdsData(page: Page): boolean {
    const { table, rows, hasHeader } = this
    if (/^(?:presentation|none)$/.test(table.role)) return false
    if (!rows.some(({ cells }) => cells.length > 1)) return false
    if (!hasHeader && (rows.length < 2 || this.height > 0)) return false
    return this.cells().every((cell) => {
      const own = linesOf(cell, page)
      if (own.some(({ box }) => box.headingLevel === 1 || box.zone !== table.zone)) return false
      if (hasHeader) return this.height === 0 || own.length <= MAX_CELL_LINES
      const isPlain = ({ type, text, box }: Line) =>
        type === 'text' && text.length <= MAX_CELL_LENGTH && box.headingLevel === 0
      return own.length <= MAX_CELL_LINES && own.every(isPlain)
    })
  }

  /** Gives each cell its slots, as the HTML standard does. */
  private place(page: Page): Content[][] {
    const slots = this.rows.map((): Content[] => [])
    for (const [y, { cells, group }] of this.rows.entries()) {
      let x = 0
      for (const cell of cells) {
        while (slots[y]?.[x]) x++
        const content = contentOf(linesOf(cell, page), this.table)
        const repeat = content.text.length <= MAX_REPEATED_LENGTH ? content : EMPTY
        for (let row = y; row < y + cell.rows && this.rows[row]?.group === group; row++) {
          const filled = slots[row] as Content[]
          // A cell that is alone in its row is a subheading.
          const beside = cells.length === 1 && x === 0 ? EMPTY : repeat
          useSlots(
            page,
            Math.max(x - filled.length, 0) + cell.columns * (1 + repeat.text.length / 20),
          )
          for (let column = x + 1; column < x + cell.columns; column++) filled[column] = beside
          filled[x] = row === y ? content : repeat
        }
        x += cell.columns
      }
    }
    return slots
  }
}

/** Makes one line of each table of data. Inner tables must come before those around them. */
export function mergeTables(grids: Grid[], lines: Line[], visible: Uint8Array): void {
  const page = { lines, visible, slots: MAX_SLOTS }
  for (const grid of grids) grid.merge(page)
}

function useSlots(page: Page, slots: number): void {
  page.slots -= slots
  if (page.slots < 0)
    throw new SkipDocument('the page has over five million table cells, spans included')
}

function linesOf({ box }: Cell, { lines, visible }: Page): Line[] {
  return lines.slice(box.firstLine, box.endLine).filter((_, at) => visible[box.firstLine + at])
}

function addLinks(to: Content, links: Block[], shift: number): void {
  for (const { start, end, href } of links) {
    to.links.push({ type: 'link', start: start + shift, end: end + shift, href })
  }
}

function contentOf(lines: Line[], table: Box): Content {
  const content: Content = { text: '', links: [] }
  for (const { type, text, links, box } of lines) {
    if (content.text) content.text += box.item === table.item ? ' ' : '; '
    const isUnchanged = type === 'text' && !text.includes('|')
    if (isUnchanged && links) addLinks(content, links, content.text.length)
    content.text += isUnchanged ? text : escapeCell(text).replaceAll('\n', '<br>')
  }
  return content
}

/** Writes rows as Markdown, without the rows and columns that are empty throughout. */
function write(slots: Content[][]): Content {
  const rows = slots.filter((row) => row.some(({ text }) => text))
  const isUsed: boolean[] = []
  for (const row of rows) {
    for (const [x, content] of row.entries()) isUsed[x] ||= Boolean(content?.text)
  }
  const table: Content = { text: '', links: [] }
  for (const [y, row] of rows.entries()) {
    if (y > 0) table.text += '\n'
    const cells: string[] = []
    let offset = table.text.length + '| '.length
    for (let x = 0; x < isUsed.length; x++) {
      if (!isUsed[x]) continue
      const { text, links } = row[x] ?? EMPTY
      cells.push(text)
      addLinks(table, links, offset)
      offset += text.length + ' | '.length
    }
    table.text += y === 0 ? tableHeader(cells) : tableRow(cells)
  }
  return table
}
