import { decodeMarkup } from 'trawld/sdk/content'
import type { Reply } from 'trawld/sdk/http'
import type { Attempt, Site } from '../site.ts'
import { type Fault, foreignFault, notFetched } from './faults.ts'
import { robotsFor } from './pacing.ts'
import { type BrowserRequest, type BrowserResponse, emptyResponse } from './tab.ts'
import type { Policy } from './traffic.ts'

/** A page may set a cookie and load itself again, but not for ever. */
const MAX_LOADS = 3

/** The rules for the requests of a page that is being read. */
export class PagePolicy implements Policy {
  /** Where its scripts have sent the tab. It stays, since that is another item's page. */
  destination: URL | undefined
  private loads = 0

  constructor(
    private readonly site: Site,
    private readonly shell: Reply,
    private readonly call: Attempt,
  ) {}

  isOwn(url: URL): boolean {
    return url.origin === this.shell.url.origin || this.site.scope.servesScripts(url)
  }

  navigate({ url, method }: BrowserRequest): BrowserResponse | undefined {
    if (this.loads++ === 0) return this.firstResponse()
    const isReload = this.site.scope.normalize(url.href)?.href === this.shell.url.href
    if (method === 'GET' && isReload && this.loads <= MAX_LOADS) return undefined
    if (method === 'GET' && !isReload) this.destination ??= url
    return emptyResponse('text/html', 204)
  }

  async refusal({ url }: BrowserRequest): Promise<Fault | undefined> {
    const { scope } = this.site
    const isOwn = this.isOwn(url)
    if (!isOwn && !scope.contains(url)) return foreignFault(url)
    // The user may well exclude a request that the page can do without.
    const exclusion = scope.signOutRefusal(url) ?? scope.excludeRefusal(url)
    if (exclusion && !scope.seeds.has(url.href)) {
      return { severity: 'minor', error: notFetched(url, exclusion) }
    }
    const rule = (await robotsFor(this.site, url, this.call))?.forbids(url)
    if (!rule) return undefined
    const error = notFetched(url, `robots.txt forbids it (${rule})`)
    return { severity: isOwn ? 'major' : 'minor', error, isNotable: isOwn }
  }

  /** The page is not downloaded again, and is decoded as any other is. */
  private firstResponse(): BrowserResponse {
    const { headers, body, charset, mimeType } = this.shell
    const type = mimeType === 'application/xhtml+xml' ? mimeType : 'text/html'
    return {
      status: 200,
      headers: { ...headers, 'content-type': `${type}; charset=utf-8` },
      body: Buffer.from(decodeMarkup(body, charset)),
    }
  }
}
