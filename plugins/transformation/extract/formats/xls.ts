import { type CellObject, read, SSF, set_cptable, type WorkBook } from '@e965/xlsx'
import * as codePages from '@e965/xlsx/dist/cpexcel.full.mjs'
import { zipSync } from 'fflate'
import { unifyLineEnds } from 'trawld/sdk/content'
import type { Archive } from '../archive.ts'
import { Prose } from '../prose.ts'
import { type Content, corrupt, encrypted, type Source, type Storage } from '../reader.ts'
import { EmbeddedFiles } from './embedded.ts'
import { relationsOf } from './ooxml.ts'
import { type Cell, writeRow } from './sheet-rows.ts'
import { isGraph, readDrawings, writeGraph } from './xls-drawings.ts'
import { readDrawing } from './xlsx.ts'

// Excel 95 writes its text in a code page.
set_cptable(codePages)

/** The second byte of a workbook's first record is its version. Anything else would be guessed at. */
const FIRST_RECORD = 0x09

/** Reads the `Workbook` stream of a file of Excel 5 to 2003. */
export async function readXls(stream: Buffer, root: Storage, source: Source): Promise<Content> {
  if (stream[0] !== FIRST_RECORD || stream.readUInt8(1) > 8) throw corrupt('it has no workbook')
  const prose = new Prose(source.options.maxSize)
  if (isGraph(stream)) {
    writeGraph(stream, prose)
    return { text: prose.finish(), blocks: prose.blocks }
  }
  const workbook = parse(stream)
  const drawings = readDrawings(stream)
  for (const [index, name] of workbook.SheetNames.entries()) {
    const texts = drawings[index]?.texts.filter((text) => text.trim()) ?? []
    writeSheet(workbook, name, prose, texts.length > 0)
    for (const text of texts) prose.paragraph(unifyLineEnds(text))
  }
  prose.place = {}
  const embedded = new EmbeddedFiles(source, prose)
  for (const name of root.names) {
    if (name.startsWith('mbd')) await embedded.addStorage(() => root.storage(name))
  }
  return {
    text: prose.finish(),
    blocks: prose.blocks,
    warning: prose.warning ?? embedded.warning,
    hasPictures: drawings.some(({ hasObjects }) => hasObjects),
    mimeType: 'application/vnd.ms-excel',
  }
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
  const prose = new Prose(source.options.maxSize)
  const embedded = new EmbeddedFiles(source, prose)
  const { byId } = await relationsOf(archive, 'xl/workbook.bin')
  // The library keeps each sheet's relation, though its types do not say so.
  const sheets = workbook.Workbook?.Sheets as { strRelID?: string }[] | undefined
  for (const [index, name] of workbook.SheetNames.entries()) {
    const entry = byId.get(sheets?.[index]?.strRelID ?? '')
    writeSheet(workbook, name, prose, false)
    if (entry) await readDrawing(archive, entry, prose, embedded)
  }
  const { Title, Author, Comments } = workbook.Props ?? {}
  return {
    text: prose.finish(),
    blocks: prose.blocks,
    warning: prose.warning ?? embedded.warning,
    hasPictures: archive.hasPictures,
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

/** Writes a sheet's cells under its name. An empty one gets no heading, unless more is to follow. */
function writeSheet(workbook: WorkBook, name: string, prose: Prose, hasMore: boolean): void {
  const date1904 = Boolean(workbook.Workbook?.WBProps?.date1904)
  const sheet = workbook.Sheets[name]
  if (!sheet) prose.warning = `could not read the sheet ${name}`
  // A chart's own sheet holds only a copy of another's cells, without their header.
  const data = sheet?.['!type'] === 'chart' ? undefined : sheet?.['!data']
  // Both rows and cells are sparse, and `Object.values` and `Object.entries` pass over the gaps.
  const rows: (CellObject | undefined)[][] = Object.values(data ?? [])
  prose.place = { sheet: name }
  if (rows.length > 0 || hasMore) prose.paragraph(name, 1)
  prose.tables++
  for (const row of rows) {
    const cells = new Map<number, Cell>()
    for (const [index, cell] of Object.entries(row)) {
      if (cell) cells.set(Number(index) + 1, { text: textOf(cell, date1904) })
    }
    writeRow(prose, cells)
  }
  prose.tables--
  prose.endParagraph()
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
