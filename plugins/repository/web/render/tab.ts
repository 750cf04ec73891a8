import { randomUUID } from 'node:crypto'
import { STATUS_CODES } from 'node:http'
import type { Browser, CDPSession, Page } from 'playwright-core'
import { lowerCaseNames, type Reply } from 'trawld/sdk/http'
import { CLEAR_TAB, PAGE_SCRIPT, RETIRE, storeExpression, type WebStorage } from './page-script.ts'

/** A request that the browser wants to make. */
export interface BrowserRequest {
  url: URL
  method: string
  headers: Record<string, string>
  body?: Buffer
  /** The DevTools protocol's resource type, such as `Script`; but `Frame` for an inner document. */
  type: string
}

export type BrowserResponse = Pick<Reply, 'status' | 'headers' | 'body'>

/** What the page in a tab talks to. */
export interface Network {
  /** With no response, the request fails. */
  respond(request: BrowserRequest): Promise<BrowserResponse | undefined>
  onScriptError(message: string): void
}

/** What a page finds in the browser when it starts. */
export interface Profile {
  cookies: { name: string; value: string }[]
  storage?: WebStorage
}

/** A tab's process grows with each page. */
const MAX_USES = 200
/** An empty page at the origin of the next one. From there that origin's storage can be reached. */
const BLANK_PATH = `/${randomUUID()}`

export const emptyResponse = (type: string, status = 200): BrowserResponse => ({
  status,
  headers: { 'content-type': type },
  body: Buffer.alloc(0),
})

/** The body is already decoded and whole, and the rest would start requests or downloads. */
const DROPPED_HEADERS =
  /^(?:content-(?:encoding|length|disposition)|transfer-encoding|link|refresh|alt-svc)$/

function headerEntries({ headers }: BrowserResponse) {
  return Object.entries(headers)
    .filter(([name]) => !DROPPED_HEADERS.test(name))
    .flatMap(([name, values = []]) => [values].flat().map((value) => ({ name, value })))
}

/**
 * A tab with cookies, storage and a process of its own. It serves page after page, since starting
 * a process and compiling a site's scripts cost far more than rendering does.
 */
export class Tab {
  isReusable = true
  private uses = 0
  private network: Network | undefined
  /** The origin of the last page. */
  private origin: string | undefined
  /** The script that gives the last page its storage. */
  private storageScript: { identifier: string } | undefined
  private readonly failure = new AbortController()

  private constructor(
    readonly page: Page,
    private readonly session: CDPSession,
  ) {}

  static async open(browser: Browser, userAgent: string): Promise<Tab> {
    const context = await browser.newContext({ userAgent, acceptDownloads: false })
    const page = await context.newPage()
    const tab = new Tab(page, await context.newCDPSession(page))
    page.on('crash', () => tab.failure.abort(new Error('the page crashed its tab')))
    page.on('close', () => tab.failure.abort(new Error('the browser ended')))
    page.on('pageerror', (error) => tab.network?.onScriptError(error.message))
    await page.addInitScript(PAGE_SCRIPT)
    await tab.intercept()
    return tab
  }

  /** Aborted when the tab is lost. */
  get signal(): AbortSignal {
    return this.failure.signal
  }

  /** Whether a failure here may be another page's doing: the last one's, or one in another tab. */
  get mayBeOthersFault(): boolean {
    return !this.network || !this.page.context().browser()?.isConnected()
  }

  /** Leaves the last page, and wipes all that a page at this origin could find of earlier ones. */
  async reset({ origin, hash }: URL, { cookies, storage }: Profile): Promise<void> {
    if (++this.uses === MAX_USES) this.isReusable = false
    this.network = undefined
    // A navigation is half of a page's cost. Without one, a new fragment would not load anything.
    const isQuiet = this.origin === origin && !hash && (await this.evaluate<boolean>(RETIRE))
    this.origin = origin
    if (!isQuiet) await this.session.send('Page.navigate', { url: origin + BLANK_PATH })
    // This also waits out what the last page does as it is left.
    await this.evaluate(CLEAR_TAB)
    await this.session.send('Network.clearBrowserCookies')
    if (!isQuiet) {
      await this.session.send('Storage.clearDataForOrigin', { origin, storageTypes: 'all' })
    }
    await this.provide(origin, storage)
    for (const cookie of cookies) {
      // The client sends a cookie that the browser refuses all the same.
      await this.session.send('Network.setCookie', { ...cookie, url: origin }).catch(() => {})
    }
  }

  /** The page sets it as it starts, since a new browser now and then loses what was set before. */
  private async provide(origin: string, storage: WebStorage | undefined): Promise<void> {
    const { session, storageScript } = this
    this.storageScript = undefined
    if (storageScript) await session.send('Page.removeScriptToEvaluateOnNewDocument', storageScript)
    if (!storage) return
    await session.send('Page.enable')
    const source = storeExpression(origin, storage)
    this.storageScript = await session.send('Page.addScriptToEvaluateOnNewDocument', { source })
  }

  /** Resolves once the page has begun to load. */
  async load(url: URL, network: Network): Promise<void> {
    this.network = network
    await this.session.send('Page.navigate', { url: url.href })
  }

  /** Playwright's own `evaluate` would first load a large script into each page. */
  async evaluate<T>(expression: string): Promise<T> {
    const { result, exceptionDetails } = await this.session.send('Runtime.evaluate', {
      expression,
      awaitPromise: true,
      returnByValue: true,
    })
    if (exceptionDetails) throw new Error(result.description ?? exceptionDetails.text)
    return result.value
  }

  close(): Promise<void> {
    return this.page.context().close()
  }

  private async intercept(): Promise<void> {
    const { frameTree } = await this.session.send('Page.getFrameTree')
    this.session.on('Fetch.requestPaused', ({ requestId, request, resourceType, frameId }) => {
      const isFrame = resourceType === 'Document' && frameId !== frameTree.frame.id
      const parts = request.postDataEntries?.map(({ bytes = '' }) => Buffer.from(bytes, 'base64'))
      // The page may have gone, or have withdrawn the request.
      this.answer(requestId, {
        url: new URL(request.url + (request.urlFragment ?? '')),
        method: request.method,
        headers: lowerCaseNames(request.headers),
        body: parts && Buffer.concat(parts),
        type: isFrame ? 'Frame' : resourceType,
      }).catch(() => {})
    })
    await this.session.send('Fetch.enable')
  }

  private async answer(requestId: string, request: BrowserRequest): Promise<void> {
    const isBlank = !this.network && request.url.pathname === BLANK_PATH
    const response = isBlank ? emptyResponse('text/html') : await this.network?.respond(request)
    if (!response) {
      // Any other reason would replace a page that navigates with the browser's error page.
      await this.session.send('Fetch.failRequest', { requestId, errorReason: 'Aborted' })
      return
    }
    await this.session.send('Fetch.fulfillRequest', {
      requestId,
      responseCode: response.status,
      // Without one, a status that Chromium does not know is refused.
      responsePhrase: STATUS_CODES[response.status] ?? 'Unknown',
      responseHeaders: headerEntries(response),
      body: response.body.toString('base64'),
    })
  }
}
