import type { PostgresType, Sql } from 'postgres'
import type { NetworkSettings } from '../context.ts'
import { StopRun } from '../errors.ts'
import { withPostgresTls } from './postgres-tls.ts'

/** SQLSTATEs that need someone to act: a refused login, no such database, a bad statement or right. */
const NEEDS_SOMEONE = /^(28|3D|3F|42)/

/** Opens a pool, which connects at its first query. Without a `password`, the URL's is used. */
export async function openPostgres(
  url: string,
  password?: string,
  network: NetworkSettings = {},
  types: Record<string, PostgresType> = {},
): Promise<Sql> {
  const { default: postgres } = await import('postgres')
  const options = {
    password,
    types,
    max: 3,
    // A pooler in transaction mode may run each statement in another session.
    prepare: false,
    onnotice: () => {},
    // So that times are spelt the same whatever the server's settings.
    connection: { application_name: 'trawld', TimeZone: 'UTC', DateStyle: 'ISO' },
  }
  return postgres(url, await withPostgresTls(url, options, network))
}

/** Quotes a name as standard SQL does. */
export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`
}

/** The SQLSTATE of an error that the server sent, or `''` for any other error. */
export function sqlStateOf(error: unknown): string {
  const { name, code } = Object(error)
  return name === 'PostgresError' ? code : ''
}

/** Turns an error that no retry would mend into a `StopRun`, and returns any other as it is. */
export function judgePostgresError(error: unknown): unknown {
  if (!NEEDS_SOMEONE.test(sqlStateOf(error))) return error
  return new StopRun(`PostgreSQL: ${(error as Error).message}`)
}
