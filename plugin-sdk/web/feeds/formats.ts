import { parseAtomFeed, parseFeed, parseRdfFeed, parseRssFeed } from 'feedsmith'
import { parseExactJson } from '../../content/json.ts'
import { Context, type Scan, scanBases } from './bases.ts'
import { firstDate } from './dates.ts'
import { rootElement } from './detect.ts'
import type { Feed, FeedEntry } from './feed.ts'
import { firstList, fromXmlEntry, hrefsOf, type Parsed, type XmlEntry } from './xml-entry.ts'

/** What the XML formats say of a whole feed, in RSS's shape. */
type Channel = Pick<Parsed<'rss'>, 'title' | 'language' | 'dc' | 'dcterms' | 'itunes' | 'xml'> & {
  atom?: Pick<Parsed<'atom'>, 'links' | 'authors'>
}

const HISTORY_NAMESPACE = /xmlns:([\w-]+)\s*=\s*["']http:\/\/purl\.org\/syndication\/history\/1\.0/

function isArchive(text: string): boolean {
  const prefix = HISTORY_NAMESPACE.exec(text)?.[1]
  return prefix !== undefined && new RegExp(`<${prefix}:archive[\\s/>]`).test(text)
}

function fromXml(format: Feed['format'], channel: Channel, items: XmlEntry[], scan: Scan): Feed {
  const { atom, dc, dcterms, itunes } = channel
  const language = channel.language ?? channel.xml?.lang ?? dc?.languages?.[0]
  const names = atom?.authors?.map(({ name }) => name)
  const authors = firstList(names, dc?.creators, dcterms?.creators, [itunes?.author])
  const entries = items
    .map((item) => fromXmlEntry(item, scan.contextOf(item)))
    .filter(({ guid, url, title, content }) => guid ?? url ?? title ?? content)
    .map((it) => ({ ...it, language: it.language ?? language, authors: it.authors ?? authors }))
  // Some servers name a next page for ever, though they have run out of entries.
  const next = entries.length > 0 ? hrefsOf(atom?.links, 'next')[0] : undefined
  const older = [next, hrefsOf(atom?.links, 'prev-archive')[0]]
  return {
    format,
    title: channel.title ?? dc?.titles?.[0] ?? dcterms?.titles?.[0],
    entries,
    olderPages: older.flatMap((href) => scan.feed.resolve(href) ?? []),
    isArchive: isArchive(scan.text),
  }
}

function fromAtom(feed: Parsed<'atom'>, scan: Scan): Feed {
  const items = (feed.entries ?? []).map((entry): XmlEntry => {
    const { id, dc, dcterms, itunes, media, xml } = entry
    return { guid: { value: id, isPermaLink: false }, atom: entry, dc, dcterms, itunes, media, xml }
  })
  return fromXml('atom', { ...feed, title: feed.title?.value, atom: feed }, items, scan)
}

function fromRdf(feed: Parsed<'rdf'>, scan: Scan): Feed {
  const items = (feed.items ?? []).map((item): XmlEntry => {
    return { ...item, guid: { value: item.rdf?.about, isPermaLink: false } }
  })
  return fromXml('rdf', feed, items, scan)
}

function fromJson(feed: Parsed<'json'>, base: string): Feed {
  const context = new Context(base)
  const text = (value?: string, isHtml = false) => (value ? { value, isHtml, base } : undefined)
  const entries = (feed.items ?? []).map((item): FeedEntry => {
    const [attachment] = item.attachments ?? []
    return {
      guid: item.id,
      url: context.resolve(item.url ?? item.external_url),
      title: text(item.title),
      content: text(item.content_html, true) ?? text(item.content_text ?? item.summary),
      published: firstDate(item.date_published),
      modified: firstDate(item.date_modified, item.date_published),
      language: item.language ?? feed.language,
      authors: firstList((item.authors ?? feed.authors)?.map(({ name }) => name)),
      tags: firstList(item.tags),
      enclosure: context.resolve(attachment?.url),
      duration: attachment?.duration_in_seconds,
    }
  })
  const next = entries.length > 0 ? context.resolve(feed.next_url) : undefined
  const olderPages = next ? [next] : []
  return { format: 'json', title: feed.title, entries, olderPages, isArchive: false }
}

/** An entry may quote a feed of another format, so the root element decides where there is one. */
function parseAny(text: string): ReturnType<typeof parseFeed<string>> {
  // Ids should be strings, but some feeds give 64-bit numbers.
  if (/^\s*\{/.test(text)) return parseFeed(parseExactJson(text))
  const root = rootElement(text)
  if (root === 'feed') return { format: 'atom', feed: parseAtomFeed(text) }
  if (root === 'rdf') return { format: 'rdf', feed: parseRdfFeed(text) }
  return root === 'rss' ? { format: 'rss', feed: parseRssFeed(text) } : parseFeed(text)
}

export function parse(text: string, url: string): Feed {
  const scan = scanBases(text, url)
  const { format, feed } = parseAny(/^\s*\{/.test(text) ? text : scan.text)
  if (format === 'json') return fromJson(feed, url)
  // The parser forgives a missing end, and half an entry would then replace the whole one.
  if (!/<\/(?:\w+:)?(?:rss|feed|rdf)\s*>/i.test(text)) throw new Error('it is cut short')
  if (format === 'atom') return fromAtom(feed, scan)
  return format === 'rss' ? fromXml('rss', feed, feed.items ?? [], scan) : fromRdf(feed, scan)
}
