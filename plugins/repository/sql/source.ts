import { hash } from 'node:crypto'
import { StopRun } from 'trawld/sdk'
import type { Column, Database } from './database.ts'
import type { Mapping, Options } from './options.ts'

/** The user's query, once the database has said what its columns are. */
export class Source {
  /** Starts every version, so that adding or renaming a column redoes the rows. */
  readonly shape: string

  private constructor(
    readonly database: Database,
    readonly mapping: Mapping,
    /** The query, as something to select from. */
    readonly from: string,
    readonly columns: Column[],
  ) {
    this.shape = hash('sha256', JSON.stringify(columns.map(({ name }) => name))).slice(0, 6)
  }

  static async describe(database: Database, options: Options, signal: AbortSignal) {
    // On lines of its own, since it may end in a comment.
    const from = `(\n${options.query.replace(/;+\s*(--[^'"\n]*)?$/, '')}\n) AS source`
    const columns = await database.describe(`SELECT * FROM ${from} LIMIT 0`, signal)
    const names = columns.map(({ name }) => name)
    const repeated = names.find((name, at) => names.indexOf(name) < at)
    if (repeated !== undefined) {
      throw new StopRun(`the query gives two columns named ${repeated}; rename one with AS`)
    }
    const source = new Source(database, options.columns, from, columns)
    for (const name of Object.values(options.columns).flat()) source.column(name)
    return source
  }

  /** An expression for the bytes in a row. */
  get size(): string {
    return this.columns.map((column) => `COALESCE(${this.database.size(column)}, 0)`).join(' + ')
  }

  /** Finds a column in any case, as SQL does, unless one matches exactly. */
  column(wanted: string): Column {
    const found =
      this.columns.find(({ name }) => name === wanted) ??
      this.columns.find(({ name }) => name.toLowerCase() === wanted.toLowerCase())
    if (found) return found
    const names = this.columns.map(({ name }) => name).join(', ')
    throw new StopRun(`\`columns\` names ${wanted}, but the query gives only ${names}`)
  }
}
