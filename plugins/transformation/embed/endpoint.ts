import { PermanentError, parseJson, retryForStatus, StopRun } from 'trawld/sdk'
import { lowerCaseNames } from 'trawld/sdk/content'
import type { Dispatcher } from 'undici'
import { apiNameOf, apis } from './apis.ts'
import type { Options } from './options.ts'

/** Statuses that may blame an input, such as one that is too long for the model. */
const BAD_INPUT = new Set([400, 413, 422])
const PASSING = new Set([408, 409])
/** llama.cpp, for one, blames such an input with a 500. */
const TOO_LONG = /too large to process|context length/i
const MAX_REASON_LENGTH = 300

/** A text that any model takes. */
export const PROBE = 'trawld check'

/** Makes one request, and resolves to a vector for each text, in order. */
export async function requestVectors(
  dispatcher: Dispatcher,
  options: Options,
  texts: string[],
  signal: AbortSignal,
): Promise<number[][]> {
  const { model, dimensions, apiKey, headers } = options
  const url = new URL(options.url)
  const api = apis[apiNameOf(options)]

  // Not the context's `fetch`, which drops the body of a 429 or 5xx, and with it the cause.
  const response = await dispatcher
    .request({
      origin: url.origin,
      path: api.path(url.pathname) + url.search,
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        'user-agent': 'trawld',
        ...(apiKey && { authorization: `Bearer ${apiKey}` }),
        ...lowerCaseNames(headers),
      },
      body: JSON.stringify({ model, input: texts, ...api.parameters(dimensions) }),
      signal,
    })
    .catch((cause) => {
      signal.throwIfAborted()
      throw new Error(`cannot reach ${url.origin}`, { cause })
    })
  const body = await response.body.text()
  const { statusCode: status } = response
  if (status >= 300) {
    const message = `${url.host} answered ${status}: ${reasonIn(body, options)}`
    throw failureOf(status, body, message, response.headers['retry-after']?.toString())
  }

  const vectors = api.vectorsIn(parseJson(body))
  if (vectors?.length !== texts.length) {
    throw new Error(`${url.host} did not answer with one embedding for each text`)
  }
  const length = dimensions ?? vectors[0]?.length
  const odd = vectors.find((vector) => vector.length !== length)
  if (odd) throw new StopRun(`${url.host} gave ${odd.length} dimensions, not ${length}`)
  return vectors
}

function failureOf(status: number, body: string, message: string, retryAfter?: string): Error {
  // OpenAI gives a spent quota the status of a rate limit, though no wait mends it.
  if (parseJson(body)?.error?.code === 'insufficient_quota') return new StopRun(message)
  if (BAD_INPUT.has(status) || (status === 500 && TOO_LONG.test(body))) {
    return new PermanentError(message)
  }
  const retry = retryForStatus(status, retryAfter, '')
  if (retry) return Object.assign(retry, { message })
  return PASSING.has(status) ? new Error(message) : new StopRun(message)
}

/** The server's own words, without any credential that it quotes. */
function reasonIn(body: string, { apiKey, headers = {} }: Options): string {
  const json = parseJson(body)
  // Gemini puts its error in a list, Ollama's is a string, and Voyage calls it `detail`.
  const { error, detail } = (Array.isArray(json) ? json[0] : json) ?? {}
  const message = error?.message ?? error ?? detail
  let reason = typeof message === 'string' ? message : body
  for (const credential of [apiKey, ...Object.values(headers)]) {
    if (credential) reason = reason.replaceAll(credential, '***')
  }
  return reason.replace(/\s+/g, ' ').slice(0, MAX_REASON_LENGTH)
}
