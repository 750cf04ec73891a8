import { boundsOf } from './geometry.ts'
import { joinRow } from './lines.ts'
import type { Row, Table } from './model.ts'
import { runsOf } from './sequences.ts'

const MAX_ENTRY_LENGTH = 400

/** A row of a table of contents, as its title and page. */
function entryOf(row: Row | Table | undefined, needsLeader: boolean): string[] | undefined {
  if (!Array.isArray(row) || !/[\divx]$/.test(row.at(-1)?.text.slice(-1) ?? '')) return undefined
  const { text } = joinRow(row)
  const page = text.length < MAX_ENTRY_LENGTH && /[ .](\d{1,4}|[ivx]{1,6})$/.exec(text)?.[1]
  if (!page) return undefined
  let end = text.length - page.length
  while (end > 0 && ' .…·'.includes(text[end - 1] as string)) end--
  const hasLeader = text.length - page.length - end >= 5
  return end > 0 && (hasLeader || !needsLeader) ? [text.slice(0, end), page] : undefined
}

/** Makes a table of titles that dots lead to page numbers, so that none is taken for a heading. */
export function withTablesOfContents(entries: (Row | Table)[]): (Row | Table)[] {
  const marked = entries.map((entry) => ({ entry, cells: entryOf(entry, false) }))
  const runs = runsOf(marked, (last, next) => Boolean(last.cells && next.cells))
  return runs.flatMap((run): (Row | Table)[] => {
    const rows = run.map(({ entry }) => entry)
    if (rows.length < 2 || rows.filter((row) => entryOf(row, true)).length < 2) return rows
    const lines = (rows as Row[]).flat()
    const cells = run.map(({ cells }) => cells as string[])
    return [{ ...boundsOf(lines), rows: cells, order: lines[0]?.order ?? 0 }]
  })
}
