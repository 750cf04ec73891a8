import { type Item, type Outcome, PermanentError } from 'trawld/sdk'
import type { Reply } from 'trawld/sdk/http'
import { hasSomethingToLose } from 'trawld/sdk/web'
import { isSeed } from './listed.ts'
import { entriesIn, isGzip, isUrlList, looksLikeListing } from './listing-file.ts'
import { shownByPage } from './shown.ts'
import type { Attempt, Site } from './site.ts'
import { download, linksTo } from './sitemaps.ts'
import type { Visit } from './visit.ts'

// Sitemaps and feeds that are met as seeds or through links. They give pages, and are no documents.

/** The version of a seed that is a listing. No response has it, so it is always fetched. */
const LISTS = 'lists pages'
const LISTING_NAME = /\.(?:xml|gz|rss|atom|rdf|json|txt)$/i

/** Whether the place where a seed's redirects end may hold a listing. */
export function mayBeListing(target: URL, landing: Reply): boolean {
  const isPage = landing.mimeType.includes('html') || landing.status >= 300
  return !isPage || LISTING_NAME.test(target.pathname)
}

async function fromSeed(site: Site, item: Item, reply: Reply, call: Attempt) {
  // An archive's body is not downloaded as a page's is.
  const isArchive = reply.mimeType.includes('gzip') && reply.body.length === 0
  const whole = isArchive ? await download(site, reply.url, call) : reply
  const isPlain = isUrlList(whole)
  const mayList = isPlain || isGzip(whole) || looksLikeListing(whole)
  const entries = mayList ? await entriesIn(whole) : undefined
  const links = entries ? await linksTo(site, entries, reply.url, call, true) : []
  if (links.length > 0) return { status: 'container', links, version: LISTS } as const

  const isListing = entries !== undefined && !isPlain
  if (!isListing && item.version === LISTS) {
    throw new PermanentError(
      'it no longer lists any page; if that is right, run the job with --full',
    )
  }
  if (!isListing) return undefined
  const reason = entries.length > 0 ? 'no page that the scope and the patterns allow' : 'no page'
  throw new PermanentError(`the seed lists ${reason}`)
}

async function fromLink(site: Site, item: Item, result: Visit, call: Attempt): Promise<Outcome> {
  const { reply, content } = result
  const shown = shownByPage(result)
  try {
    const mayFollow = !(site.options.obeyRobots && content?.nofollow)
    const entries = (mayFollow && (await entriesIn(reply))) || []
    // Anyone can link to such a file, so it leads to no other outside the scope.
    const inScope = entries.filter(({ loc, isSitemap }) => {
      const url = isSitemap && site.scope.normalize(loc, reply.url.href)
      return !url || (site.scope.contains(url) && !site.scope.patternRefusal(url))
    })
    const links = await linksTo(site, inScope, reply.url, call, false)
    return { status: 'container', links, version: content?.version, shown }
  } catch (error) {
    if (hasSomethingToLose(item) || call.signal.aborted) throw error
    return { status: 'skipped', reason: (error as Error).message }
  }
}

/** The outcome for a successful response, if it is a listing or its seed used to be one. */
export async function readListing(
  site: Site,
  item: Item,
  result: Visit,
  call: Attempt,
): Promise<Outcome | undefined> {
  if (isSeed(item, site.scope)) return fromSeed(site, item, result.reply, call)
  return looksLikeListing(result.reply) ? fromLink(site, item, result, call) : undefined
}
