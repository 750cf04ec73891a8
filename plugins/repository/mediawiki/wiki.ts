import {
  type Api,
  type ApiJson,
  PermanentError,
  type PluginContext,
  RetryLater,
  StopRun,
} from 'trawld/sdk'
import { responseLimit } from 'trawld/sdk/content'
import type { Options } from './options.ts'

export type Parameters = Record<string, string | number>

/** The wiki refuses requests while its replicas are this many seconds behind, as it asks of bots. */
const MAX_LAG = 5
const TEMPORARY = /^(internal_api_error|readonly)/
const LOGGED_OUT = /^(assertuserfailed|readapidenied)$/

function errorOf({ code, info }: ApiJson, retryAfter: string | null): Error {
  const message = `the wiki answered ${code}: ${info}`
  if (code === 'maxlag' || code === 'ratelimited') {
    return new RetryLater(message, {
      after: (Number(retryAfter) || MAX_LAG) * 1000,
      pauseBin: true,
    })
  }
  if (code === 'readapidenied') {
    return new StopRun(`${message} Give \`auth\` for an account that has the right "read"`)
  }
  if (code === 'assertuserfailed' || code.startsWith('mwoauth')) return new StopRun(message)
  const error = TEMPORARY.test(code) ? new Error(message) : new PermanentError(message)
  return Object.assign(error, { wikiCode: code })
}

/** MediaWiki's action API, which reports errors with status 200 and keeps a login in cookies. */
export class Wiki {
  readonly #api: Api
  readonly #cookies = new Map<string, string>()
  #login?: Promise<void>

  constructor(
    private readonly options: Options,
    { http }: PluginContext,
  ) {
    const { url, auth } = options
    this.#api = http({
      baseUrl: new URL('.', url).href,
      auth: auth?.username ? undefined : auth,
      maxSize: responseLimit(options.maxSize),
    })
  }

  /** Logs in again, once, if the session has ended. */
  async call(parameters: Parameters): Promise<ApiJson> {
    // Without `assert`, an ended session would get what a stranger gets, and delete the rest.
    const all = { ...parameters, maxlag: MAX_LAG, ...(this.options.auth && { assert: 'user' }) }
    for (let tries = 1; ; tries++) {
      const login = this.#logInOnce()
      await login
      const { answer, retryAfter } = await this.#send(all)
      if (!answer.error) return answer
      if (!login || tries > 1 || !LOGGED_OUT.test(answer.error.code)) {
        throw errorOf(answer.error, retryAfter)
      }
      if (this.#login === login) this.#login = undefined
    }
  }

  /** Each batch of a query. */
  async *query(parameters: Parameters): AsyncGenerator<ApiJson> {
    for (let next: Parameters | undefined = {}; next; ) {
      const answer = await this.call({ action: 'query', ...parameters, ...next })
      // This also refuses a batch whose pages have only some of their properties.
      if (!answer.batchcomplete) throw new Error('the wiki gave an incomplete answer to a query')
      if (JSON.stringify(answer.continue) === JSON.stringify(next)) {
        throw new PermanentError('the wiki repeats a page of a listing')
      }
      yield answer.query ?? {}
      next = answer.continue
    }
  }

  /** A private wiki serves its files only within a session, and not in that of a bot password. */
  async download(address: string): Promise<Blob> {
    const url = new URL(address, this.options.url)
    const isOwn = url.origin === new URL(this.options.url).origin
    return this.#api.blob(url.href, { headers: isOwn ? this.#cookieHeader() : {} })
  }

  #logInOnce(): Promise<void> | undefined {
    const { username, password = '' } = this.options.auth ?? {}
    if (!username) return undefined
    this.#login ??= this.#logIn(username, password).catch((error) => {
      this.#login = undefined
      throw error
    })
    return this.#login
  }

  async #logIn(username: string, password: string): Promise<void> {
    const ask = async (parameters: Parameters) => {
      const { answer, retryAfter } = await this.#send(parameters)
      if (answer.error) throw errorOf(answer.error, retryAfter)
      return answer
    }
    this.#cookies.clear()
    const { query } = await ask({ action: 'query', meta: 'tokens', type: 'login' })
    const { logintoken } = query.tokens
    const asBot = { action: 'login', lgname: username, lgpassword: password, lgtoken: logintoken }
    const loginreturnurl = this.options.url
    const asPerson = { action: 'clientlogin', username, password, logintoken, loginreturnurl }
    // Only a bot password's name has an @.
    const { login, clientlogin } = await ask(username.includes('@') ? asBot : asPerson)
    if (login?.result === 'Success' || clientlogin?.status === 'PASS') return
    const reason = login?.reason ?? clientlogin?.message ?? login?.result ?? clientlogin?.status
    throw new StopRun(`the wiki refused the login of ${username}: ${reason}`)
  }

  async #send(parameters: Parameters) {
    const entries = Object.entries({ ...parameters, format: 'json', formatversion: 2 })
    const values = Object.fromEntries(entries.map(([name, value]) => [name, String(value)]))
    // Fifty titles may be too long for an address.
    const isPost = String(parameters.action).endsWith('login') || 'titles' in parameters
    const response = await this.#api.request('api.php', {
      ...(isPost ? { form: values } : { query: values }),
      headers: this.#cookieHeader(),
    })
    for (const cookie of response.headers.getSetCookie()) {
      const [, name, value = ''] = /^([^=;]+)=([^;]*)/.exec(cookie) ?? []
      if (name && value === 'deleted') this.#cookies.delete(name)
      else if (name) this.#cookies.set(name, value)
    }
    return { answer: response.json(), retryAfter: response.headers.get('retry-after') }
  }

  #cookieHeader(): Record<string, string> {
    const cookie = [...this.#cookies].map((pair) => pair.join('=')).join('; ')
    return cookie ? { cookie } : {}
  }
}
