import type { Item, ItemSpec } from 'trawld/sdk'
import { isListed, LISTED, MOVED_SEED } from './listed.ts'
import type { Scope } from './scope.ts'
import type { Attempt, Site } from './site.ts'

const MAX_REMEMBERED_REDIRECTS = 10_000
/** The version of an item that leads to another. No response has it, so it is always fetched. */
export const LEADS_ON = 'leads on'

/** The link to where a redirect or a canonical link leads. A seed's marks go with it. */
export function leadTo(target: URL, item: Item, scope: Scope): ItemSpec {
  const link = { id: target.href, linkType: 'redirect' }
  if (item.data?.seed) return { ...link, data: MOVED_SEED }
  return isListed(item) && !scope.contains(target) ? { ...link, data: LISTED } : link
}

/** Notices redirects without end. A lone redirect, the usual kind, costs no extra request. */
export class RedirectChains {
  private readonly targets = new Set<string>()

  constructor(private readonly site: Site) {}

  /** Throws if the item's redirect never leads to a page. */
  async check(item: Item, target: URL, call: Attempt): Promise<void> {
    const isChained = this.targets.has(item.id)
    if (this.targets.size >= MAX_REMEMBERED_REDIRECTS) this.targets.clear()
    this.targets.add(target.href)
    // An indexed page is checked too, since it would lose its copy to a loop.
    if (!(isChained || item.indexed) || (await this.site.admit(target, call))) return
    await this.site.follow(target, { ...call, wants: () => false })
  }
}
