import { createHash } from 'node:crypto'
import { type HtmlOptions, readHtml, unifyLineEnds } from 'trawld/sdk/content'
import { withoutMarkers } from 'trawld/sdk/web'
import type { RawEntry, RawFeed, Rich } from './formats.ts'

/** An entry as a document, in a form that can be carried down as an item's data. */
export type Entry = {
  url?: string
  title?: string
  text: string
  modified?: string
  fields: Record<string, string | string[] | undefined>
}

const MAX_GUID_LENGTH = 2048

/** A short, stable name for a value. */
/** What a feed carries down to an entry's item. */
export type Carried = {
  feed: string
  digest: string
  entry?: Entry
}

export function digest(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('base64url').slice(0, 22)
}

/** An entry for readers. Its link keeps any marker only for fetching the page. */
export function documentOf(entry: Entry): Entry {
  return { ...entry, url: entry.url && withoutMarkers(entry.url) }
}

function read({ value = '', isHtml }: Rich, options?: HtmlOptions) {
  return isHtml ? readHtml(value, options) : { text: unifyLineEnds(value), fields: {} }
}

function linkOf({ link, bases = [] }: RawEntry, feedUrl: URL): string | undefined {
  if (!link) return undefined
  let url = feedUrl
  for (const href of [...bases, link]) {
    if (href && !URL.canParse(href, url.href)) return undefined
    if (href) url = new URL(href, url)
  }
  // Readers click it, so it must never be a script.
  return /^https?:$/.test(url.protocol) ? url.href : undefined
}

function toEntry(raw: RawEntry, feed: RawFeed, feedUrl: URL, options: HtmlOptions): Entry {
  const content = read(raw.contents.find(({ value }) => value) ?? { isHtml: false }, options)
  const date = new Date(raw.date ?? Number.NaN)
  const tags = raw.tags?.filter((tag) => tag !== undefined)
  return {
    url: linkOf(raw, feedUrl),
    title: read(raw.title).text || undefined,
    text: content.text,
    modified: Number.isNaN(date.getTime()) ? undefined : date.toISOString(),
    fields: {
      feed: feed.title,
      language: raw.language ?? feed.language,
      author: raw.authors?.filter(Boolean).join(', ') || undefined,
      tags,
      ...content.fields,
    },
  }
}

/**
 * A feed's entries by id. A guid that is a URI is the id as it is; any other is unique only in its
 * feed, so it follows the feed's `prefix`.
 */
export function entriesOf(feed: RawFeed, prefix: string, reached: URL, options: HtmlOptions) {
  const entries = new Map<string, Entry>()
  const local = (name: string) => `${prefix}#${name}`
  const linkCounts = new Map<string | undefined, number>()
  for (const { link } of feed.entries) linkCounts.set(link, (linkCounts.get(link) ?? 0) + 1)

  for (const raw of feed.entries) {
    const entry = toEntry(raw, feed, reached, options)
    const given = raw.guid ?? (linkCounts.get(raw.link) === 1 ? entry.url : undefined)
    const name = given && withoutMarkers(given)
    let id = local(digest(name ?? [entry.title ?? entry.text, entry.modified]))
    const namesake = name ? undefined : entries.get(id)
    if (namesake && namesake.text !== entry.text) id = local(digest([id, entry.text]))
    if (name && name.length <= MAX_GUID_LENGTH) {
      id = /^(?:https?|urn|tag):/i.test(name) ? name : local(name)
    }
    // Atom lets a feed hold several revisions of an entry.
    const rival = entries.get(id)
    if (!rival || (entry.modified ?? '') > (rival.modified ?? '')) entries.set(id, entry)
  }
  return entries
}
