import type { PluginContext } from 'trawld/sdk'
import { CredentialScreen } from 'trawld/sdk/content'
import {
  type HttpClient,
  type HttpClientSettings,
  type HttpRequest,
  isSameServer,
  type Reply,
} from 'trawld/sdk/http'
import { KeyedClient, Revalidator, Robots, UrlKeys } from 'trawld/sdk/web'
import { Credentials, parseCookies } from './credentials.ts'
import type { Options } from './options.ts'
import type { Renderer } from './render/renderer.ts'
import type { Profile } from './render/tab.ts'
import { Scope } from './scope.ts'
import { SeedRedirects } from './seed-redirects.ts'
import type { Answer, Session } from './session.ts'

/** What one try at an item passes to the requests that it makes. */
export interface Attempt {
  signal: AbortSignal
  attempt?: number
  /** Starts the item's time limit afresh. */
  heartbeat?(): void
}

/** The crawled sites as one runner knows them: their scope, their robots.txt and their credentials. */
export class Site {
  readonly scope: Scope
  readonly client: HttpClient
  readonly robots: Robots
  readonly revalidator: Revalidator
  readonly screen: CredentialScreen
  session: Session | undefined
  readonly credentials: Credentials
  readonly throttle: PluginContext['throttle']
  readonly seedRedirects = new SeedRedirects(this)
  private loadingRenderer: Promise<Renderer> | undefined

  private constructor(
    readonly options: Options,
    readonly keys: UrlKeys,
    context: PluginContext,
  ) {
    const { sitemaps, form, renderOrigins, credentialOrigins = [] } = options
    const named = [...sitemaps, ...renderOrigins, ...credentialOrigins, ...(form ? [form.url] : [])]
    const servers = named.map((url) => new URL(url))
    this.throttle = context.throttle
    this.scope = new Scope(options)
    this.credentials = new Credentials(options)
    this.screen = new CredentialScreen(context, (href) => this.scope.names(new URL(href)))
    const settings: HttpClientSettings = {
      ...options,
      network: context.network,
      trusts: (url) => this.scope.isOnSite(url) || servers.some((it) => isSameServer(it, url)),
      headersFor: (url, { headers }) =>
        this.credentials.headersFor(url, this.session?.cookiesFor(url), headers?.cookie),
      onReply: (reply) => this.session?.keepCookies(reply),
    }
    this.client = new KeyedClient(settings, keys, context.state)
    this.robots = new Robots(this.client, context.throttle)
    this.revalidator = new Revalidator(this.client, context.state)
  }

  /** In the site's `options`, markers stand for the secrets in its addresses. */
  static async open(given: Options, context: PluginContext): Promise<Site> {
    const keys = new UrlKeys([...given.urls, ...given.sitemaps])
    const conceal = (href: string) => keys.conceal(href)
    const options = {
      ...given,
      urls: given.urls.map(conceal),
      sitemaps: given.sitemaps.map(conceal),
    }
    const site = new Site(options, keys, context)
    if (options.form) {
      const { Session } = await import('./session.ts')
      site.session = new Session(options.form, site, context.state)
    }
    return site
  }

  /** Resolves to why robots.txt keeps a URL out; or else to nothing, when it is time to fetch it. */
  async admit(url: URL, { attempt }: Attempt): Promise<string | undefined> {
    return this.options.obeyRobots ? this.robots.admit(url, attempt) : undefined
  }

  /** None of the browser's code is loaded until a page needs it. */
  renderer(): Promise<Renderer> {
    this.loadingRenderer ??= import('./render/renderer.ts').then((it) => new it.Renderer(this))
    return this.loadingRenderer
  }

  /** Throws unless signing in works, and the browser too if every page needs it. */
  async checkAccess({ signal }: Attempt): Promise<void> {
    try {
      if (this.options.render === 'always') await (await this.renderer()).check()
      await this.session?.signIn(signal)
    } finally {
      await this.closeRenderer()
    }
  }

  mayHaveCredentials(url: URL): boolean {
    return this.session?.covers(url) ?? this.credentials.belongTo(url)
  }

  /** The cookies and tokens that a page's scripts may expect to find. */
  profileFor(url: URL): Profile {
    const { cookie } = this.credentials.headersFor(url, this.session?.cookiesForScripts(url))
    return { cookies: parseCookies(cookie), storage: this.session?.storageFor(url) }
  }

  /** Sends a request, having signed in through the form if there is one. */
  signedIn<Result extends Answer>(url: URL, send: () => Promise<Result>): Promise<Result> {
    return this.session?.covers(url) ? this.session.use(url, send) : send()
  }

  /** Follows redirects from a URL for as long as the scope and robots.txt allow. */
  follow(url: URL, request: HttpRequest & Attempt): Promise<Reply> {
    return this.client.follow(url, request, async (target) => {
      return !this.scope.refusal(target) && !(await this.admit(target, request))
    })
  }

  /** Forgets what may have changed since the last run. */
  refresh(): void {
    this.robots.forget()
    this.seedRedirects.forget()
  }

  async close(): Promise<void> {
    await this.closeRenderer()
    await this.client.close()
  }

  /** Ends the browser, and forgets the scripts that it has loaded. */
  private async closeRenderer(): Promise<void> {
    const renderer = this.loadingRenderer
    this.loadingRenderer = undefined
    await (await renderer)?.close()
  }
}
