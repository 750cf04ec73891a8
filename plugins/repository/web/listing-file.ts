import { decodeMarkup, decodeText } from 'trawld/sdk/content'
import { decompress, type Reply } from 'trawld/sdk/http'
import { looksLikeFeed, readFeed, rootElement } from 'trawld/sdk/web'
import type { SitemapEntry } from './sitemap-file.ts'

// A listing is a file that lists pages: a sitemap, an index of sitemaps, or a feed.

/** The limit of the sitemap protocol. */
export const MAX_SIZE = 50 * 2 ** 20
const HEAD_BYTES = 4096
const HTML_START = /^\s*<(?:!doctype )?html/i

export const isGzip = ({ body }: Reply) => body[0] === 0x1f && body[1] === 0x8b

/** Whether a response is XML or JSON that lists pages. Servers give those every media type. */
export function looksLikeListing({ body }: Reply): boolean {
  if (HTML_START.test(body.toString('latin1', 0, 64))) return false
  const head = decodeText(body.subarray(0, HEAD_BYTES), 'utf-8')
  const root = rootElement(head)
  if (root === 'urlset' || root === 'sitemapindex') return true
  // A JSON Feed's keys may be in any order.
  return looksLikeFeed(/^\s*\{/.test(head) ? body.toString() : head)
}

/** Whether a response has nothing but addresses, one to a line. */
export function isUrlList({ body }: Reply): boolean {
  if (!/^\s*https?:\/\//.test(decodeText(body.subarray(0, 64), 'utf-8'))) return false
  const lines = decodeText(body).split(/[\r\n]+/)
  return lines.every((line) => /^(?:https?:\/\/\S+)?$/.test(line.trim()))
}

/** What a response lists, or nothing if it is no listing. It throws for one that is cut short. */
export async function entriesIn(reply: Reply): Promise<SitemapEntry[] | undefined> {
  const bytes = isGzip(reply) ? await decompress(reply.body, 'gzip', MAX_SIZE) : reply.body
  const text = decodeMarkup(bytes, reply.charset)
  if (!looksLikeFeed(text)) {
    const { parseSitemap } = await import('./sitemap-file.ts')
    return parseSitemap(text)
  }
  const { entries, olderPages } = await readFeed(text, reply.url).catch((cause: Error) => {
    throw new Error(`the feed cannot be read: ${cause.message}`)
  })
  return [
    ...entries.flatMap(({ url }) => (url ? { loc: url, isSitemap: false } : [])),
    ...olderPages.map((loc) => ({ loc, isSitemap: true })),
  ]
}
