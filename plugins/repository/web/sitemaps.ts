import {
  type Item,
  type ItemInput,
  type ItemSpec,
  type Outcome,
  PermanentError,
  type PluginState,
} from 'trawld/sdk'
import { isForbidden, isGone, placeOf, type Reply } from 'trawld/sdk/http'
import { assertWhole, readReply, StatusError } from 'trawld/sdk/web'
import { isSettled } from './lastmod.ts'
import { isListed, LISTED } from './listed.ts'
import { entriesIn, MAX_SIZE } from './listing-file.ts'
import type { Attempt, Site } from './site.ts'
import type { SitemapEntry } from './sitemap-file.ts'

/** Sets a sitemap's id apart from that of a page that links to the same file. */
const PREFIX = 'sitemap:'
const MAX_OUTAGE_MS = 7 * 86_400_000
/** An origin's sitemaps are stored as one value of the state, which holds 64 kB. */
const MAX_KEPT = 200
const MAX_KEPT_LENGTH = 300

export const isSitemap = (item: Item) => item.id.startsWith(PREFIX)

/** The item that reads the sitemap at a URL. Being an item, it keeps its links when it fails. */
export function sitemapItem(href: string, base?: string): ItemSpec[] {
  if (!URL.canParse(href, base)) return []
  const url = new URL(href, base)
  const isUsable = /^https?:$/.test(url.protocol) && url.href.length < 2048
  return isUsable ? [{ id: PREFIX + url.href, bin: url.host }] : []
}

/**
 * The sitemaps in an origin's robots.txt; while that is missing or cannot be had, the ones it last
 * named. From the second run that misses the file, their items carry the time of the first.
 */
export async function discoverSitemaps(site: Site, origin: string, state: PluginState) {
  const key = `sitemaps of ${origin}`
  const [file, known = []] = await Promise.all([
    site.robots.fileFor(origin).catch(() => undefined),
    state.get<string[]>(key),
  ])
  const named = file && !file.isBlank ? file.sitemaps : known
  const kept = named.slice(0, MAX_KEPT).filter((href) => href.length < MAX_KEPT_LENGTH)
  if (kept.join() !== known.join()) await state.update(key, () => kept)
  const items = named.flatMap((href) => sitemapItem(href, origin))
  if (!file || items.length === 0) return items

  const sinceKey = `robots.txt of ${origin} missing since`
  const unnamedSince = await state.get<number>(sinceKey)
  if (file.isBlank && unnamedSince) return items.map((it) => ({ ...it, data: { unnamedSince } }))
  if (file.isBlank || unnamedSince) {
    await state.update(sinceKey, () => (file.isBlank ? Date.now() : 0))
  }
  return items
}

async function linkTo(
  site: Site,
  entry: SitemapEntry,
  base: string,
  call: Attempt,
  bySeed: boolean,
) {
  // The client cannot see into a gzipped sitemap.
  const loc = site.keys.conceal(entry.loc, base)
  if (entry.isSitemap) {
    const [link] = sitemapItem(loc, base)
    return link && bySeed ? { ...link, data: LISTED } : link
  }
  const url = entry.loc.trim() ? site.scope.normalize(loc, base) : undefined
  if (!url) return undefined
  await site.seedRedirects.followNear(url, call)
  if (site.scope.refusal(url, bySeed)) return undefined
  const { lastmod } = entry
  const isDated = site.options.trustLastmod && lastmod && isSettled(lastmod)
  const isOutside = bySeed && !site.scope.contains(url)
  if (!isDated && !isOutside) return url.href
  return { id: url.href, data: { ...(isDated && { lastmod }), ...(isOutside && LISTED) } }
}

export async function download(site: Site, url: URL, call: Attempt): Promise<Reply> {
  const { reply } = await site.signedIn(url, async () => {
    const reply = await site.client.follow(url, { ...call, maxSize: MAX_SIZE })
    return { reply, content: reply.mimeType === 'text/html' ? readReply(reply, {}) : undefined }
  })
  return reply
}

/** The links to what the file at `base` lists. `bySeed` says that a seed is that file, or names it. */
export async function linksTo(
  site: Site,
  entries: SitemapEntry[],
  base: URL,
  call: Attempt,
  bySeed: boolean,
): Promise<ItemInput[]> {
  // Whether a seed is a folder decides the scope, before any entry is judged by it.
  for (const seed of site.scope.seedsNear(base)) {
    const mayBeFolder = !seed.url.pathname.endsWith('/') && !bySeed
    if (mayBeFolder) await site.seedRedirects.follow(seed, call)
  }
  const links: ItemInput[] = []
  for (const entry of entries) {
    const link = await linkTo(site, entry, base.href, call, bySeed)
    if (link) links.push(link)
  }
  return links
}

/** Whether a discovered sitemap that cannot be read is only a dead link, and no failure. */
function isDeadLink(item: Item, error: PermanentError): boolean {
  const status = error instanceof StatusError ? error.code : 0
  const unnamedSince: number | undefined = item.data?.unnamedSince
  // Sites name sitemaps that never were any, and no page depends on those.
  if (unnamedSince === undefined) return !item.hadLinks && !isForbidden(status)
  // Some servers answer 403 or their home page for what is removed. Only time tells that from an outage.
  return !item.hadLinks || isGone(status) || Date.now() - unnamedSince > MAX_OUTAGE_MS
}

/** Reads a sitemap or a feed, and links to what it lists. */
export async function readSitemap(site: Site, item: Item, call: Attempt): Promise<Outcome> {
  const url = new URL(item.id.slice(PREFIX.length))
  const isConfigured = site.options.sitemaps.some((href) => new URL(href).href === url.href)
  try {
    const refusal = await site.admit(url, call)
    if (refusal && !isConfigured) return { status: 'skipped', reason: refusal }

    const reply = await download(site, url, call)
    assertWhole(reply)
    if (reply.status >= 300) throw new StatusError(reply)
    const entries = await entriesIn(reply)
    if (!entries) {
      throw new PermanentError(`${placeOf(reply.url)} is not a sitemap`)
    }
    const links = await linksTo(site, entries, reply.url, call, isListed(item))
    return { status: 'container', links, code: reply.status }
  } catch (error) {
    const isNeeded = isConfigured || isListed(item)
    if (isNeeded || !(error instanceof PermanentError) || !isDeadLink(item, error)) throw error
    const code = error instanceof StatusError ? error.code : undefined
    return { status: 'skipped', reason: error.message, code }
  }
}
