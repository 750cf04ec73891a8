import { existsSync, readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import type { ConnectionOptions } from 'node:tls'
import type { NetworkSettings } from '../context.ts'
import { StopRun } from '../errors.ts'
import { trustedAuthorities } from '../http/authorities.ts'

/** A value of the driver's `ssl` option. With `prefer`, a server that has no TLS is accepted. */
export type Transport = false | 'prefer' | ConnectionOptions

const MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full']
/** What the driver takes beside libpq's modes. */
const ALIASES: Record<string, string> = { true: 'verify-full', false: 'disable' }

/** Reads a file that libpq would: the one that is named, or else the usual one if it exists. */
function readPem(named: string | undefined, usualName: string): Buffer | undefined {
  if (named) return readFileSync(named)
  const usual = join(homedir(), '.postgresql', usualName)
  return existsSync(usual) ? readFileSync(usual) : undefined
}

function modeOf(query: URLSearchParams, rootFile: string | undefined): string {
  if (rootFile === 'system') return 'verify-full'
  const { PGSSLMODE, PGSSL } = process.env
  // Stricter than libpq, which would pass over these files to connect in plain text.
  const usual = query.has('sslrootcert') || query.has('sslcert') ? 'require' : 'prefer'
  const given = query.get('sslmode') || query.get('ssl') || PGSSLMODE || PGSSL || usual
  const mode = ALIASES[given] ?? given
  if (!MODES.includes(mode)) throw new StopRun(`sslmode must be one of ${MODES.join(', ')}`)
  return mode
}

/** The transports that libpq would try for a URL, in order. */
export function transportsFor(url: string, network: NetworkSettings): Transport[] {
  // With several hosts, it is not a URL that `URL` can parse.
  const query = new URLSearchParams(/\?.*/.exec(url)?.[0])
  const { PGSSLROOTCERT, PGSSLCERT, PGSSLKEY } = process.env
  const rootFile = query.get('sslrootcert') || PGSSLROOTCERT
  const mode = modeOf(query, rootFile)
  if (mode === 'disable') return [false]

  const root = rootFile === 'system' ? undefined : readPem(rootFile, 'root.crt')
  const cert = readPem(query.get('sslcert') || PGSSLCERT, 'postgresql.crt')
  const key = cert && readPem(query.get('sslkey') || PGSSLKEY, 'postgresql.key')
  // Anyone can have a certificate from a public authority, so there the name must be checked too.
  if (mode === 'verify-full' || (mode === 'verify-ca' && !root)) {
    return [{ cert, key, ca: root ?? trustedAuthorities(network) }]
  }

  const checkServerIdentity = () => undefined
  const tls = { cert, key, ca: root, rejectUnauthorized: Boolean(root), checkServerIdentity }
  if (mode === 'allow') return [false, tls]
  if (mode === 'prefer') return [root || cert ? tls : 'prefer', false]
  return [tls]
}
