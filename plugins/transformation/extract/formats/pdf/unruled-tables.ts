import { readsRightToLeft } from './bidi.ts'
import { boundsOf, overlapsInX } from './geometry.ts'
import { isBold, joinRow } from './lines.ts'
import { bullet } from './markers.ts'
import type { Box, Line, Row, Table } from './model.ts'

const MAX_COLUMNS = 40
/** How many consecutive rows may have one cell, as when a cell's text wraps. */
const MAX_LONE_ROWS = 6

type Entry = Row | Table

/** Makes tables of rows whose gaps line up, and one line of every other row. */
export function withUnruledTables(entries: Entry[], codeIsMonospaced: boolean): (Line | Table)[] {
  const result: (Line | Table)[] = []
  /** The row that became the last line of the result. */
  let above: Row | undefined
  for (let at = 0; at < entries.length; ) {
    const entry = entries[at] as Entry
    if (!Array.isArray(entry)) {
      result.push(entry)
      above = undefined
      at++
      continue
    }
    const { rows, columns } = alignedRows(entries, at)
    const isCode = codeIsMonospaced && rows.flat().every(({ style }) => style.monospaced)
    if (!isCode && isTable(rows, columns)) {
      const table = tableOf(rows, columns)
      const header = above && spanningHeader(above, rows[0] as Row, columns)
      if (header) {
        table.rows.unshift(header)
        result.pop()
      }
      result.push(table)
      above = undefined
    } else {
      for (const row of rows) result.push(joinRow(row))
      above = rows.at(-1)
    }
    at += rows.length
  }
  return result
}

/** The rows from `start` on that keep to the same columns. */
function alignedRows(entries: Entry[], start: number) {
  const first = entries[start] as Row
  const rows = [first]
  let columns: Box[] = first
  let kept = { count: 1, columns }
  let lone = 0
  while (first.length > 1 && columns.length <= MAX_COLUMNS && lone <= MAX_LONE_ROWS) {
    const row = entries[start + rows.length]
    if (!Array.isArray(row) || row.length > MAX_COLUMNS || !isBelow(rows.at(-1) as Row, row)) break
    const widened = columnsOf([...columns, ...row])
    const isBridged = columnsHit(widened, columns) < columns.length
    // Under a header that spans columns, the table starts afresh.
    const isFiner = rows.length === 1 && columnsHit(widened, row) < row.length
    if (isBridged || isFiner) break
    columns = widened
    rows.push(row)
    lone = row.length > 1 ? 0 : lone + 1
    const isWrapped = !overlapsInX(row[0] as Line, columns[0] as Box)
    if (row.length > 1 || isWrapped) kept = { count: rows.length, columns }
  }
  return { rows: rows.slice(0, kept.count), columns: kept.columns }
}

/** The cells of a row whose labels each head one or more of the columns under it. */
function spanningHeader(row: Row, below: Row, columns: Box[]): string[] | undefined {
  if (row.length < 2 || !isBelow(row, below) || readsRightToLeft(row)) return undefined
  // Neither a numbered heading nor a plain line over a bold header is part of the table.
  const [first] = row as [Line]
  if (/^[\d.]+$/.test(first.text) || first.style.size > 1.1 * (below[0] as Line).style.size)
    return undefined
  if (isBold(below) && !isBold(row)) return undefined
  const over = columns.map((column) => row.filter((line) => overlapsInX(line, column)))
  if (over.some((lines) => lines.length > 1)) return undefined
  if (new Set(over.flat()).size < row.length) return undefined
  return over.map(([line]) => line?.text ?? '')
}

function gapBetween(above: Row, row: Row): number {
  return (boundsOf(row).top - boundsOf(above).bottom) / (row[0] as Line).style.size
}

function isBelow(above: Row, row: Row): boolean {
  const gap = gapBetween(above, row)
  return gap > -0.6 && gap < (row.length > 1 ? 2.5 : 1.2) && !row[0]?.style.turned
}

function columnsOf(boxes: Box[]): Box[] {
  const columns: Box[] = []
  for (const box of boxes.sort((a, b) => a.left - b.left)) {
    const last = columns.at(-1)
    if (last && box.left < last.right) columns[columns.length - 1] = boundsOf([last, box])
    else columns.push(box)
  }
  return columns
}

const columnOf = (columns: Box[], box: Box) => columns.findLastIndex(({ left }) => left <= box.left)

function columnsHit(columns: Box[], boxes: Box[]): number {
  return new Set(boxes.map((box) => columnOf(columns, box))).size
}

function isTable(rows: Row[], columns: Box[]): boolean {
  const full = rows.filter((row) => row.length > 1)
  if (full.length < 2 || columns.length > MAX_COLUMNS) return false
  const hasHeader = isBold(full[0] as Row) && !isBold(full[1] as Row)
  if (full.length === 2 && columns.length === 2 && !hasHeader) return false
  const cells = full.reduce((sum, row) => sum + row.length, 0)
  // The labels of a diagram are scattered, and so leave most cells empty.
  if (cells < 0.5 * full.length * columns.length) return false
  // Equations line up at their signs.
  if (full.some((row) => row.some(({ text }) => text === '='))) return false
  // Bullets from a symbol font may read as any letter.
  const marks = new Set(full.map(([first]) => first?.text))
  const isList = marks.size === 1 && full[0]?.[0]?.text.length === 1
  const isNumbered = full.every(([first]) => /^(\[\w+\]|\d+(\.\d+)+\.?)$/.test(first?.text ?? ''))
  const isBulleted = full.every(([first]) => bullet.test(first?.text ?? ''))
  return columns.length > 2 || !(isList || isNumbered || isBulleted)
}

function tableOf(rows: Row[], columns: Box[]): Table {
  const gaps = rows.map((row, at) => (at ? gapBetween(rows[at - 1] as Row, row) : Infinity))
  const table: string[][] = []
  for (const [at, row] of rows.entries()) {
    const cells = columns.map(() => '')
    for (const line of row) {
      const column = columnOf(columns, line)
      cells[column] = `${cells[column]} ${line.text}`.trimStart()
    }
    const above = table.at(-1)
    if (!above || !isWrappedText(cells, gaps[at] as number)) table.push(cells)
    else table[table.length - 1] = above.map((text, column) => withLine(text, cells[column]))
  }
  const lines = rows.flat()
  if (readsRightToLeft(lines)) for (const cells of table) cells.reverse()
  return {
    ...boundsOf(lines),
    rows: table,
    hasHeader: isBold(rows[0] as Row),
    order: lines[0]?.order ?? 0,
  }
}

const withLine = (text: string, line = '') => (text && line ? `${text}\n${line}` : text + line)

/** Whether a row only carries on the text of the cells above it. */
function isWrappedText(cells: string[], gap: number): boolean {
  const filled = cells.filter(Boolean)
  if (gap > 0.6 || filled.length === cells.length) return false
  if (filled.every((text) => /^\p{Ll}/u.test(text))) return !cells[0] || filled.length === 1
  return !cells[0] && filled.length === 1 && /\p{L}/u.test(filled[0] as string)
}
