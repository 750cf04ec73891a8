import { connect } from 'node:net'
import type { Options, PostgresType } from 'postgres'
import type { NetworkSettings } from '../context.ts'
import { type Transport, transportsFor } from './postgres-sslmode.ts'

type DriverOptions = Options<Record<string, PostgresType>>

/** A full pooler accepts a login, and then keeps its first query waiting. */
const TRIAL_SECONDS = 30
/** The SQLSTATEs with which pg_hba.conf and PgBouncer refuse a transport. */
const REFUSED = /^(28000|08P01)$/

/** Whether the other transport may work. A wrong password or an outage would meet it too. */
function isTransportRefused(error: unknown): boolean {
  const { name, code } = Object(error)
  if (name === 'PostgresError') return REFUSED.test(code)
  return /SSL|TLS|CERT|SIGNATURE$|CHANNEL_BINDING/.test(code)
}

/** Adds libpq's handling of `sslmode` to the options of the `postgres` driver. */
export async function withPostgresTls(
  url: string,
  options: DriverOptions,
  network: NetworkSettings,
): Promise<DriverOptions> {
  const { default: postgres } = await import('postgres')
  const isUnixSocket = postgres(url).options.path
  const [first = false, second] = isUnixSocket ? [] : transportsFor(url, network)
  if (second === undefined) return { ...options, ssl: first }

  async function logIn(ssl: Transport): Promise<Transport> {
    const sql = postgres(url, {
      ...options,
      ssl,
      max: 1,
      fetch_types: false,
      query_timeout: TRIAL_SECONDS,
    })
    await sql.unsafe('SELECT 1').finally(() => sql.end({ timeout: 1 }))
    return ssl
  }

  async function findTransport(fallback: Transport): Promise<Transport> {
    try {
      return await logIn(first)
    } catch (error) {
      if (!isTransportRefused(error)) throw error
      return logIn(fallback).catch((next) => {
        const { message } = error as Error
        if (next.message !== message) next.message = `${message}; then ${next.message}`
        throw next
      })
    }
  }

  // The driver never tries a second transport, so a trial login finds the one that works.
  let found: Promise<Transport> | undefined
  return {
    ...options,
    ssl: first,
    async socket(parsed, host, port) {
      found ??= findTransport(second).catch((error) => {
        found = undefined
        throw error
      })
      parsed.ssl = await found
      return connect({ host, port, noDelay: true })
    },
  }
}
