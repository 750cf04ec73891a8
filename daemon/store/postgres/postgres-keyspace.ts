import type { Sql, TransactionSql } from 'postgres'
import { leadOf } from '../../cluster/postgres/claims.ts'
import type { Lease } from '../../cluster/postgres/lease.ts'
import { type KeyReader, type Keyspace, LAST, type Writes } from '../kv/keyspace.ts'
import { escaped, headOf, indexed, SEPARATOR, unescaped } from './packing.ts'

/** Keeps each transaction of a `clear` short. */
const MAX_CLEARED = 20_000
const DEPOSED = 'this daemon no longer leads the job'

const unpacked = (sql: Sql | TransactionSql, texts: string[]) =>
  sql`string_to_array(${texts.join(SEPARATOR)}, ${SEPARATOR}, '')`

function readerOf(lease: Lease, sql: Sql | TransactionSql): KeyReader {
  return {
    async getMany(keys) {
      if (keys.length === 0) return []
      const wanted = keys.map((key) => indexed(escaped(key)))
      const [row] = await lease.ask(
        () => sql`
          SELECT array_to_string(ARRAY(
            SELECT (SELECT value FROM trawld.entries WHERE key = wanted)
            FROM unnest(${unpacked(sql, wanted)}) WITH ORDINALITY AS keys (wanted, position)
            ORDER BY position
          ), ${SEPARATOR}, '') AS packed`,
      )
      const values: string[] = row?.packed.split(SEPARATOR)
      return values.map((value) => (value === '' ? undefined : unescaped(value)))
    },

    async entries({ prefix = '', after, limit, reverse }) {
      const head = headOf(escaped(prefix))
      const start = after === undefined ? undefined : indexed(escaped(after))
      const from = reverse || start === undefined ? sql`key >= ${head}` : sql`key > ${start}`
      const rows = await lease.ask(() =>
        sql`
          SELECT coalesce(long_key, key), value FROM trawld.entries
          WHERE ${from} AND key < ${(reverse && start) || head + LAST}
            AND starts_with(coalesce(long_key, key), ${escaped(prefix)})
          ORDER BY key ${reverse ? sql`DESC` : sql`ASC`}
          LIMIT ${Number.isFinite(limit) ? limit : null}`.values(),
      )
      return rows.map(([key, value]) => [unescaped(key), unescaped(value)])
    },
  }
}

/**
 * The row without which a change does nothing. It stays locked until the change is committed, so
 * whoever removes it afterwards sees all that its holder ever wrote.
 */
function fenceOf({ data: sql, id }: Lease, job?: string) {
  return job === undefined
    ? sql`SELECT FROM trawld.daemons WHERE id = ${id} FOR KEY SHARE`
    : sql`SELECT FROM trawld.claims WHERE name = ${leadOf(job)} AND daemon = ${id} FOR KEY SHARE`
}

/** One statement, so that a daemon that freezes never does so with a transaction open. */
async function apply(lease: Lease, writes: Writes, job?: string): Promise<void> {
  const removed: string[] = []
  const put = { keys: [] as string[], values: [] as string[], longKeys: [] as string[] }
  for (const [given, value] of new Map(writes)) {
    const whole = escaped(given)
    const key = indexed(whole)
    if (value === undefined) {
      removed.push(key)
    } else {
      put.keys.push(key)
      put.values.push(escaped(value))
      put.longKeys.push(key === whole ? '' : whole)
    }
  }
  const sql = lease.data
  const { count } = await lease.ask(
    () => sql`
      WITH fence AS (${fenceOf(lease, job)}),
      removed AS (
        DELETE FROM trawld.entries
        WHERE key = ANY (${unpacked(sql, removed)}) AND EXISTS (SELECT FROM fence)
      ),
      put AS (
        INSERT INTO trawld.entries (key, value, long_key)
        SELECT * FROM unnest(
          ${unpacked(sql, put.keys)}, ${unpacked(sql, put.values)}, ${unpacked(sql, put.longKeys)}
        )
        WHERE EXISTS (SELECT FROM fence)
        ON CONFLICT (key) DO UPDATE SET value = excluded.value
      )
      SELECT FROM fence`,
  )
  if (count === 0) throw new Error(DEPOSED)
}

async function clear(lease: Lease, prefix: string, job: string): Promise<void> {
  const sql = lease.data
  for (let from: string | null = prefix; from !== null; ) {
    const start: string = from
    const [row] = await lease.ask(
      () => sql<{ last: string | null }[]>`
        WITH fence AS (${fenceOf(lease, job)}),
        removed AS (
          DELETE FROM trawld.entries
          WHERE EXISTS (SELECT FROM fence) AND key = ANY (ARRAY(
            SELECT key FROM trawld.entries WHERE key >= ${start} AND key < ${prefix + LAST}
            ORDER BY key LIMIT ${MAX_CLEARED}
          ))
          RETURNING key
        )
        SELECT (SELECT max(key) FROM removed) AS last FROM fence`,
    )
    if (!row) throw new Error(DEPOSED)
    from = row.last
  }
}

/** The entries in PostgreSQL, reached through whichever seat the daemon has at the time. */
export function postgresKeyspace(currentLease: () => Lease, close: () => Promise<void>): Keyspace {
  const reader = () => readerOf(currentLease(), currentLease().data)
  return {
    getMany: (keys) => reader().getMany(keys),
    entries: (range) => reader().entries(range),
    apply: (writes, job) => apply(currentLease(), writes, job),
    clear: (prefix, job) => clear(currentLease(), prefix, job),
    async snapshot<T>(read: (reader: KeyReader) => Promise<T>) {
      const lease = currentLease()
      lease.check()
      const mode = 'isolation level repeatable read, read only'
      const [result] = await lease.data.begin(mode, async (sql) => [
        await read(readerOf(lease, sql)),
      ])
      return result as T
    },
    close,
  }
}
