import { type CellObject, read, SSF, set_cptable, type WorkBook } from '@e965/xlsx'
import * as codePages from '@e965/xlsx/dist/cpexcel.full.mjs'
import { zipSync } from 'fflate'
import type { Archive } from '../archive.ts'
import { Prose } from '../prose.ts'
import { type Content, corrupt, encrypted, type Source } from '../reader.ts'

// Excel 95 writes its text in a code page.
set_cptable(codePages)

/** The second byte of a workbook's first record is its version. Anything else would be guessed at. */
const FIRST_RECORD = 0x09

/** Reads the `Workbook` stream of a file of Excel 5 to 2003. */
export function readXls(stream: Buffer, source: Source): Content {
  if (stream[0] !== FIRST_RECORD || stream.readUInt8(1) > 8) throw corrupt('it has no workbook')
  return { ...contentOf(parse(stream), source), mimeType: 'application/vnd.ms-excel' }
}

/** Reads a binary workbook of Excel 2007 or later. */
export async function readXlsb(archive: Archive, source: Source): Promise<Content> {
  // The library would unpack without limit, so it gets the entries already unpacked.
  const entries: Record<string, Buffer> = Object.create(null)
  for (const entry of archive.entries) {
    if (/\.(bin|xml|rels|vml)$/.test(entry.fileName)) {
      entries[entry.fileName] = await archive.bytes(entry)
    }
  }
  const workbook = parse(Buffer.from(zipSync(entries, { level: 0 })))
  const { Title, Author, Comments } = workbook.Props ?? {}
  return {
    ...contentOf(workbook, source),
    title: Title,
    fields: { author: Author, description: Comments },
    mimeType: 'application/vnd.ms-excel.sheet.binary.macroEnabled.12',
  }
}

function parse(bytes: Buffer): WorkBook {
  try {
    return read(bytes, { dense: true, cellNF: true, cellFormula: false, cellHTML: false })
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error)
    throw /password|encrypt/i.test(message) ? encrypted() : corrupt(message)
  }
}

function contentOf(workbook: WorkBook, { options }: Source): Content {
  const prose = new Prose(options.maxSize)
  const date1904 = Boolean(workbook.Workbook?.WBProps?.date1904)
  let warning: string | undefined
  for (const name of workbook.SheetNames) {
    const sheet = workbook.Sheets[name]
    if (!sheet) warning = `could not read the sheet ${name}`
    // Both rows and cells are sparse, and `Object.values` passes over the gaps.
    const rows: (CellObject | undefined)[][] = Object.values(sheet?.['!data'] ?? [])
    if (rows.length === 0) continue
    prose.place = { sheet: name }
    prose.paragraph(name, 1)
    prose.tables++
    for (const row of rows) {
      for (const cell of row) {
        if (cell) prose.write(textOf(cell, date1904))
        prose.endCell()
      }
      prose.endRow()
    }
    prose.tables--
    prose.endParagraph()
  }
  const text = prose.finish()
  return { text, blocks: prose.blocks, warning }
}

/** A cell as it is shown, but for dates, which are ISO 8601 as in newer workbooks. */
function textOf({ v: value, w: shown, z: format }: CellObject, date1904: boolean): string {
  if (typeof value !== 'number') return shown ?? String(value ?? '')
  const isDate = typeof format === 'string' && SSF.is_date(format) && !/\[[hms]+\]/i.test(format)
  if (isDate && value >= 1) {
    const pattern = Number.isInteger(value) ? 'yyyy-mm-dd' : 'yyyy-mm-dd hh:mm:ss'
    return SSF.format(pattern, value, { date1904 })
  }
  // The general format would shorten a long number, such as a barcode, to 1.23457E+12.
  if (format === 'General' || shown === undefined) return String(Number(value.toPrecision(15)))
  return shown
}
