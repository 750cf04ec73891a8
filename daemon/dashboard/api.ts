import type { Operations } from '../api/operations.ts'
import type { Problem } from '../config/problems.ts'
import type { ErrorType } from '../errors.ts'

export type Reply<Name extends keyof Operations> = Awaited<ReturnType<Operations[Name]['run']>>

const TOKEN_KEY = 'trawld-token'

/** `status` is 0 when the daemon could not be reached. */
export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
    readonly problems: Problem[] = [],
    readonly type?: ErrorType,
  ) {
    super(message)
  }
}

/**
 * - `token`: the user has signed in or out.
 * - `change`: the daemon's data may have changed, so views should fetch it again.
 * - `connection`: the daemon has stopped answering, or is back.
 */
type Signal = 'token' | 'change' | 'connection'
export const signals = new EventTarget()
export const signal = (name: Signal) => signals.dispatchEvent(new Event(name))

let online = true
export const isOnline = () => online

export function setOnline(isAnswering: boolean): void {
  if (online === isAnswering) return
  online = isAnswering
  signal('connection')
  if (online) signal('change')
}

function unreachable(): ApiError {
  setOnline(false)
  return new ApiError('The daemon cannot be reached.', 0)
}

export const getToken = () => localStorage.getItem(TOKEN_KEY)

export function setToken(token?: string): void {
  if (token) localStorage.setItem(TOKEN_KEY, token)
  else localStorage.removeItem(TOKEN_KEY)
  signal('token')
}

interface Options {
  body?: unknown
  signal?: AbortSignal
  token?: string
}

export async function send(method: string, path: string, options: Options = {}): Promise<Response> {
  const { body, token = getToken() } = options
  // `fetch` would reject a header with such a character, and its error would not say why.
  const odd = /[^!-~]/u.exec(token ?? '')?.[0]
  if (odd)
    throw new ApiError(`No token has ${JSON.stringify(odd)} in it. Copy just the token.`, 400)
  const init = {
    method,
    headers: { authorization: `Bearer ${token}` },
    body: JSON.stringify(body),
    signal: options.signal,
  }
  const response = await fetch(`api/v1${path}`, init).catch((error) => {
    throw options.signal?.aborted ? error : unreachable()
  })
  const refusal = response.ok ? undefined : await response.json().catch(() => ({}))
  // A gateway error with no `type` comes from a proxy that cannot reach the daemon.
  if (refusal && !refusal.type && response.status >= 502) throw unreachable()
  setOnline(true)
  if (!refusal) return response
  if (response.status === 401 && token === getToken()) setToken(undefined)
  const { message = response.statusText, problems, type } = refusal
  throw new ApiError(message, response.status, problems, type)
}

export async function request<T>(method: string, path: string, options?: Options): Promise<T> {
  const response = await send(method, path, options).finally(() => {
    // Views are fetched again after a refusal too, since it may mean that they are out of date.
    if (method !== 'GET') signal('change')
  })
  return response.json().catch((error) => {
    throw options?.signal?.aborted ? error : unreachable()
  })
}

export async function* linesOf({ body }: Response): AsyncGenerator<string> {
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader()
  let rest = ''
  for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
    const lines = (rest + chunk.value).split('\n')
    rest = lines.pop() ?? ''
    yield* lines
  }
}
