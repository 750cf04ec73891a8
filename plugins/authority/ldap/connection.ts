import { connect, isIP, type Socket } from 'node:net'
import { connect as connectTls } from 'node:tls'
import { Client, ResultCodeError } from 'ldapts'
import { type NetworkSettings, unlessAborted } from 'trawld/sdk'
import { trustedAuthorities } from 'trawld/sdk/http'
import { Directory } from './directory.ts'
import type { Options } from './options.ts'

/** By LDAP's result code. */
const ADVICE: Record<number, string> = {
  1: 'the server wants `username` and `password`',
  4: "the account's size limit cut a search short; raise it, as with size.prtotal=unlimited",
  8: 'the server wants TLS; use `ldaps:` or `startTls`',
  13: 'the server wants TLS; use `ldaps:` or `startTls`',
  32: 'there is no such `base`, or the account may not see it',
  34: '`username` or `base` is not a valid DN',
  49: '`username` or `password` was refused',
  50: 'the account may not search below `base`',
}

function adviceFor(error: unknown): string | undefined {
  if (error instanceof ResultCodeError) return ADVICE[error.code]
  const { code = '' } = error as NodeJS.ErrnoException
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID')
    return "give `url` the name in the server's certificate"
  const isUntrusted = /SELF_SIGNED|UNABLE_TO_(VERIFY|GET_ISSUER)/.test(code)
  return isUntrusted ? "give the certificate of the server's authority as `network.ca`" : undefined
}

function explain(error: unknown, url: string): Error {
  const words = (error as Error).message.replace(/\p{Cc}/gu, '').trim()
  const advice = adviceFor(error)
  return advice
    ? new Error(`${url}: ${advice} (${words})`)
    : new Error(`${url}: ${words}`, { cause: error })
}

/** Connects for one lookup. The daemon keeps the answer, so lookups are few. */
export async function withDirectory<T>(
  { url, username, password, base, startTls, timeout }: Options,
  network: NetworkSettings,
  signal: AbortSignal,
  use: (directory: Directory) => Promise<T>,
): Promise<T> {
  signal.throwIfAborted()
  const host = new URL(url).hostname.replace(/^\[|\]$/g, '')
  const tls = { host, servername: isIP(host) ? undefined : host, ca: trustedAuthorities(network) }
  const isLdaps = url.startsWith('ldaps:')

  let socket: Socket | undefined
  function open(port: number): Socket {
    // ldapts would connect again by itself, unencrypted and anonymous, and then see fewer groups.
    if (socket) throw new Error('the server closed the connection')
    socket = isLdaps ? connectTls({ ...tls, port }) : connect(port, host)
    return socket
  }
  const opener = isLdaps
    ? { createSecureConnection: open as typeof connectTls }
    : { createConnection: open as typeof connect }
  const client = new Client({ url, ...opener })

  async function work(): Promise<T> {
    if (!isLdaps && startTls) {
      await client.startTLS(tls).catch((error) => {
        throw error instanceof ResultCodeError
          ? new Error('the server does not offer StartTLS; use `ldaps:`, or see `startTls`')
          : error
      })
    }
    if (username) await client.bind(username, password)
    const directory = new Directory(client)
    await directory.describe(base)
    return use(directory)
  }

  const expiry = AbortSignal.timeout(timeout)
  try {
    return await unlessAborted(unlessAborted(work(), signal), expiry)
  } catch (error) {
    if (signal.aborted) throw error
    throw explain(expiry.aborted ? new Error(`no answer in ${timeout} ms`) : error, url)
  } finally {
    socket?.destroy()
  }
}
