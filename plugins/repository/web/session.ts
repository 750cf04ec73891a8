import { randomUUID } from 'node:crypto'
import { CookieJar, type SerializedCookieJar } from 'tough-cookie'
import { type PluginState, StopRun } from 'trawld/sdk'
import { isSameServer, placeOf, type Reply, redirectTarget } from 'trawld/sdk/http'
import { isSignInPage, isSignInUrl, type ReadReply } from 'trawld/sdk/web'
import type { FormOptions } from './form.ts'
import type { WebStorage } from './render/page-script.ts'
import { type OriginStorage, submitForm } from './sign-in.ts'
import type { Site } from './site.ts'

interface Stored {
  id: string
  cookies?: SerializedCookieJar
  storage?: OriginStorage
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
  private storage: OriginStorage | undefined
  private renewal: Promise<void> | undefined
  private refusal: StopRun | undefined

  constructor(
    private readonly form: FormOptions,
    private readonly site: Site,
    private readonly state: PluginState,
  ) {
    this.formUrl = new URL(form.url)
  }

  cookiesFor(url: URL): string | undefined {
    return this.covers(url) ? this.jar.getCookieStringSync(url.href) : undefined
  }

  /** Leaves out those that are `HttpOnly`. */
  cookiesForScripts(url: URL): string | undefined {
    return this.covers(url) ? this.jar.getCookieStringSync(url.href, { http: false }) : undefined
  }

  storageFor(url: URL): WebStorage | undefined {
    return this.storage?.origin === url.origin ? this.storage.values : undefined
  }

  keepCookies({ url, headers }: Reply): void {
    if (!this.covers(url)) return
    for (const cookie of [headers['set-cookie'] ?? []].flat()) {
      this.jar.setCookieSync(cookie, url.href, { ignoreError: true })
    }
  }

  /** Whether a URL's server may see the password and the session's cookies. */
  covers(url: URL): boolean {
    return this.site.credentials.belongTo(url) || isSameServer(this.formUrl, url)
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

  private isForm(url: URL): boolean {
    const { scope } = this.site
    const routeIn = (href: string) => scope.normalize(href)?.hash.split('?', 1)[0]
    return url.pathname === this.formUrl.pathname && routeIn(url.href) === routeIn(this.form.url)
  }

  private hasLapsed(asked: URL, { reply, content }: Answer): boolean {
    if (this.isForm(asked)) {
      // An application may show its form, until someone signs in, on the page that it starts from.
      const isStart = this.site.scope.seeds.has(asked.href) && !isSignInUrl(asked)
      return isStart && (reply.status === 401 || isSignInPage(content?.page))
    }
    const reached = redirectTarget(reply) ?? reply.url
    const leadsToSignIn = this.isForm(reached) || isSignInUrl(reached)
    if (leadsToSignIn && !isSignInUrl(asked)) return true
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
      return { id: randomUUID(), cookies: this.jar.serializeSync(), storage: this.storage }
    })
    if (stored.cookies) this.jar = CookieJar.deserializeSync(stored.cookies)
    this.storage = stored.storage
    this.id = stored.id
  }

  /** Fills in the form, and throws unless the site accepts it. */
  async signIn(signal: AbortSignal): Promise<void> {
    this.jar = newJar()
    this.storage = undefined
    const result = await submitForm(this.site, this.form, signal)
    if ('refusal' in result) {
      this.refusal = new StopRun(`cannot sign in at ${placeOf(this.formUrl)}: ${result.refusal}`)
      throw this.refusal
    }
    for (const { header, url } of result.cookies ?? []) {
      this.jar.setCookieSync(header, url, { ignoreError: true })
    }
    this.storage = result.storage
  }
}
