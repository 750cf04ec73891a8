import type { HtmlOptions } from 'trawld/sdk/content'
import { placeOf } from 'trawld/sdk/http'
import { type Feed, type FeedEntry, withoutMarkers } from 'trawld/sdk/web'
import { digest, type Entry, toEntry } from './entries.ts'

const FEED = 'feed:'
const MAX_GUID_LENGTH = 2048

// A private feed's key is usually in its query, and ids appear in reports.
export const nameOf = (url: URL) => `${placeOf(url)}${url.search && `#${digest(url.search)}`}`
export const feedId = (url: URL) => FEED + nameOf(url)
export const isFeedId = (id: string) => id.startsWith(FEED)

/**
 * A feed's entries by id. A guid that is a URI is the id as it is; any other is unique only in its
 * feed, so it follows the feed's `prefix`.
 */
export function entriesById(
  feed: Feed,
  prefix: string,
  suffixes: Map<FeedEntry, string>,
  options: HtmlOptions,
): Map<string, Entry> {
  const entries = new Map<string, Entry>()
  const local = (name: string) => `${prefix}#${name}`
  const linkCounts = new Map<string | undefined, number>()
  for (const { url } of feed.entries) linkCounts.set(url, (linkCounts.get(url) ?? 0) + 1)

  for (const raw of feed.entries) {
    const entry = toEntry(raw, feed, options)
    const given = raw.guid ?? (linkCounts.get(raw.url) === 1 ? raw.url : undefined)
    const name = given && withoutMarkers(given)
    // An extension's date of change must not rename an RSS item.
    const date = feed.format === 'rss' || feed.format === 'rdf' ? raw.published : raw.modified
    let id = local(digest(name ?? [entry.title ?? entry.text, date]))
    const namesake = name ? undefined : entries.get(id)
    if (namesake && namesake.text !== entry.text) id = local(digest([id, entry.text]))
    if (name && name.length <= MAX_GUID_LENGTH) {
      id = /^(?:https?|urn|tag):/i.test(name) ? name : local(name)
    }
    if (suffixes.has(raw)) id += `#${suffixes.get(raw)}`
    // Atom lets a feed hold several revisions of an entry.
    const rival = entries.get(id)
    if (!rival || (entry.modified ?? '') > (rival.modified ?? '')) entries.set(id, entry)
  }
  return entries
}
