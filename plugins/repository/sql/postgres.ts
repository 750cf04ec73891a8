import type { NetworkSettings } from 'trawld/sdk'
import { exactNumber, parseExactJson } from 'trawld/sdk/content'
import { judgePostgresError, openPostgres, quoteName } from 'trawld/sdk/sql'
import { type Database, DIGEST_LENGTH, PAGE_ROWS } from './database.ts'
import { isoTimestamp } from './values.ts'

const BYTEA = 17

/** By the type's oid: bigint, numeric, date, timestamp and timestamptz. */
const parsers = {
  20: exactNumber,
  1700: exactNumber,
  1082: null,
  1114: isoTimestamp,
  1184: isoTimestamp,
}

/** For json and jsonb. Unlike a query's parsers, a pool's types apply inside arrays too. */
const json = { to: 114, from: [114, 3802], serialize: JSON.stringify, parse: parseExactJson }

function rethrow(error: unknown): never {
  throw judgePostgresError(error)
}

export async function connectPostgres(
  url: string,
  password: string | undefined,
  network: NetworkSettings,
): Promise<Database> {
  const pool = await openPostgres(url, password, network, { json })
  // Unlike the simple protocol, the extended one refuses a second statement.
  const extended = { prepare: false, simple: false }
  const send = (query: string, signal: AbortSignal) =>
    pool.unsafe(query, [], extended).parsers(parsers).signal(signal).values()

  return {
    async describe(query, signal) {
      const { columns } = await send(query, signal).catch(rethrow)
      return columns.map(({ name, type }) => ({
        name,
        sql: quoteName(name),
        kind: type === BYTEA ? 'binary' : undefined,
      }))
    },
    // A failure here may be one row's, so it must not stop the run.
    all: (query, signal) => send(query, signal),
    async *pages(query, signal) {
      try {
        yield* send(query, signal).cursor(PAGE_ROWS)
      } catch (error) {
        rethrow(error)
      }
    },
    close: () => pool.end({ timeout: 1 }),

    text: ({ sql }) => `${sql}::text`,
    // With E, the escapes mean the same under any server setting.
    literals: (text) => (text.includes('\0') ? [] : [`E'${text.replace(/['\\]/g, '$&$&')}'`]),
    digest(columns) {
      const row = `ROW(${columns.map(({ sql }) => sql).join(', ')})::text`
      return `left(encode(sha256(convert_to(${row}, 'UTF8')), 'hex'), ${DIGEST_LENGTH})`
    },
    size: ({ sql, kind }) => `octet_length(${sql}${kind === 'binary' ? '' : '::text'})::bigint`,
  }
}
