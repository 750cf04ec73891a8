import type { Dispatcher } from 'undici'
import { z } from 'zod'
import { lowerCaseNames, webAddress, webHeaders } from './content/web/options.ts'
import type { PluginContext } from './context.ts'
import { PermanentError, StopRun } from './errors.ts'
import { parseJson } from './json.ts'
import { createDispatcher, retryForStatus } from './network.ts'
import { byteSize, duration, secret, tuning } from './options.ts'

/** How long a node that failed is tried only after the others. */
const REST_MS = 30_000
const SURVEY_MS = 3000
const MAX_DETAIL_LENGTH = 500

/** The options of a `Cluster`, to spread into a plugin's `config`. */
export const clusterOptions = {
  urls: tuning(z.array(webAddress).min(1).describe('The server, or the nodes of one cluster.')),
  username: tuning(z.string().optional().describe('The user, for basic authentication.')),
  password: secret(z.string().optional().describe('The password, for basic authentication.')),
  headers: secret(
    webHeaders
      .optional()
      .describe('Extra request headers, such as `authorization` with an API key.'),
  ),
  timeout: tuning(
    duration().prefault('45s').describe('How long a node may be silent before the next is tried.'),
  ),
  maxRequestSize: tuning(
    byteSize().prefault('5MB').describe('Larger batches are split. A larger change goes alone.'),
  ),
}

/** The values of `clusterOptions`. */
export type ClusterOptions = z.output<z.ZodObject<typeof clusterOptions>>

/** A request that is safe to send twice. */
export interface ClusterRequest {
  method: 'GET' | 'POST' | 'PUT' | 'DELETE'
  /** What follows a node's URL, from its first `/`. */
  path: string
  body?: string
  /** The type of `body`; JSON by default. */
  type?: string
  signal: AbortSignal
}

/** An answer, other than a 429 or 5xx. */
export interface ClusterReply {
  node: string
  status: number
  text: string
  /** The parsed `text`, if it is JSON. */
  // biome-ignore lint/suspicious/noExplicitAny: as from JSON.parse
  json: any
}

/** The nodes of a search server. Requests go to each in turn, and to the next when one fails. */
export class Cluster {
  readonly #nodes: { url: string; restsUntil: number }[]
  readonly #headers: Record<string, string>
  #dispatcher?: Promise<Dispatcher>

  constructor(
    private readonly options: ClusterOptions,
    private readonly context: Pick<PluginContext, 'network' | 'log'>,
  ) {
    const { urls, username, password = '', headers } = options
    this.#nodes = urls.map((url) => ({ url: url.replace(/\/+$/, ''), restsUntil: 0 }))
    this.#headers = { accept: 'application/json', ...lowerCaseNames(headers) }
    if (username === undefined && password) throw new StopRun('`password` needs a `username`')
    if (username === undefined) return
    const login = Buffer.from(`${username}:${password}`).toString('base64')
    this.#headers.authorization = `Basic ${login}`
  }

  /**
   * Resolves to the first answer that is not a 429 or 5xx, and throws if no node gives one. A
   * `followUp` stays on the last node, so that pairs of requests are spread too.
   */
  async request(request: ClusterRequest, { followUp = false } = {}): Promise<ClusterReply> {
    if (!followUp) this.#nodes.push(...this.#nodes.splice(0, 1))
    const now = Date.now()
    const order = this.#nodes.toSorted(
      (a, b) => Number(a.restsUntil > now) - Number(b.restsUntil > now),
    )
    let failure: unknown
    for (const node of order) {
      try {
        return await this.#send(node.url, request)
      } catch (error) {
        request.signal.throwIfAborted()
        failure = error
        node.restsUntil = Date.now() + REST_MS
        if (node !== order.at(-1)) this.context.log.warn({ error }, 'trying the next node')
      }
    }
    throw failure
  }

  /** Sends a request to every node, so that `check()` finds one that is down or misspelt. */
  requestAll(request: ClusterRequest): Promise<ClusterReply[]> {
    return Promise.all(this.#nodes.map(({ url }) => this.#send(url, request)))
  }

  /** The prompt answers of the nodes that are up, for comparing them. One node gives none. */
  async survey(request: ClusterRequest): Promise<ClusterReply[]> {
    if (this.#nodes.length === 1) return []
    const signal = AbortSignal.any([request.signal, AbortSignal.timeout(SURVEY_MS)])
    const asked = this.#nodes.map(({ url }) => this.#send(url, { ...request, signal }))
    const results = await Promise.allSettled(asked)
    return results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []))
  }

  async close(): Promise<void> {
    await (await this.#dispatcher)?.destroy()
  }

  async #send(node: string, request: ClusterRequest): Promise<ClusterReply> {
    const { method, body, type = 'application/json', signal } = request
    const { timeout } = this.options
    this.#dispatcher ??= createDispatcher(this.context.network)
    const dispatcher = await this.#dispatcher
    const { origin, pathname, search } = new URL(node + request.path)
    const headers = body === undefined ? this.#headers : { ...this.#headers, 'content-type': type }
    const limits = { signal, headersTimeout: timeout, bodyTimeout: timeout }
    const unreachable = (cause: unknown) => {
      throw new Error(`cannot reach ${node}`, { cause })
    }

    const response = await dispatcher
      .request({ origin, path: pathname + search, method, headers, body, ...limits })
      .catch(unreachable)
    const text = await response.body.text().catch(unreachable)
    const reply = { node, status: response.statusCode, text, json: parseJson(text) }
    const retry = retryForStatus(reply.status, response.headers['retry-after']?.toString(), node)
    if (!retry) return reply
    retry.message = describe(reply)
    throw retry
  }
}

function describe({ node, status, json }: ClusterReply): string {
  const error = json?.error
  const detail = typeof error === 'string' ? error : (error?.reason ?? error?.msg)
  const advice = status === 401 ? 'check `username` and `password`' : ''
  const reason = String(detail ?? advice).slice(0, MAX_DETAIL_LENGTH)
  return `${node} answered ${status}${reason && `: ${reason}`}`
}

/**
 * The JSON of a successful reply. Any other fails the run, except that a status in `badContent`
 * has the host look for the change at fault.
 */
export function acceptedJson(reply: ClusterReply, badContent: number[] = []): ClusterReply['json'] {
  if (badContent.includes(reply.status)) throw new PermanentError(describe(reply))
  if (reply.status === 408) throw new Error(describe(reply))
  if (reply.status >= 300) throw new StopRun(describe(reply))
  if (!reply.json) throw new StopRun(`${reply.node} did not answer with JSON; check \`urls\``)
  return reply.json
}
