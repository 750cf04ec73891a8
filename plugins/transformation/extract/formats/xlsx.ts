import type { Archive } from '../archive.ts'
import { Paragraph } from '../paragraph.ts'
import type { Prose } from '../prose.ts'
import { type Attributes, integerOr, prefixed, type XmlVisitor } from '../xml-parser.ts'
import type { EmbeddedFiles } from './embedded.ts'
import { epochs, type NumberFormat, numberFormat, plainNumber } from './number-format.ts'
import { relationsOf } from './ooxml.ts'
import { readGraphics, readObjects } from './ooxml-graphics.ts'
import { drawingVisitor } from './ooxml-shapes.ts'
import { positionOf, SheetRows } from './sheet-rows.ts'

interface Workbook {
  strings: string[]
  /** By the index of a cell's style. */
  formats: NumberFormat[]
}

const phonetic = new Set(['rPh', 'extLst'])
/** Excel allows about 250 formats of a workbook's own. */
const MAX_FORMATS = 1000

export async function readXlsx(
  archive: Archive,
  main: string,
  prose: Prose,
  embedded: EmbeddedFiles,
): Promise<void> {
  const relations = await relationsOf(archive, main)
  const sheets = new Map<string, string>()
  let epoch = epochs[1900]
  await archive.visit(main, {
    open(name, attributes) {
      if (/^(1|true)$/.test(attributes.date1904 ?? '')) epoch = epochs[1904]
      const entry = name === 'sheet' && relations.byId.get(prefixed(attributes, 'id') ?? '')
      if (entry) sheets.set(entry, attributes.name ?? '')
    },
  })
  const workbook: Workbook = {
    strings: await sharedStrings(archive, relations.first('sharedStrings')),
    formats: await numberFormats(archive, relations.first('styles'), epoch),
  }
  for (const [entry, name] of sheets) {
    prose.place = { sheet: name }
    prose.paragraph(name, 1)
    const rows = new SheetRows(prose)
    await archive.visit(entry, sheetVisitor(workbook, rows))
    rows.write()
    prose.endParagraph()
    await readDrawing(archive, entry, prose, embedded)
  }
}

/** Reads what lies over a sheet's cells: text boxes, the titles of charts, and embedded files. */
export async function readDrawing(
  archive: Archive,
  sheet: string,
  prose: Prose,
  embedded: EmbeddedFiles,
): Promise<void> {
  const relations = await relationsOf(archive, sheet)
  const drawing = relations.first('drawing')
  if (drawing) {
    await archive.visit(drawing, drawingVisitor(prose))
    await readGraphics(archive, await relationsOf(archive, drawing), prose, false)
  }
  await readObjects(archive, relations, embedded)
}

/** Gathers a cell's value, or a string that may be made of runs. */
class Value {
  #text = new Paragraph()
  #isRaised = false

  open(name: string, attributes: Attributes): void {
    if (name === 'r') this.#isRaised = false
    else if (name === 'vertAlign') this.#isRaised = attributes.val === 'superscript'
  }

  text(text: string, element: string): void {
    if (element === 'v' || element === 't') this.#text.write(text, this.#isRaised)
  }

  take(): string {
    const { text } = this.#text
    this.#text = new Paragraph()
    this.#isRaised = false
    return text
  }
}

async function sharedStrings(archive: Archive, entry: string): Promise<string[]> {
  const strings: string[] = []
  const value = new Value()
  await archive.visit(entry, {
    ignore: phonetic,
    open: (name, attributes) => value.open(name, attributes),
    text: (text, element) => value.text(text, element),
    close(name) {
      if (name === 'si') strings.push(value.take())
    },
  })
  return strings
}

async function numberFormats(archive: Archive, entry: string, epoch: number) {
  const codes = new Map<string, string>()
  const ids: string[] = []
  await archive.visit(entry, {
    open(name, { numFmtId = '0', formatCode = '' }, parent) {
      if (parent === 'numFmts') codes.set(numFmtId, formatCode)
      if (name === 'xf' && parent === 'cellXfs') ids.push(numFmtId)
    },
  })
  const formats = new Map<string, NumberFormat>()
  for (const id of [...new Set(ids)].slice(0, MAX_FORMATS)) {
    formats.set(id, await numberFormat(codes.get(id) ?? Number(id), epoch))
  }
  return ids.map((id) => formats.get(id) ?? plainNumber)
}

function sheetVisitor(workbook: Workbook, rows: SheetRows): XmlVisitor {
  const value = new Value()
  let cell: Attributes = {}
  let row = 0
  let column = 0
  return {
    ignore: phonetic,
    open(name, attributes) {
      if (name === 'c') {
        cell = attributes
        column = cell.r ? positionOf(cell.r).column : column + 1
      } else if (name === 'row') {
        row = Math.max(integerOr(attributes.r, 0), row + 1)
        column = 0
      } else if (name === 'mergeCell') rows.merge(attributes.ref ?? '')
      else value.open(name, attributes)
    },
    text: (text, element) => value.text(text, element),
    close(name) {
      const stored = name === 'c' && value.take()
      if (stored) rows.add(row, column, cellText(stored, cell, workbook))
    },
  }
}

function cellText(value: string, { t: type = 'n', s: style }: Attributes, workbook: Workbook) {
  if (type === 'n') return (workbook.formats[Number(style ?? 0)] ?? plainNumber)(value)
  if (type === 'b') return value === '1' ? 'TRUE' : 'FALSE'
  const text = type === 's' ? (workbook.strings[Number(value)] ?? '') : value
  if (!text.includes('_x')) return text
  // The format's own escape, mostly met as `_x000D_` for a carriage return.
  return text.replace(/_x([\dA-F]{4})_/g, (_, hex) => String.fromCharCode(Number(`0x${hex}`)))
}
