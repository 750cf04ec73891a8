import { createHmac, randomUUID } from 'node:crypto'
import { unescape as percentDecode } from 'node:querystring'
import { z } from 'zod'
import type { Api } from '../api.ts'
import type { PluginContext } from '../context.ts'
import { RetryLater } from '../errors.ts'
import { secret } from '../options.ts'
import { serviceAuth, serviceSettings, webHeaders } from './options.ts'
import { callError } from './statuses.ts'

const KEY_PREFIX = 'whsec_'

const signingSecret = z
  .string()
  .min(1)
  .refine(
    (text) => !text.startsWith(KEY_PREFIX) || /^whsec_[A-Za-z0-9+/]{2,}={0,2}$/.test(text),
    'expected base64 after whsec_',
  )

/** The options of a `Webhook`, to spread into a plugin's `config`. */
export const webhookOptions = {
  url: secret(
    z
      .url({ protocol: /^https?$/ })
      .describe('Where to post. A user and password in it are sent as basic authentication.'),
  ),
  secret: secret(
    signingSecret.optional().describe('Signs each request, as Standard Webhooks describes.'),
  ),
  auth: serviceAuth().describe('A token, an API key or an OAuth client.'),
  headers: secret(webHeaders.optional().describe('Extra request headers, by name.')),
}

interface PostOptions {
  signal: AbortSignal
  /** Lets the receiver recognise a repeat. */
  id?: string
  /** Servers echo secret paths, so an error has only what this takes from the reply. */
  detailOf?(reply: string): string | undefined
  /** What to throw for an answer that is no 429 or 5xx. By default `callError` decides. */
  Refusal?: new (
    message: string,
  ) => Error
}

/** Posts JSON, signed as https://www.standardwebhooks.com describes if there is a `secret`. */
export class Webhook {
  readonly #url: URL
  readonly #api: Api

  constructor(
    private readonly options: z.output<z.ZodObject<typeof webhookOptions>>,
    { http }: Pick<PluginContext, 'http'>,
  ) {
    this.#url = new URL(options.url)
    const username = percentDecode(this.#url.username)
    const password = percentDecode(this.#url.password)
    const { headers, auth = username || password ? { username, password } : undefined } = options
    // The call's own time limit applies.
    const timeout = Number.POSITIVE_INFINITY
    this.#api = http({ baseUrl: this.#url.origin, auth, headers, timeout, ...serviceSettings })
  }

  /** Anything but a 2xx throws. */
  async post(json: string, options: PostOptions): Promise<void> {
    const { signal, id = randomUUID(), detailOf, Refusal } = options
    const body = Buffer.from(json)
    const { secret } = this.options
    const signed = secret && signature(secret, `msg_${id}`, body)
    const reply = await this.#api.request(this.#url.href, {
      headers: { 'content-type': 'application/json', ...signed },
      body,
      signal,
      // The client's own errors would quote the path, which is a secret.
      expect: 'any',
      ignoreReply: true,
    })
    if (reply.status < 300) return
    const advice = reply.status < 400 ? ', a redirect; set url to the final address' : ''
    const detail = detailOf?.(reply.text())
    const message = `${this.#url.host} answered ${reply.status}${advice}`
    const error = callError(reply, detail ? `${message}: ${detail}` : message)
    throw Refusal && !(error instanceof RetryLater) ? new Refusal(error.message) : error
  }
}

function signature(secret: string, id: string, body: Buffer): Record<string, string> {
  const key = secret.startsWith(KEY_PREFIX)
    ? Buffer.from(secret.slice(KEY_PREFIX.length), 'base64')
    : secret
  const timestamp = String(Math.floor(Date.now() / 1000))
  const digest = createHmac('sha256', key).update(`${id}.${timestamp}.`).update(body)
  return {
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    'webhook-signature': `v1,${digest.digest('base64')}`,
  }
}
