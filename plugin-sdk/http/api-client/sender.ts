import type { ApiOptions, RequestOptions } from '../../api.ts'
import { PermanentError, RetryLater } from '../../errors.ts'
import { HttpClient, redirectTarget } from '../client.ts'
import type { HttpRequest, Reply } from '../exchange.ts'
import { lowerCaseNames } from '../options.ts'
import { placeOf } from '../origins.ts'
import { credentialsFor } from './credentials.ts'
import type { ApiHost } from './host.ts'
import type { Credentials, Proof } from './proof.ts'
import { errorFor, responseOf } from './response.ts'

const MAX_REDIRECTS = 10
const MAX_RENEWALS = 3
/** A rate limit is waited out here, so that a listing need not start again. Past these, the job's `retry` takes over. */
const MAX_WAITS = 4
const MAX_WAIT_MS = 30_000
const FIRST_WAIT_MS = 1000

/** A `.` or `..` segment in any spelling, or a character that `URL` would drop to make one. */
const CLIMBS_OUT = /(^|[/\\])(\.|%2e){1,2}([/\\?#]|$)|[\t\n\r]/i
const REFUSALS_ONLY: Partial<HttpRequest> = {
  wants: ({ status }) => status >= 400,
  maxSize: 0,
  truncate: true,
}

const expects = ({ expect }: RequestOptions, status: number) =>
  expect === 'any' || expect?.includes(status) === true

function bodyOf({
  json,
  form,
  body,
}: RequestOptions): Pick<HttpRequest, 'body'> & { type?: string } {
  if (json !== undefined) return { type: 'application/json', body: JSON.stringify(json) }
  if (!form) return { body }
  return { type: 'application/x-www-form-urlencoded', body: `${new URLSearchParams(form)}` }
}

/** Sends one API's requests: with its credentials, in their turn, and again where that is called for. */
export class Sender {
  readonly #base: URL
  readonly #client: HttpClient
  readonly #credentials: Credentials
  #pausedUntil = 0

  constructor(
    private readonly options: ApiOptions,
    private readonly host: ApiHost,
  ) {
    const { baseUrl, auth = {}, timeout = 60_000, maxSize = 100_000_000 } = options
    this.#base = new URL(baseUrl)
    this.#base.pathname = this.#base.pathname.replace(/\/?$/, '/')
    // An address in a reply, such as an attachment's, may have been written by anyone.
    const trusts = ({ hostname }: URL) => hostname === this.#base.hostname
    this.#client = new HttpClient({ network: host.network, timeout, maxSize, trusts })
    this.#credentials = credentialsFor(auth, this.#base, host)
    host.onClose(() => this.#client.close())
  }

  /** A whole address stands as it is. Any other path lies under `baseUrl`, and cannot climb out of it. */
  urlOf(path: string, query: RequestOptions['query'] = {}): URL {
    const isWhole = /^https?:\/\//i.test(path)
    if (!isWhole && CLIMBS_OUT.test(path.replace(/\?.*/s, ''))) {
      throw new PermanentError(`the path ${JSON.stringify(path)} must not have "." or ".." in it`)
    }
    const url = new URL(isWhole ? path : `./${path.replace(/^\/+/, '')}`, this.#base)
    for (const [name, values] of Object.entries(query)) {
      url.searchParams.delete(name)
      for (const value of [values ?? []].flat()) url.searchParams.append(name, String(value))
    }
    return url
  }

  /** Resolves to a reply whose status is 2xx, or one that was expected. */
  async send(url: URL, options: RequestOptions): Promise<Reply> {
    const { signal = this.host.signal(), expect, expired } = options
    let renewalsLeft = MAX_RENEWALS
    for (let waits = 0; ; ) {
      await this.#turn(signal)
      const proof = await this.#credentials.proof(signal)
      const reply = await this.#follow(url, options, proof, signal)
      const { status } = reply
      const isOwn = reply.url.origin === this.#base.origin
      const isListed = expect !== 'any' && expects(options, status)
      if (status === 401 && !isListed && isOwn && this.#credentials.renew && renewalsLeft > 0) {
        const isNew = await this.#credentials.renew(proof, signal)
        renewalsLeft = isNew ? 0 : renewalsLeft - 1
        continue
      }
      if ((status >= 200 && status < 300) || expects(options, status)) return reply
      const error = errorFor(reply, expired, this.options.isRateLimit?.(responseOf(reply)))
      // Another server's refusal says nothing of this API's credentials.
      if (status === 401 && !isOwn) throw new PermanentError(error.message)
      if (!(error instanceof RetryLater && error.pauseBin) || waits === MAX_WAITS) throw error
      const now = this.host.now()
      const wait = error.after ?? (error.at === undefined ? FIRST_WAIT_MS << waits : error.at - now)
      if (wait > MAX_WAIT_MS) throw error
      this.#pausedUntil = Math.max(this.#pausedUntil, now + wait)
      waits++
    }
  }

  async token(signal: AbortSignal, refused?: string): Promise<string | undefined> {
    const spent = { headers: { authorization: `Bearer ${refused}` } }
    if (refused) await this.#credentials.renew?.(spent, signal)
    const { headers } = await this.#credentials.proof(signal)
    return /^Bearer (.+)/.exec(headers?.authorization ?? '')?.[1]
  }

  async #turn(signal: AbortSignal): Promise<void> {
    while (this.#pausedUntil > this.host.now()) {
      await this.host.sleep(this.#pausedUntil - this.host.now(), signal)
    }
    const { bin = 'api' } = this.options
    if (bin !== false) await this.host.throttle(bin)
  }

  async #follow(start: URL, options: RequestOptions, proof: Proof, signal: AbortSignal) {
    let { type, body } = bodyOf(options)
    let { method = body === undefined ? 'GET' : 'POST' } = options
    let url = start
    for (let count = 0; count <= MAX_REDIRECTS; count++) {
      const isOwn = url.origin === this.#base.origin
      const headers = {
        accept: 'application/json, */*;q=0.5',
        'accept-encoding': options.ignoreReply ? 'identity' : 'gzip, br',
        ...(type && { 'content-type': type }),
        ...(isOwn && lowerCaseNames(this.options.headers)),
        ...(url.origin === start.origin && lowerCaseNames(options.headers)),
        ...(isOwn && proof.headers),
      }
      const request: HttpRequest = {
        method,
        headers,
        body,
        signal,
        ...(options.ignoreReply && REFUSALS_ONLY),
      }
      const signed = isOwn ? this.urlOf(url.href, proof.query) : url
      const sent = this.host.intercept?.(method, url) ?? this.#client.call(signed, request)
      const reply = await sent.catch((error) => {
        // Too large, or a private address: another try would not help.
        throw error.cause instanceof PermanentError ? error.cause : error
      })
      const target = expects(options, reply.status) ? undefined : redirectTarget(reply)
      // The address that was sent may hold an API key.
      if (!target) return { ...reply, url }
      const keepsBody = reply.status >= 307 && target.origin === url.origin
      if (!keepsBody && method !== 'HEAD') {
        method = 'GET'
        type = undefined
        body = undefined
      }
      url = target
    }
    throw new PermanentError(`${placeOf(start)} redirects in a loop`)
  }
}
