import type { FieldPacket, TypeCast } from 'mysql2'
import { type NetworkSettings, StopRun } from 'trawld/sdk'
import { exactNumber, parseExactJson } from 'trawld/sdk/content'
import { type Column, type Database, DIGEST_LENGTH, PAGE_ROWS, type Row } from './database.ts'
import { openPool } from './mysql-pool.ts'
import { isHex, isInteger, isoTimestamp, toHex } from './values.ts'

const BINARY_CHARSET = 63
/** The protocol's codes for the integer types, and from this one up, for blobs and strings. */
const INTEGER_TYPES = new Set([1, 2, 3, 8, 9])
const FIRST_STRING_TYPE = 249
/** SQLSTATEs that need someone to act: a refused login, no database, a bad statement or right. */
const NEEDS_SOMEONE = /^(28|3D|42)/

const conversions: Record<string, (text: string) => unknown> = {
  LONGLONG: exactNumber,
  NEWDECIMAL: exactNumber,
  DATETIME: isoTimestamp,
  TIMESTAMP: isoTimestamp,
  JSON: parseExactJson,
}

const typeCast: TypeCast = (field, usual) => {
  // MariaDB sends JSON as text, with a note of its format.
  const convert = conversions[field.extendedFormat === 'json' ? 'JSON' : field.type]
  if (!convert) return usual()
  const text = field.string('utf8')
  return text === null ? null : convert(text)
}

function columnOf({ name, columnType = 0, characterSet }: FieldPacket): Column {
  const sql = `\`${name.replaceAll('`', '``')}\``
  if (INTEGER_TYPES.has(columnType)) return { name, sql, kind: 'integer' }
  const isBinary = columnType >= FIRST_STRING_TYPE && characterSet === BINARY_CHARSET
  return { name, sql, kind: isBinary ? 'binary' : undefined }
}

function rethrow(error: unknown): never {
  const { sqlState = '', message } = Object(error)
  throw NEEDS_SOMEONE.test(sqlState) ? new StopRun(`MySQL: ${message}`) : error
}

export function connectMysql(
  uri: string,
  password: string | undefined,
  network: NetworkSettings,
): Database {
  const pool = openPool(uri, password, network)

  async function* stream(
    query: { sql: string; typeCast?: TypeCast },
    signal: AbortSignal,
    onFields: (fields: FieldPacket[]) => void = () => {},
  ): AsyncGenerator<Row[]> {
    signal.throwIfAborted()
    const connection = await pool.take()
    const rows = connection.query(query).on('fields', onFields).stream({ highWaterMark: PAGE_ROWS })
    // A lost connection is reported on the connection, and the rows would wait for ever.
    const fail = (error: Error) => rows.destroy(error)
    const abort = () => fail(signal.reason)
    connection.once('error', fail)
    signal.addEventListener('abort', abort)
    try {
      let page: Row[] = []
      for await (const row of rows) {
        if (page.push(row) < PAGE_ROWS) continue
        yield page
        page = []
      }
      yield page
    } finally {
      signal.removeEventListener('abort', abort)
      connection.off('error', fail)
      if (rows.readableEnded) connection.release()
      else connection.destroy()
    }
  }

  async function collect(pages: AsyncIterable<Row[]>): Promise<Row[]> {
    const rows: Row[] = []
    for await (const page of pages) rows.push(...page)
    return rows
  }

  return {
    async describe(sql, signal) {
      let fields: FieldPacket[] = []
      const onFields = (found: FieldPacket[]) => {
        fields = found
      }
      await collect(stream({ sql }, signal, onFields)).catch(rethrow)
      return fields.map(columnOf)
    },
    all: (sql, signal) => collect(stream({ sql, typeCast }, signal)),
    pages: (sql, signal) => stream({ sql }, signal),
    close: pool.close,

    text: ({ sql, kind }) => (kind === 'binary' ? `LOWER(HEX(${sql}))` : `CAST(${sql} AS CHAR)`),
    literals(text, { kind }) {
      // Compared with a string, a 64-bit integer would be rounded to a double.
      if (kind === 'integer') return isInteger(text) ? [text] : []
      if (kind === 'binary') return isHex(text) ? [`X'${text}'`] : []
      // Hex means the same under any sql_mode, which no escaping does.
      return [`_utf8mb4 X'${toHex(text)}'`]
    },
    digest(columns) {
      // Each apart, since a result longer than max_allowed_packet would be NULL.
      const hashes = columns.map(({ sql }) => `IFNULL(SHA2(${sql}, 256), '-')`)
      return `LEFT(SHA2(CONCAT(${hashes.join(', ')}), 256), ${DIGEST_LENGTH})`
    },
    size: ({ sql }) => `LENGTH(${sql})`,
  }
}
