import type { ItemSpec, Outcome } from 'trawld/sdk'
import { digest } from './entries.ts'

/** One document of a feed. A later page gets this as its data, from the page before. */
export type Page = {
  /** The id of the feed, which is its first page. */
  feed: string
  number: number
  url: string
  /** Pages that come after this one and its own, since a feed may be both paged and archived. */
  waiting: string[]
  /** Hashes of the addresses and of the entries of the pages before, by which a loop ends. */
  seen: string[]
}

const MAX_WAITING = 4
const MAX_URL_LENGTH = 4096

const mark = (value: unknown) => digest(value).slice(0, 7)

export function firstPage(feed: string, url: URL): Page {
  return { feed, number: 1, url: url.href, waiting: [], seen: [] }
}

/**
 * A page is known by its number, since its address may change with every new entry. Ids sort in
 * the order of the pages, and so do an entry's parents.
 */
function linkTo(page: Page): ItemSpec {
  const id = `${page.feed} page ${String(page.number).padStart(4, '0')}`
  return { id, data: page, bin: new URL(page.url).host }
}

/** The link to the page after this one, or else a warning if the limit leaves it unread. */
export function nextPage(
  page: Page,
  found: { ids: string[]; olderPages: string[] },
  maxPages: number,
): Pick<Outcome, 'warning'> & { link?: ItemSpec } {
  // A server that ignores the page's number gives the same entries under ever new addresses.
  const content = mark(found.ids)
  const isRepeat = found.ids.length > 0 && page.seen.includes(content)
  const seen = [...page.seen, mark(page.url), content]
  const candidates = new Set([...(isRepeat ? [] : found.olderPages), ...page.waiting])
  const isNew = (href: string) => href.length <= MAX_URL_LENGTH && !seen.includes(mark(href))
  const [url, ...waiting] = [...candidates].filter(isNew).slice(0, MAX_WAITING)
  if (!url || maxPages === 1) return {}
  if (page.number >= maxPages) {
    return { warning: `the feed has more than ${maxPages} pages; raise maxPages to read the rest` }
  }
  return { link: linkTo({ feed: page.feed, number: page.number + 1, url, waiting, seen }) }
}
