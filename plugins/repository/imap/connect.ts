import { ImapFlow } from 'imapflow'
import { type Api, type PluginContext, StopRun } from 'trawld/sdk'
import { trustedAuthorities } from 'trawld/sdk/http'
import type { Options } from './options.ts'

const PLAIN_PORT = 143
const TLS_PORT = 993
/** Routers drop a silent connection long before the 29 minutes that RFC 2177 allows. */
const IDLE_MS = 240_000

/** What ImapFlow adds to an error. */
interface ImapError extends Error {
  responseText?: string
  serverResponseCode?: string
  authenticationFailed?: boolean
}

/** Opens a connection, and logs in. */
export type Connect = (signal: AbortSignal) => Promise<ImapFlow>

/** ImapFlow's own message is only "Command failed". */
export function reasonOf({ message, responseText }: ImapError): string {
  return responseText ?? message
}

/** With the other codes of RFC 5530, the server says that the fault is not in the credentials. */
function isRefusal({ authenticationFailed, serverResponseCode = '' }: ImapError): boolean {
  return !!authenticationFailed && !/^(UNAVAILABLE|LIMIT|INUSE|SERVERBUG)$/.test(serverResponseCode)
}

export function createConnect(options: Options, { http, network }: PluginContext): Connect {
  const { host, user, password, auth } = options
  const tls = options.tls ?? (options.port === PLAIN_PORT ? 'starttls' : 'implicit')
  const port = options.port ?? (tls === 'implicit' ? TLS_PORT : PLAIN_PORT)
  const provider = auth?.clientId && auth.tokenUrl && http({ baseUrl: auth.tokenUrl, auth })

  async function logIn(accessToken: string | undefined, signal: AbortSignal): Promise<ImapFlow> {
    signal.throwIfAborted()
    const client = new ImapFlow({
      host,
      port,
      secure: tls === 'implicit',
      doSTARTTLS: tls === 'implicit' ? undefined : tls === 'starttls',
      tls: { ca: trustedAuthorities(network) },
      auth: { user, pass: password, accessToken },
      logger: false,
      disableAutoIdle: true,
      maxIdleTime: IDLE_MS,
    })
    // The command at hand rejects with it too.
    client.on('error', () => {})
    const close = () => client.close()
    signal.addEventListener('abort', close)
    try {
      await client.connect()
      return client
    } catch (error) {
      close()
      throw error
    } finally {
      signal.removeEventListener('abort', close)
    }
  }

  async function logInWithOAuth(api: Api, signal: AbortSignal) {
    const token = await api.token({ signal })
    return logIn(token, signal).catch(async (error) => {
      if (!isRefusal(error)) throw error
      return logIn(await api.token({ refused: token, signal }), signal)
    })
  }

  return (signal) => {
    const login = provider ? logInWithOAuth(provider, signal) : logIn(auth?.token, signal)
    return login.catch((error) => {
      if (/^(StopRun|RetryLater)$/.test(error.name) || signal.aborted) throw error
      if (!isRefusal(error)) throw new Error(`cannot log in to ${host}:${port}: ${reasonOf(error)}`)
      const remedy = auth ? "check that the token's scope allows IMAP" : 'check the password'
      // Trying a refused password again could lock the account.
      throw new StopRun(`${host} refused the login of ${user} (${reasonOf(error)}); ${remedy}`)
    })
  }
}
