import { createHash } from 'node:crypto'
import { statSync } from 'node:fs'
import { DatabaseSync, type DatabaseSyncInstance } from '@photostructure/sqlite'
import { StopRun } from 'trawld/sdk'
import { exactNumber } from 'trawld/sdk/content'
import { quoteName } from 'trawld/sdk/sql'
import { type Database, DIGEST_LENGTH, PAGE_ROWS, type Row } from './database.ts'
import { isHex, toHex } from './values.ts'

const WRITER_WAIT_MS = 5000
const BUSY = 5
const LISTING = 'temp.trawld_listing'

/** The driver ends a text at its first NUL, so texts cross as JSON strings. */
function wrap(sql: string): string {
  return `iif(typeof(${sql}) = 'text', json_quote(${sql} || ''), ${sql})`
}

function unwrap(value: unknown): unknown {
  if (typeof value === 'string') return JSON.parse(value)
  return typeof value === 'bigint' ? exactNumber(`${value}`) : value
}

function digest(...values: unknown[]): string {
  const hash = createHash('sha256')
  for (const value of values) {
    const bytes = value instanceof Uint8Array ? value : String(value)
    hash.update(`${bytes.length}:`).update(bytes)
  }
  return hash.digest('hex').slice(0, DIGEST_LENGTH)
}

function connect(path: string) {
  const inode = inodeOf(path)
  if (inode === undefined) throw new StopRun(`there is no SQLite file at ${path}`)
  const database = new DatabaseSync(path, { readOnly: true, timeout: WRITER_WAIT_MS })
  database.function('trawld_digest', { varargs: true, useBigIntArguments: true }, digest)
  return { database, inode }
}

function inodeOf(path: string): bigint | undefined {
  return statSync(path, { bigint: true, throwIfNoEntry: false })?.ino
}

function all(database: DatabaseSyncInstance, query: string, signal: AbortSignal): Row[] {
  signal.throwIfAborted()
  const names = database
    .prepare(query)
    .columns()
    .map((_, at) => `c${at}`)
  const statement = database.prepare(
    `WITH trawld_rows (${names.join()}) AS MATERIALIZED (${query})
       SELECT ${names.map(wrap).join()} FROM trawld_rows`,
  )
  statement.setReturnArrays(true)
  statement.setReadBigInts(true)
  return statement.all().map((row: Row) => row.map(unwrap))
}

export function openSqlite(path: string): Database {
  let connection = connect(path)

  /** An export may be renamed over the file, which an open connection would never notice. */
  function current(): DatabaseSyncInstance {
    if (inodeOf(path) !== connection.inode) {
      const former = connection.database
      connection = connect(path)
      former.close()
    }
    return connection.database
  }

  return {
    async describe(query) {
      const database = current()
      try {
        const columns = database.prepare(query).columns()
        return columns.map(({ name }) => ({ name, sql: quoteName(name) }))
      } catch (error) {
        const { errcode, message } = Object(error)
        throw errcode === BUSY ? error : new StopRun(`${path}: ${message}`)
      }
    },
    all: async (query, signal) => all(current(), query, signal),
    async *pages(query, signal) {
      signal.throwIfAborted()
      // A connection of its own lasts through a replacement of the file, and takes the copy with it.
      const { database } = connect(path)
      try {
        // Copied first, since outside WAL mode an open query keeps every writer waiting.
        database.prepare(`CREATE TABLE ${LISTING} AS ${query}`).run()
        for (let after = 0; ; after += PAGE_ROWS) {
          const next = `SELECT * FROM ${LISTING} WHERE rowid > ${after} LIMIT ${PAGE_ROWS}`
          const page = all(database, next, signal)
          if (page.length === 0) return
          yield page
        }
      } finally {
        database.close()
      }
    },
    close: () => void connection.database.close(),

    text: ({ sql }) => `iif(typeof(${sql}) = 'blob', lower(hex(${sql})), CAST(${sql} AS TEXT))`,
    // Any column may hold any type.
    literals: (text) => [
      ...(/^-?\d+(\.\d+)?$/.test(text) ? [text] : []),
      text.includes('\0') ? `CAST(X'${toHex(text)}' AS TEXT)` : `'${text.replaceAll("'", "''")}'`,
      ...(isHex(text) ? [`X'${text}'`] : []),
    ],
    digest: (columns) => `trawld_digest(${columns.map(({ sql }) => wrap(sql)).join(', ')})`,
    size: ({ sql }) => `octet_length(${sql})`,
  }
}
