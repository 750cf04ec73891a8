import { parseFeed } from 'feedsmith'
import { parseExactJson } from 'trawld/sdk/content'

/** Text that a feed gives either as HTML or as it is. */
export interface Rich {
  value?: string
  isHtml: boolean
}

/** An entry as written, in the terms that all feed formats share. */
export interface RawEntry {
  guid?: string
  link?: string
  /** The `xml:base` values around it, outermost first. */
  bases?: (string | undefined)[]
  title: Rich
  /** From fullest to briefest. */
  contents: Rich[]
  date?: string
  language?: string
  authors?: (string | undefined)[]
  tags?: (string | undefined)[]
}

/** A feed as written. */
export interface RawFeed {
  title?: string
  language?: string
  entries: RawEntry[]
}

type Parsed<Format> = Extract<ReturnType<typeof parseFeed<string>>, { format: Format }>['feed']
type RdfItem = NonNullable<Parsed<'rdf'>['items']>[number]

/** Atom's two spellings of the relation between an entry and its page. */
const ALTERNATE = ['alternate', 'http://www.iana.org/assignments/relation/alternate']
/** Atom content of any other type is in base64. */
const TEXTUAL = /^(text|x?html)$|^text\/|[+/]xml\s*(;|$)/i

const html = (value?: string): Rich => ({ value, isHtml: true })
const plain = (value?: string): Rich => ({ value, isHtml: false })
const typed = (text?: { value?: string; type?: string }): Rich => ({
  value: text?.value,
  isHtml: /html/i.test(text?.type ?? ''),
})

/** What RSS 1.0 and 2.0 items have in common. */
function fromItem(
  item: Pick<RdfItem, 'link' | 'title' | 'content' | 'description' | 'dc'>,
): RawEntry {
  return {
    link: item.link,
    title: plain(item.title),
    contents: [html(item.content?.encoded), html(item.description)],
    date: item.dc?.dates?.[0],
    authors: item.dc?.creators,
    tags: item.dc?.subjects,
  }
}

function fromRss({ title, language, items = [] }: Parsed<'rss'>): RawFeed {
  const entries = items.map((item) => {
    const shared = fromItem(item)
    const guid = item.guid?.value
    const isPermalink = item.guid?.isPermaLink !== false && /^https?:/.test(guid ?? '')
    return {
      ...shared,
      guid,
      link: item.link ?? (isPermalink ? guid : undefined),
      date: item.pubDate ?? shared.date,
      authors: shared.authors ?? item.authors?.map(({ name, email }) => name ?? email),
      tags: item.categories?.map(({ name }) => name) ?? shared.tags,
    }
  })
  return { title, language, entries }
}

function fromRdf({ title, items = [] }: Parsed<'rdf'>): RawFeed {
  return { title, entries: items.map((item) => ({ ...fromItem(item), guid: item.rdf?.about })) }
}

function fromAtom(feed: Parsed<'atom'>): RawFeed {
  const entries = (feed.entries ?? []).map((entry) => ({
    guid: entry.id,
    link: entry.links?.find(({ rel = 'alternate' }) => ALTERNATE.includes(rel))?.href,
    bases: [feed.xml?.base, entry.xml?.base],
    title: typed(entry.title),
    contents: [
      typed(TEXTUAL.test(entry.content?.type ?? 'text') ? entry.content : undefined),
      typed(entry.summary),
      plain(entry.media?.groups?.[0]?.description?.value),
    ],
    date: entry.updated ?? entry.published,
    language: entry.xml?.lang,
    authors: (entry.authors ?? entry.source?.authors ?? feed.authors)?.map(({ name }) => name),
    tags: entry.categories?.map(({ label, term }) => label ?? term),
  }))
  return { title: feed.title?.value, language: feed.xml?.lang, entries }
}

function fromJson({ title, language, authors, items = [] }: Parsed<'json'>): RawFeed {
  const entries = items.map((item) => ({
    guid: item.id,
    link: item.url ?? item.external_url,
    title: plain(item.title),
    contents: [html(item.content_html), plain(item.content_text), plain(item.summary)],
    date: item.date_modified ?? item.date_published,
    language: item.language,
    authors: (item.authors ?? authors)?.map(({ name }) => name),
    tags: item.tags,
  }))
  return { title, language, entries }
}

/** Reads RSS, Atom or JSON Feed, and throws for anything else. */
export function readFeed(text: string): RawFeed {
  // Ids should be strings, but some feeds give 64-bit numbers.
  const { format, feed } = parseFeed(/^\s*\{/.test(text) ? parseExactJson(text) : text)
  if (format === 'json') return fromJson(feed)
  // The parser forgives a missing end, and half an entry would then replace the whole one.
  if (!/<\/(?:\w+:)?(?:rss|feed|rdf)\s*>/i.test(text)) throw new Error('it is cut short')
  if (format === 'atom') return fromAtom(feed)
  return format === 'rss' ? fromRss(feed) : fromRdf(feed)
}
