// From [MS-XLS], and for the data of a chart, [MS-OGRAPH]. The library reads only cells.
import type { Prose } from '../prose.ts'
import { plainNumber } from './number-format.ts'
import { SheetRows } from './sheet-rows.ts'

const types = {
  graphNumber: 0x0003,
  graphLabel: 0x0004,
  continued: 0x003c,
  object: 0x005d,
  sheet: 0x0085,
  objectText: 0x01b6,
  label: 0x0204,
  begin: 0x0809,
  series: 0x1003,
  chartText: 0x100d,
  chartLabel: 0x1025,
}
const versions = { excel97: 0x0600, graph: 0x0680 }
const COMMENT = 0x19

/** The texts that are drawn on a sheet. */
interface Drawing {
  texts: string[]
  hasObjects: boolean
}

function* recordsOf(stream: Buffer) {
  for (let at = 0; at + 4 <= stream.length; ) {
    const data = stream.subarray(at + 4, at + 4 + stream.readUInt16LE(at + 2))
    yield { at, type: stream.readUInt16LE(at), data }
    at += 4 + data.length
  }
}

/** Characters, after a byte that says whether they are wide. */
function stringAt(data: Buffer, at: number, length: number): string {
  const isWide = (data[at] ?? 0) & 1
  return data.toString(isWide ? 'utf16le' : 'latin1', at + 1, at + 1 + length * (isWide ? 2 : 1))
}

/** The text boxes, shapes and chart titles of each sheet, in the order of the sheets. */
export function readDrawings(stream: Buffer): Drawing[] {
  const isExcel97 = stream.readUInt16LE(4) === versions.excel97
  const drawings: Drawing[] = []
  const byOffset = new Map<number, Drawing>()
  let drawing: Drawing | undefined
  let isComment = false
  let isInLabel = false
  /** How many characters of the open text box are still to come. */
  let missing = 0
  for (const { at, type, data } of recordsOf(stream)) {
    if (type !== types.continued) missing = 0
    if (type === types.sheet && data.length >= 4) {
      drawings.push({ texts: [], hasObjects: false })
      byOffset.set(data.readUInt32LE(0), drawings.at(-1) as Drawing)
    } else if (type === types.begin) drawing = byOffset.get(at) ?? drawing
    else if (drawing && type === types.object) drawing.hasObjects = true
    if (!drawing || !isExcel97) continue

    const { texts } = drawing
    if (type === types.object) isComment = data[4] === COMMENT
    else if (type === types.objectText && !isComment && data.length >= 12) {
      missing = data.readUInt16LE(10)
      texts.push('')
    } else if (type === types.continued && missing > 0) {
      const text = stringAt(data, 0, missing)
      texts.push(texts.pop() + text)
      missing -= text.length
    } else if (type === types.series || type === types.chartLabel) {
      // The name of a series is a copy of a cell.
      isInLabel = type === types.chartLabel
    } else if (type === types.chartText && isInLabel) texts.push(stringAt(data, 3, data[2] ?? 0))
  }
  return drawings
}

export const isGraph = (stream: Buffer) => stream.readUInt16LE(4) === versions.graph

/** Writes a chart of Microsoft Graph, which older files embed: its titles, and its own data. */
export function writeGraph(stream: Buffer, prose: Prose): void {
  const cells: { row: number; column: number; text: string }[] = []
  let isInLabel = false
  for (const { type, data } of recordsOf(stream)) {
    if (type === types.series || type === types.chartLabel) isInLabel = type === types.chartLabel
    else if (type === types.chartText && isInLabel) prose.paragraph(stringAt(data, 3, data[2] ?? 0))
    else if (type === types.graphNumber || type === types.graphLabel || type === types.label) {
      const text =
        type === types.graphNumber
          ? plainNumber(String(data.readDoubleLE(7)))
          : stringAt(data, 8, data.readUInt8(7))
      cells.push({ row: data.readUInt16LE(0), column: data.readUInt16LE(2) + 1, text })
    }
  }
  const rows = new SheetRows(prose)
  for (const { row, column, text } of cells.sort((a, b) => a.row - b.row)) {
    rows.add(row, column, text)
  }
  rows.write()
}
