import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import type { NetworkSettings } from '../context.ts'

/** Where Debian, Red Hat, SUSE and Alpine keep the system's authorities. */
const SYSTEM_FILES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
]
/** In a folder, OpenSSL trusts only the files that are named by a hash. */
const HASHED_NAME = /^[\da-f]{8}\.\d+$/
const CERTIFICATE = /-----BEGIN [A-Z\d ]*CERTIFICATE-----[^-]+-----END [A-Z\d ]+-----/g

/** Like Node and OpenSSL, it passes over a file that cannot be read. */
function readIfPossible(file: string | undefined): string {
  try {
    return file ? readFileSync(file, 'utf8') : ''
  } catch {
    return ''
  }
}

function hashedFilesIn(folder: string): string[] {
  try {
    const names = readdirSync(folder).filter((name) => HASHED_NAME.test(name))
    return names.map((name) => join(folder, name))
  } catch {
    return []
  }
}

/**
 * The value for a TLS client's `ca` option, which replaces the usual authorities. So it has Node's
 * and the system's beside `network.ca`, or is `undefined` if there is nothing to add to the usual.
 */
export function trustedAuthorities({ ca }: NetworkSettings): string[] | undefined {
  if (!ca) return undefined
  const { NODE_EXTRA_CA_CERTS, SSL_CERT_FILE, SSL_CERT_DIR } = process.env
  const files = [
    NODE_EXTRA_CA_CERTS,
    SSL_CERT_FILE ?? SYSTEM_FILES.find(existsSync),
    ...(SSL_CERT_DIR?.split(delimiter).flatMap(hashedFilesIn) ?? []),
  ]
  // Loaded only now, since most processes never need it.
  const tls: typeof import('node:tls') & { getCACertificates?(type: string): string[] } =
    process.getBuiltinModule('node:tls')
  // From version 22.15, Node can read the stores of macOS and Windows.
  const fromNode = [...tls.rootCertificates, ...(tls.getCACertificates?.('system') ?? [])]
  const text = [...fromNode, ...files.map(readIfPossible), ca].join('\n')
  return [...new Set(text.match(CERTIFICATE))]
}
