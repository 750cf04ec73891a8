import type { ComponentChildren } from 'preact'

export interface Column<Row> {
  title: string
  cell(row: Row): ComponentChildren
  /** `figure` is right-aligned, and `text` may break anywhere. */
  kind?: 'figure' | 'text'
}

/** On a narrow screen each row becomes a block, with the titles beside its cells. */
export function Table<Row>({
  rows,
  columns,
  keyOf,
}: {
  rows: Row[]
  columns: Column<Row>[]
  keyOf(row: Row): string
}) {
  return (
    <table>
      <thead>
        <tr>
          {columns.map(({ title, kind }) => (
            <th key={title} class={kind}>
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={keyOf(row)}>
            {columns.map(({ title, cell, kind }) => (
              <td key={title} class={kind} data-title={title}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  )
}
