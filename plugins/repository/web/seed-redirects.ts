import { isSameSite, placeOf, type Reply, redirectTarget } from 'trawld/sdk/http'
import type { Seed } from './scope.ts'
import type { Attempt, Site } from './site.ts'

/** Finds out where seeds redirect to, once a run, and moves the scope with them. */
export class SeedRedirects {
  private readonly lastReplies = new Map<Seed, Promise<Reply>>()

  constructor(private readonly site: Site) {}

  /**
   * Brings the scope up to date if a seed may have moved to where this URL is. Each runner asks
   * the site for itself, so no stored scope can go stale, and the order of items cannot matter.
   */
  async followNear(url: URL, call: Attempt): Promise<void> {
    const seeds = this.site.scope.seedsNear(url)
    const isOnSeedOrigin = seeds.some((seed) => seed.url.origin === url.origin)
    for (const seed of seeds) {
      const mayHaveMoved = isOnSeedOrigin
        ? url.href.startsWith(`${seed.url.href}/`)
        : isSameSite(seed.url, url)
      if (mayHaveMoved) await this.follow(seed, call)
    }
  }

  /** Follows a seed's redirects, and the scope with them. Resolves to the last response. */
  follow(seed: Seed, call: Attempt): Promise<Reply> {
    let last = this.lastReplies.get(seed)
    if (!last) {
      const send = async () => ({ reply: await this.request(seed, call) })
      last = this.site.signedIn(seed.url, send).then(({ reply }) => reply)
      this.lastReplies.set(seed, last)
      last.catch(() => this.lastReplies.delete(seed))
    }
    return last
  }

  /** Resolves to why a seed leads nowhere, if it redirects to a place that is not crawled. */
  async faultOf(seed: Seed, call: Attempt): Promise<string | undefined> {
    const target = redirectTarget(await this.follow(seed, call))
    if (!target || this.site.scope.contains(target)) return undefined
    return describeMove(seed, target)
  }

  forget(): void {
    this.lastReplies.clear()
  }

  private request(seed: Seed, call: Attempt): Promise<Reply> {
    return this.site.client.follow(seed.url, { ...call, wants: () => false }, async (target) => {
      this.site.scope.follow(seed, target)
      // An upgrade to HTTPS may come before the redirect that adds a folder's slash.
      const isSeed = isSameSite(seed.url, target) && target.pathname === seed.url.pathname
      return (isSeed || !this.site.scope.refusal(target)) && !(await this.site.admit(target, call))
    })
  }
}

/** The message for a seed that redirects out of its scope. */
export function describeMove(seed: Seed, target: URL): string {
  const remedy = 'if the site has moved, put that in urls'
  return `${seed.url} redirects to ${placeOf(target)}, outside its scope; ${remedy}`
}
