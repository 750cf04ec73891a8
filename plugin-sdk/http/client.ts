import type { Dispatcher } from 'undici'
import type { z } from 'zod'
import type { NetworkSettings } from '../context.ts'
import { PermanentError } from '../errors.ts'
import { assertPublic, lookupPublic } from './addresses.ts'
import { createAgent } from './agent.ts'
import { DownloadBudget } from './budget.ts'
import { decodedBody } from './codings.ts'
import { exchange, type HttpRequest, header, type Reply, TimeoutError } from './exchange.ts'
import { type downloadOptions, USER_AGENT } from './options.ts'
import { isSameSite, placeOf } from './origins.ts'
import { retryForStatus } from './statuses.ts'

/** The longest chain of redirects that is followed. */
const MAX_REDIRECTS = 10
const MAX_REPLY_BYTES = 500_000_000
/** The caller's signal is then what ends a request. */
const NO_TIMEOUT = 2 ** 31 - 1

/** How an `HttpClient` behaves. The defaults suit a service that the user has named. */
export interface HttpClientSettings extends Partial<z.output<z.ZodObject<typeof downloadOptions>>> {
  network: NetworkSettings
  /** Whether the user named this URL's server, which may then have a private address. */
  trusts?(url: URL): boolean
  /** Credentials. It is asked anew at each redirect, so that none leaves its origin. */
  headersFor?(url: URL, request: HttpRequest): Record<string, string> | undefined
  /** Sees every response, as a cookie jar must. */
  onReply?(reply: Reply): void
}

const causes: Record<string, string> = {
  ECONNREFUSED: 'the connection was refused',
  ECONNRESET: 'the connection was dropped',
  UND_ERR_SOCKET: 'the connection was dropped',
  UND_ERR_RES_CONTENT_LENGTH_MISMATCH: 'the connection was dropped',
  UND_ERR_CONNECT_TIMEOUT: 'the host did not accept a connection in time',
  ENOTFOUND: 'no host has that name',
  EAI_AGAIN: 'the name server did not answer',
  EHOSTUNREACH: 'there is no route to the host',
  ENETUNREACH: 'there is no route to the host',
  ERR_SSL_WRONG_VERSION_NUMBER: 'the server does not speak HTTPS on that port',
}

function plainCause({ code = '', message }: NodeJS.ErrnoException): string {
  const isUntrusted = /SELF_SIGNED|UNABLE_TO_(?:VERIFY|GET_ISSUER)/.test(code)
  return isUntrusted ? `${message}; name its authority in network.ca` : (causes[code] ?? message)
}

/** Where a response redirects to, if it does. */
export function redirectTarget(reply: Reply): URL | undefined {
  const location = header(reply, 'location')
  if (!location || ![301, 302, 303, 307, 308].includes(reply.status)) return undefined
  // Headers arrive as Latin-1, and browsers keep the bytes of an unescaped address.
  const escaped = location.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16)}`)
  const target = URL.canParse(escaped, reply.url.href) ? new URL(escaped, reply.url) : undefined
  return target && /^https?:$/.test(target.protocol) ? target : undefined
}

/** Whether a redirect says that the address has moved for good. */
export function isPermanentRedirect({ status }: Reply): boolean {
  return status === 301 || status === 308
}

/** The HTTP client of every plugin. Servers may be slow, hostile or broken, so all is within limits. */
export class HttpClient {
  private trusting?: Promise<Dispatcher>
  private guarded?: Promise<Dispatcher>
  private readonly budget = new DownloadBudget()

  constructor(readonly settings: HttpClientSettings) {}

  /** Calls a service, and resolves to its answer whatever the status. A path may be a secret, so no error has it. */
  call(url: URL, request: HttpRequest): Promise<Reply> {
    const headers = { accept: '*/*', 'accept-encoding': 'identity', ...request.headers }
    return this.download(url, { wants: () => true, ...request, headers }).catch((cause) => {
      request.signal.throwIfAborted()
      if (cause instanceof TimeoutError) {
        throw new Error(`${url.origin} did not answer within ${cause.timeout / 1000}s`)
      }
      throw new Error(`cannot reach ${url.origin}`, { cause })
    })
  }

  /** Asks for a page, and follows no redirect. A 429 or 5xx throws, for a retry. */
  async request(url: URL, request: HttpRequest): Promise<Reply> {
    const reply = await this.download(url, request).catch((error) => {
      if (error instanceof PermanentError || request.signal.aborted) throw error
      throw new Error(`cannot fetch ${placeOf(url)}: ${plainCause(error)}`)
    })
    this.settings.onReply?.(reply)
    const message = `${placeOf(url)} answered ${reply.status}`
    const retry = retryForStatus(reply.status, header(reply, 'retry-after'), message)
    if (retry) throw retry
    return reply
  }

  /** Like `request`, but follows redirects, as long as `mayFollow` agrees. */
  async follow(
    url: URL,
    request: HttpRequest,
    mayFollow: (target: URL) => boolean | Promise<boolean> = () => true,
  ): Promise<Reply> {
    let current = request
    let reply = await this.request(url, current)
    for (let count = 0; ; count++) {
      const target = redirectTarget(reply)
      if (!target || !(await mayFollow(target))) return reply
      if (count === MAX_REDIRECTS) throw new RedirectLimitError(url)
      // 307 and 308 keep the method, but a body may hold a password and must stay on its site.
      const keepsMethod =
        request.method === 'HEAD' || (reply.status >= 307 && isSameSite(url, target))
      if (!keepsMethod) current = { ...request, method: 'GET', body: undefined }
      reply = await this.request(target, current)
    }
  }

  /** Drops every connection. */
  async close(): Promise<void> {
    await (await this.trusting)?.destroy()
    await (await this.guarded)?.destroy()
  }

  private async download(url: URL, request: HttpRequest): Promise<Reply> {
    const { userAgent = USER_AGENT, timeout = NO_TIMEOUT, headersFor } = this.settings
    const maxSize = request.maxSize ?? this.settings.maxSize ?? MAX_REPLY_BYTES
    const headers = {
      'user-agent': userAgent,
      accept: 'text/html, */*;q=0.8',
      // Compressed data cannot be read once it is cut short.
      'accept-encoding': request.truncate ? 'identity' : 'gzip, br',
      ...request.headers,
      ...headersFor?.(url, request),
    }
    const dispatcher = await this.dispatcherFor(url)
    const terms = { headers, maxSize, timeout: Math.min(timeout, NO_TIMEOUT), budget: this.budget }
    const reply = await exchange(dispatcher, url, request, terms)
    reply.body = await decodedBody(reply, maxSize)
    return reply
  }

  private async dispatcherFor(url: URL): Promise<Dispatcher> {
    const { network, allowPrivateAddresses, trusts } = this.settings
    // One timer covers the whole response.
    const options = { headersTimeout: 0, bodyTimeout: 0, maxHeaderSize: 65_536 }
    if (allowPrivateAddresses || !trusts || trusts(url)) {
      this.trusting ??= createAgent(network, options)
      return this.trusting
    }
    await assertPublic(url)
    this.guarded ??= createAgent(network, { ...options, connect: { lookup: lookupPublic } })
    return this.guarded
  }
}

/** Thrown for redirects that loop or never end. */
export class RedirectLimitError extends PermanentError {
  constructor(url: URL) {
    super(`${placeOf(url)} redirects in a loop, or over ${MAX_REDIRECTS} times`)
  }
}
