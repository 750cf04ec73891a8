import type { Sql } from 'postgres'
import {
  type Change,
  type ListCall,
  type ListedRecord,
  type Log,
  PermanentError,
  type Upsert,
} from 'trawld/sdk'
import { batchesOf } from 'trawld/sdk/output'
import { judgePostgresError, quoteName, sqlStateOf } from 'trawld/sdk/sql'
import { listRows } from './listing.ts'
import { exclusively } from './run.ts'
import { applyChanges, createTable, rowOf, UNDEFINED_TABLE } from './statements.ts'
import { changeTerms, termsOf } from './terms-statements.ts'

const STATEMENT_CHARACTERS = 8_000_000
/** Bounds the server's time and memory for one tsvector. */
const SEARCHED_CHARACTERS = 4_000_000
const LIMIT_EXCEEDED = '54000'
/** SQLSTATEs that blame a row: a bad value, a broken constraint, a limit, a trigger's refusal. */
const BAD_ROW = /^(22|23|54|P0)/

export interface TableOptions {
  schema?: string
  table: string
  language: string
}

interface Row {
  id: string
  json: string
  /** Its rows in the terms table, or nothing if that is not written. */
  terms: string
  /** The length of its title or its text, whichever is longer. */
  characters: number
}

function measuredRow(upsert: Upsert, withTerms: boolean): Row {
  const { id, title = '', text = '' } = upsert
  const terms = withTerms ? termsOf(upsert) : ''
  return { id, json: rowOf(upsert), terms, characters: Math.max(title.length, text.length) }
}

/** Known by the routine's name, since the message is in the server's language. */
function overflowsTsvector(error: unknown): boolean {
  const { routine = '' } = error as { routine?: string }
  return sqlStateOf(error) === LIMIT_EXCEEDED && routine.includes('tsvector')
}

export class Table {
  readonly #schema?: string
  readonly name: string
  readonly #language: string

  constructor(
    private readonly sql: Sql,
    { schema, table, language }: TableOptions,
    private readonly log: Log,
  ) {
    this.#schema = schema && quoteName(schema)
    this.name = schema ? `${this.#schema}.${quoteName(table)}` : quoteName(table)
    this.#language = language
  }

  /** Given the name of the `terms` table, it changes that in the same statements. */
  async write(changes: Change[], terms: string | undefined, signal: AbortSignal): Promise<void> {
    const upserts = changes.filter((change) => change.op === 'upsert')
    const rows = upserts.map((upsert) => measuredRow(upsert, terms !== undefined))
    const deleted = changes.filter(({ op }) => op === 'delete').map(({ key }) => key)
    try {
      const [first = [], ...others] = batchesOf(
        rows,
        STATEMENT_CHARACTERS,
        (row) => row.json.length + row.terms.length,
      )
      await this.#apply(first, deleted, terms, signal)
      for (const batch of others) await this.#apply(batch, [], terms, signal)
    } catch (error) {
      const state = sqlStateOf(error)
      if (BAD_ROW.test(state)) throw new PermanentError((error as Error).message)
      if (state !== UNDEFINED_TABLE) throw judgePostgresError(error)
      await this.open(signal)
      throw new Error(`the table ${this.name} was gone, and has been created again`)
    }
  }

  /** Creates the table if it is absent, and resolves to its identity. */
  async open(signal: AbortSignal): Promise<string> {
    try {
      const found = await this.#identity(this.sql, signal)
      if (found) return found
      await this.#create(signal)
      return await this.open(signal)
    } catch (error) {
      throw judgePostgresError(error)
    }
  }

  async holds(key: string, signal: AbortSignal): Promise<boolean> {
    const query = `SELECT 1 FROM ${this.name} WHERE key = $1`
    return (await this.sql.unsafe(query, [key]).signal(signal)).length > 0
  }

  async *list(call: ListCall): AsyncGenerator<ListedRecord> {
    try {
      const identity = await this.#identity(this.sql, call.signal)
      if (!identity) return
      yield* listRows(this.sql, this.name, call)
      if ((await this.#identity(this.sql, call.signal)) !== identity) {
        throw new Error(`the table ${this.name} was replaced while it was being listed`)
      }
    } catch (error) {
      throw judgePostgresError(error)
    }
  }

  /** An empty write tests the columns, the key and the rights of a table that is there. */
  async check(signal: AbortSignal): Promise<void> {
    const schema = this.#schema ?? null
    const casts = this.sql`SELECT ${this.#language}::text::regconfig, ${schema}::text::regnamespace`
    await casts.signal(signal)
    if (await this.#identity(this.sql, signal)) await this.#apply([], [], undefined, signal)
  }

  /**
   * A tsvector holds 1 MB of distinct words, and only the server can tell how much text that is. If
   * one of several rows overflows, the host splits the batch until that row comes alone.
   */
  async #apply(
    rows: Row[],
    deleted: string[],
    terms: string | undefined,
    signal: AbortSignal,
    searched = SEARCHED_CHARACTERS,
  ): Promise<void> {
    const json = `[${rows.map((row) => row.json).join(',')}]`
    const values = [json, JSON.stringify(deleted), this.#language, searched]
    if (terms) values.push(`[${rows.map((row) => row.terms).join(',')}]`)
    const statement = applyChanges(this.name, terms && changeTerms(terms))
    try {
      await this.sql.unsafe(statement, values).signal(signal)
    } catch (error) {
      const [row, ...others] = rows
      if (!row || others.length > 0 || !overflowsTsvector(error)) throw error
      const half = Math.floor(Math.min(searched, row.characters) / 2)
      if (half === 0) throw error
      return this.#apply(rows, deleted, terms, signal, half)
    }
    for (const { id } of rows.filter(({ characters }) => characters > searched)) {
      this.log.warn(
        { id },
        `the column \`search\` holds only its first ${searched} characters; use \`chunk\``,
      )
    }
  }

  /** The file node changes when a table is truncated, as well as when it is made again. */
  async #identity(sql: Pick<Sql, 'unsafe'>, signal: AbortSignal): Promise<string | undefined> {
    const query = `
      SELECT concat_ws('/', system_identifier, current_database(), oid, relfilenode) AS identity
      FROM pg_class, pg_control_system() WHERE oid = to_regclass($1::text)`
    const [found] = await sql.unsafe(query, [this.name]).signal(signal)
    return found && `${found.identity}/${this.#language}`
  }

  async #create(signal: AbortSignal): Promise<void> {
    await exclusively(this.sql, signal, async (sql) => {
      if (await this.#identity(sql, signal)) return
      const [pgvector] = await sql`
        SELECT extnamespace::regnamespace::text || '.vector' AS type
        FROM pg_extension WHERE extname = 'vector'`
      for (const statement of createTable(this.name, pgvector?.type)) await sql.unsafe(statement)
    })
  }
}
