import type { Archive } from '../archive.ts'
import type { Prose } from '../prose.ts'
import { childAt, descendants, textIn, type XmlElement } from '../xml-tree.ts'
import type { EmbeddedFiles } from './embedded.ts'
import { numberFormat } from './number-format.ts'
import type { Relations } from './ooxml.ts'
import { bodyVisitor } from './ooxml-body.ts'
import { type Cell, writeRow } from './sheet-rows.ts'

/** Reads the files that are embedded in a slide or a sheet. */
export async function readObjects(archive: Archive, relations: Relations, embedded: EmbeddedFiles) {
  for (const entry of new Set(relations.all('oleObject', 'package'))) {
    await embedded.addBytes(() => archive.bytes(entry))
  }
}

/** Reads the charts and diagrams that an entry shows. A workbook has a chart's data in its cells. */
export async function readGraphics(
  archive: Archive,
  relations: Relations,
  prose: Prose,
  withData = true,
) {
  for (const entry of new Set(relations.all('chart', 'diagramData'))) {
    const series: XmlElement[] = []
    const body = bodyVisitor(prose)
    await archive.visit(entry, {
      ...body,
      gather: new Set([...body.gather, 'ser']),
      element(element, parent) {
        if (element.name === 'ser') series.push(element)
        else body.element(element, parent)
      },
    })
    if (withData) await writeSeries(series, prose)
  }
}

/** Writes a chart's data as a table, with a row for each category and a column for each series. */
async function writeSeries(series: XmlElement[], prose: Prose): Promise<void> {
  const header = new Map<number, Cell>()
  const rows = new Map<string, Map<number, Cell>>()
  for (const [at, one] of series.entries()) {
    // The first column has the categories.
    const column = at + 2
    const name = descendants(childAt(one, 'tx'), 'v').map(textIn).join(' ')
    header.set(column, { text: name })
    const categories = await pointsOf(childAt(one, 'cat') ?? childAt(one, 'xVal'))
    const values = await pointsOf(childAt(one, 'val') ?? childAt(one, 'yVal'))
    for (const index of new Set([...categories.keys(), ...values.keys()])) {
      const category = categories.get(index) ?? ''
      const key = `${index} ${category}`
      const row = rows.get(key) ?? new Map([[1, { text: category }]])
      row.set(column, { text: values.get(index) ?? '' })
      rows.set(key, row)
    }
  }
  prose.endParagraph()
  for (const row of [header, ...rows.values()]) writeRow(prose, row)
  prose.endParagraph()
}

/** The values that a chart keeps of a range, by their index. Categories may have several levels. */
async function pointsOf(range: XmlElement | undefined): Promise<Map<string, string>> {
  const [code] = descendants(range, 'formatCode')
  const format = code ? await numberFormat(textIn(code)) : String
  const points = new Map<string, string>()
  for (const point of descendants(range, 'pt')) {
    const { idx = '' } = point.attributes
    const value = format(textIn(childAt(point, 'v')))
    points.set(idx, `${value} ${points.get(idx) ?? ''}`)
  }
  return points
}
