import { connect, isIP } from 'node:net'
import {
  createPool,
  type Pool,
  type PoolConnection,
  type PoolOptions,
  type SslOptions,
} from 'mysql2'
import type { NetworkSettings } from 'trawld/sdk'
import { trustedAuthorities } from 'trawld/sdk/http'

const NO_TLS = /^HANDSHAKE_(NO_SSL_SUPPORT|SSL_ERROR)$/

/**
 * mysql2 gives TLS no host name when the host is an address. Node then checks the certificate
 * against the socket's `_host`, which it sets only for names, or else against `localhost`.
 */
function connectToAddress({ config }: { config: { host: string; port: number } }) {
  const { host, port } = config
  const socket = connect({ host, port, noDelay: true, keepAlive: true })
  return Object.assign(socket, { _host: host })
}

/** The URL's `ssl` with the trusted authorities. For `false` or a profile's name, mysql2 decides. */
function readSsl(text: string, network: NetworkSettings): SslOptions | undefined {
  if (text === 'true') return { verifyIdentity: true, ca: trustedAuthorities(network) }
  if (!text.trimStart().startsWith('{')) return undefined
  return { ca: trustedAuthorities(network), ...JSON.parse(text) }
}

function take(pool: Pool): Promise<PoolConnection> {
  return new Promise((resolve, reject) =>
    pool.getConnection((error, opened) => (error ? reject(error) : resolve(opened))),
  )
}

/** Like MySQL's own client, it uses TLS where the server offers it, unless the URL has `ssl`. */
export function openPool(uri: string, password: string | undefined, network: NetworkSettings) {
  const { hostname, searchParams } = new URL(uri)
  const isTcp = !searchParams.has('socketPath')
  const isAddress = isIP(hostname) || hostname.startsWith('[')

  function create(ssl?: PoolOptions['ssl']): Pool {
    const pool = createPool({
      uri,
      password,
      ssl,
      stream: isTcp && isAddress ? connectToAddress : undefined,
      connectionLimit: 3,
      charset: 'utf8mb4',
      dateStrings: true,
      rowsAsArray: true,
    })
    // The pool drops a connection that fails here, and the query behind this one reports why.
    pool.on('connection', (connection) => connection.query("SET time_zone = '+00:00'", () => {}))
    return pool
  }

  const ssl = searchParams.get('ssl')
  const asWritten = create(readSsl(ssl ?? '', network))
  const preferred = isTcp && ssl === null ? create({ rejectUnauthorized: false }) : asWritten
  let current = preferred

  return {
    async take(): Promise<PoolConnection> {
      const tried = current
      try {
        return await take(tried)
      } catch (error) {
        if (tried === asWritten || !NO_TLS.test(Object(error).code)) throw error
        current = asWritten
        return take(current)
      }
    },
    async close(): Promise<void> {
      for (const pool of new Set([preferred, asWritten])) {
        await new Promise((resolve) => pool.end(resolve))
      }
    },
  }
}
