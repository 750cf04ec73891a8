import type { Sql } from 'postgres'
import { tooNew } from '../kv/kv-store.ts'

/** Each runs once, in order. Add to the end, and never edit one that has been released. */
export const migrations = [
  `
  -- The room left in each page lets a record be updated with no change to the index.
  CREATE TABLE trawld.entries (
    key text COLLATE "C" PRIMARY KEY,
    value text NOT NULL,
    long_key text COLLATE "C"
  ) WITH (fillfactor = 70, autovacuum_vacuum_scale_factor = 0.05);

  -- A daemon is alive for exactly as long as its row is here.
  CREATE TABLE trawld.daemons (
    id text PRIMARY KEY,
    session_name text NOT NULL,
    joined bigint GENERATED ALWAYS AS IDENTITY,
    expires timestamptz NOT NULL,
    profile json
  );

  CREATE TABLE trawld.claims (
    name text PRIMARY KEY,
    daemon text NOT NULL REFERENCES trawld.daemons ON DELETE CASCADE,
    data json NOT NULL
  );
  `,
]

async function versionOf(sql: Pick<Sql, 'unsafe'>): Promise<number> {
  const [table] = await sql.unsafe(
    `SELECT FROM pg_tables WHERE schemaname = 'trawld' AND tablename = 'migrations'`,
  )
  if (!table) return 0
  const [last] = await sql.unsafe('SELECT max(version) AS version FROM trawld.migrations')
  if (last?.version > migrations.length) throw tooNew(last?.version, migrations.length)
  return last?.version ?? 0
}

/** Brings the `trawld` schema up to date. Daemons that start together take turns. */
export async function migrate(sql: Sql): Promise<void> {
  const [{ server_encoding: encoding } = {}] = await sql`SHOW server_encoding`
  if (encoding !== 'UTF8') throw new Error(`the database's encoding is ${encoding}, not UTF8`)
  if ((await versionOf(sql)) === migrations.length) return

  await sql.begin(async (sql) => {
    await sql`SELECT pg_advisory_xact_lock(hashtext('trawld.migrations'))`
    // Even IF NOT EXISTS needs the right to create schemas, which a role that was given one lacks.
    const [schema] = await sql`SELECT FROM pg_namespace WHERE nspname = 'trawld'`
    if (!schema) {
      await sql`CREATE SCHEMA trawld`.catch((cause) => {
        throw new Error('its role needs CREATE on the database, or to own a schema "trawld"', {
          cause,
        })
      })
    }
    await sql`CREATE TABLE IF NOT EXISTS trawld.migrations (version integer PRIMARY KEY)`
    for (let done = await versionOf(sql); done < migrations.length; done++) {
      await sql.unsafe(migrations[done] as string).simple()
      await sql`INSERT INTO trawld.migrations VALUES (${done + 1})`
    }
  })
}
