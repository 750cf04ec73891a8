import { randomUUID } from 'node:crypto'
import { CookieJar, type SerializedCookieJar } from 'tough-cookie'
import { type PluginState, StopRun } from 'trawld/sdk'
import { decodeMarkup, readHtml } from 'trawld/sdk/content'
import {
  describeStatus,
  type HttpClient,
  isSameServer,
  type Reply,
  redirectTarget,
} from 'trawld/sdk/http'
import { isSignInPage, isSignInUrl, type ReadReply } from 'trawld/sdk/web'
import type { Credentials } from './credentials.ts'
import { type FormOptions, fillForm } from './form.ts'

interface Stored {
  id: string
  cookies?: SerializedCookieJar
}

/** A response, and what it holds if it was read. */
export interface Answer {
  reply: Reply
  content?: Pick<ReadReply, 'page'>
}

/** A session can lapse again between its renewal and the next request, but not for ever. */
const MAX_RENEWALS = 2

const newJar = () => new CookieJar(undefined, { looseMode: true })

/** A session got by filling in a form. All runners share it through the connection's state. */
export class Session {
  /** Names the sign-in that the cookies come from. */
  private id: string | undefined
  readonly formUrl: URL
  private jar = newJar()
  private renewal: Promise<void> | undefined
  private refusal: StopRun | undefined

  constructor(
    private readonly form: FormOptions,
    private readonly credentials: Credentials,
    private readonly client: HttpClient,
    private readonly state: PluginState,
  ) {
    this.formUrl = new URL(form.url)
  }

  cookiesFor(url: URL): string | undefined {
    return this.covers(url) ? this.jar.getCookieStringSync(url.href) : undefined
  }

  keepCookies({ url, headers }: Reply): void {
    if (!this.covers(url)) return
    for (const cookie of [headers['set-cookie'] ?? []].flat()) {
      this.jar.setCookieSync(cookie, url.href, { ignoreError: true })
    }
  }

  /** Whether a URL's server may see the password and the session's cookies. */
  covers(url: URL): boolean {
    return this.credentials.belongTo(url) || isSameServer(this.formUrl, url)
  }

  /** Sends a request under the session, and again under a new one if that has lapsed. */
  async use<Result extends Answer>(url: URL, send: () => Promise<Result>): Promise<Result> {
    let used: string | undefined
    for (let renewals = 0; ; renewals++) {
      used = await this.ready(used)
      const result = await send()
      if (renewals === MAX_RENEWALS || !this.hasLapsed(url, result)) return result
    }
  }

  private hasLapsed(asked: URL, { reply, content }: Answer): boolean {
    if (asked.pathname === this.formUrl.pathname) return false
    const reached = redirectTarget(reply) ?? reply.url
    const isWayIn = reached.pathname === this.formUrl.pathname || isSignInUrl(reached)
    if (isWayIn && !isSignInUrl(asked)) return true
    return reply.status === 401 || isSignInPage(content?.page)
  }

  /** Resolves to the id of a session to use, other than the one that has `lapsed`. */
  private async ready(lapsed?: string): Promise<string | undefined> {
    // Trying a refused password again could lock the account.
    if (this.refusal) throw this.refusal
    if (this.id === undefined || this.id === lapsed) {
      this.renewal ??= this.renew(lapsed).finally(() => {
        this.renewal = undefined
      })
    }
    await this.renewal
    return this.id
  }

  private async renew(lapsed: string | undefined): Promise<void> {
    const stored = await this.state.update<Stored>('session', async (current) => {
      if (current && current.id !== lapsed) return current
      await this.signIn(new AbortController().signal)
      return { id: randomUUID(), cookies: this.jar.serializeSync() }
    })
    if (stored.cookies) this.jar = CookieJar.deserializeSync(stored.cookies)
    this.id = stored.id
  }

  /** Fills in the form, and throws unless the site accepts it. */
  async signIn(signal: AbortSignal): Promise<void> {
    this.jar = newJar()
    const page = await this.client.follow(this.formUrl, { signal, wants: () => true })
    const filled = fillForm(decodeMarkup(page.body, page.charset), page.url, this.form)
    if (!filled) {
      this.refuse(page.status < 300 ? 'it has no form with a password field' : describeStatus(page))
    }
    const { action, body } = filled
    if (!this.covers(action)) {
      this.refuse(`the password would go to ${action.origin}, which is not in credentialOrigins`)
    }

    const headers = {
      'content-type': 'application/x-www-form-urlencoded',
      origin: page.url.origin,
      referer: page.url.origin + page.url.pathname,
    }
    const request = { signal, method: 'POST', headers, body } as const
    const reply = await this.client.follow(action, request, (target) => this.covers(target))
    // The page that a good sign-in leads on to may well be missing.
    const ledOn = reply.url !== action && reply.status === 404
    if (reply.status >= 400 && !ledOn) this.refuse(describeStatus(reply))
    const shown = readHtml(reply.body, { charset: reply.charset })
    if (isSignInPage(shown)) {
      this.refuse('it showed the form again; check the user name and password')
    }
  }

  private refuse(reason: string): never {
    const { origin, pathname } = this.formUrl
    this.refusal = new StopRun(`cannot sign in at ${origin}${pathname}: ${reason}`)
    throw this.refusal
  }
}
