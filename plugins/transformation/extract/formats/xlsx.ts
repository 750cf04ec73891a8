import type { Archive } from '../archive.ts'
import type { Prose } from '../prose.ts'
import { type Attributes, prefixed, type XmlVisitor } from '../xml-parser.ts'
import { relationsOf } from './ooxml.ts'

type NumberKind = 'date' | 'time' | 'percent' | 'plain'

interface Workbook {
  strings: string[]
  /** By the index of a cell's style. */
  kinds: NumberKind[]
  /** The serial number of 1 January 1970. */
  epoch: number
}

const phonetic = new Set(['rPh', 'extLst'])

export async function readXlsx(archive: Archive, main: string, prose: Prose): Promise<void> {
  const relations = await relationsOf(archive, main)
  const workbook: Workbook = {
    strings: await sharedStrings(archive, relations.first('sharedStrings')),
    kinds: await numberKinds(archive, relations.first('styles')),
    epoch: 25_569,
  }
  const sheets = new Map<string, string>()
  await archive.visit(main, {
    open(name, attributes) {
      if (/^(1|true)$/.test(attributes.date1904 ?? '')) workbook.epoch = 24_107
      const entry = name === 'sheet' && relations.byId.get(prefixed(attributes, 'id') ?? '')
      if (entry) sheets.set(entry, attributes.name ?? '')
    },
  })
  for (const [entry, name] of sheets) {
    prose.place = { sheet: name }
    prose.paragraph(name, 1)
    await archive.visit(entry, sheetVisitor(workbook, prose))
  }
}

async function sharedStrings(archive: Archive, entry: string): Promise<string[]> {
  const strings: string[] = []
  await archive.visit(entry, {
    ignore: phonetic,
    open(name) {
      if (name === 'si') strings.push('')
    },
    text(text, element) {
      if (element === 't') strings[strings.length - 1] += text
    },
  })
  return strings
}

async function numberKinds(archive: Archive, entry: string): Promise<NumberKind[]> {
  const custom = new Map<string, NumberKind>()
  const kinds: NumberKind[] = []
  await archive.visit(entry, {
    open(name, { numFmtId = '0', formatCode = '' }, parent) {
      if (parent === 'numFmts') custom.set(numFmtId, kindOfCode(formatCode.slice(0, 255)))
      if (name === 'xf' && parent === 'cellXfs') {
        kinds.push(custom.get(numFmtId) ?? kindOfBuiltIn(Number(numFmtId)))
      }
    },
  })
  return kinds
}

/** ECMA-376 part 1, 18.8.30. The ids from 27 to 36 and 50 to 58 are East Asian dates and times. */
function kindOfBuiltIn(id: number): NumberKind {
  const within = (low: number, high: number) => id >= low && id <= high
  if (within(9, 10)) return 'percent'
  if (within(18, 21) || within(32, 33) || within(45, 47)) return 'time'
  return within(14, 22) || within(27, 36) || within(50, 58) ? 'date' : 'plain'
}

function kindOfCode(code: string): NumberKind {
  const symbols = code.replace(/"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]/gi, '')
  if (/[dy]|mmm/i.test(symbols)) return 'date'
  if (/[hs]/i.test(symbols)) return 'time'
  return symbols.includes('%') ? 'percent' : 'plain'
}

function sheetVisitor(workbook: Workbook, prose: Prose): XmlVisitor {
  let cell: Attributes = {}
  let value = ''
  let column = 0
  return {
    ignore: phonetic,
    open(name, attributes) {
      if (name !== 'c') return
      cell = attributes
      value = ''
      const next = cell.r ? columnOf(cell.r) : column + 1
      if (next > column + 1) prose.endCell(next - column - 1)
      column = next
    },
    text(text, element) {
      if (element === 'v' || element === 't') value += text
    },
    close(name) {
      if (name === 'c') {
        if (value) prose.write(spellCell(value, cell, workbook))
        prose.endCell()
      } else if (name === 'row') {
        prose.endRow()
        column = 0
      }
    },
  }
}

/** The column of a reference such as `AB12`, counted from 1. */
function columnOf(reference: string): number {
  let column = 0
  for (let at = 0; reference.charCodeAt(at) >= 65; at++) {
    column = column * 26 + reference.charCodeAt(at) - 64
  }
  return column
}

function spellCell(value: string, { t: type = 'n', s: style }: Attributes, workbook: Workbook) {
  if (type === 'n') return spellNumber(value, workbook.kinds[Number(style ?? 0)], workbook.epoch)
  if (type === 'b') return value === '1' ? 'TRUE' : 'FALSE'
  const text = type === 's' ? (workbook.strings[Number(value)] ?? '') : value
  // The format's own escape, mostly met as `_x000D_` for a carriage return.
  return text.replace(/_x([\dA-F]{4})_/g, (_, hex) => String.fromCharCode(Number(`0x${hex}`)))
}

function spellNumber(value: string, kind: NumberKind | undefined, epoch: number): string {
  const number = Number(value)
  if (!Number.isFinite(number)) return value
  const seconds = Math.round(number * 86_400)
  const isMoment = number >= 0 && number < 2_958_466
  if (isMoment && (kind === 'date' || kind === 'time')) {
    const iso = new Date((seconds - epoch * 86_400) * 1000).toISOString()
    if (kind === 'time') return Math.floor(seconds / 3600) + iso.slice(13, 19)
    return seconds % 86_400 === 0 ? iso.slice(0, 10) : `${iso.slice(0, 10)} ${iso.slice(11, 19)}`
  }
  // Excel shows 15 digits, and stores 0.1 as 0.10000000000000001.
  if (kind === 'percent') return `${Number((number * 100).toPrecision(15))}%`
  return /^-?\d+$/.test(value) ? value : String(Number(number.toPrecision(15)))
}
