import type { parseFeed } from 'feedsmith'
import { decodeText } from '../../content/decode.ts'
import type { Context } from './bases.ts'
import { firstDate } from './dates.ts'
import type { FeedEntry, FeedText } from './feed.ts'

type Result = ReturnType<typeof parseFeed<string>>
export type Parsed<Format> = Extract<Result, { format: Format }>['feed']
type RssItem = NonNullable<Parsed<'rss'>['items']>[number]
type AtomEntry = NonNullable<Parsed<'atom'>['entries']>[number]
type AtomLink = NonNullable<AtomEntry['links']>[number]
type AtomText = AtomEntry['content']

/** RSS may hold Atom's elements, and both hold the same extensions. So any entry fits RSS's shape. */
export type XmlEntry = Omit<RssItem, 'atom'> & { atom?: Partial<AtomEntry> }

/** Atom content of any other type is in base64 (RFC 4287, 4.1.3.3). */
const TEXTUAL = /^(text|x?html)$|^text\/|[+/]xml\s*(;|$)/i
const BASE64 = /^[A-Za-z\d+/\s]+(?:=\s*){0,2}$/
const RELATIONS = 'http://www.iana.org/assignments/relation/'

/** The addresses of the links with this relation, which may be spelt in full. Pages come first. */
export function hrefsOf(links: AtomLink[] = [], relation: string): string[] {
  const related = links.filter(({ rel = 'alternate' }) => rel.replace(RELATIONS, '') === relation)
  const isPage = ({ type = 'html' }: AtomLink) => Number(type.includes('html'))
  return related.sort((a, b) => isPage(b) - isPage(a)).flatMap(({ href }) => href ?? [])
}

/** The first list that has any names, with each once. */
export function firstList(...lists: ((string | undefined)[] | undefined)[]): string[] | undefined {
  const filled = lists.map((list = []) => list.filter((name): name is string => Boolean(name)))
  const first = filled.find(({ length }) => length > 0)
  return first && [...new Set(first)]
}

/** What base64 stands for, if that is text and not a picture or an office file. */
function textInBase64(value: string): string | undefined {
  if (!BASE64.test(value)) return undefined
  const bytes = Buffer.from(value, 'base64')
  const isBinary = bytes.some((byte) => byte < 9 || (byte > 13 && byte < 27))
  return isBinary || bytes.toString('latin1', 0, 5) === '%PDF-' ? undefined : decodeText(bytes)
}

function atomText(text: AtomText, name: string, context: Context): FeedText | undefined {
  if (!text?.value) return undefined
  const { type = 'text' } = text
  const isEncoded = context.encoded.has(name) || (name === 'content' && !TEXTUAL.test(type))
  const value = isEncoded ? textInBase64(text.value) : text.value
  const isMarkup = isEncoded && /^\s*<[a-z!]/i.test(value ?? '') && !type.startsWith('text/plain')
  // The parser adds in the base of the `<div>` around XHTML, which counts only if it is absolute.
  const base = URL.parse(text.xml?.base ?? '')?.href ?? context.baseOf(name)
  return { value, isHtml: /html/i.test(type) || isMarkup, base }
}

function textsOf(entry: XmlEntry, context: Context) {
  const { atom, dc, dcterms, itunes, media } = entry
  const text = (isHtml: boolean) => (name: string, value?: string) => {
    return { value, isHtml, base: context.baseOf(name) }
  }
  const [html, plain] = [text(true), text(false)]
  /** For elements that are meant to be plain, but often are not. */
  const either = (name: string, value = '') => text(/<\/\w+>|<br\b|<p>/i.test(value))(name, value)
  const titles = [
    plain('title', entry.title),
    atomText(atom?.title, 'title', context),
    plain('title', dc?.titles?.[0] ?? dcterms?.titles?.[0] ?? itunes?.title ?? media?.title?.value),
  ]
  const contents = [
    html('encoded', entry.content?.encoded),
    atomText(atom?.content, 'content', context),
    html('description', entry.description),
    atomText(atom?.summary, 'summary', context),
    either('description', (dc?.descriptions ?? dcterms?.descriptions)?.join('\n\n')),
    either('abstract', dcterms?.abstracts?.join('\n\n')),
    either('summary', itunes?.summary),
    plain('description', (media?.groups?.[0]?.description ?? media?.description)?.value),
    plain('subtitle', itunes?.subtitle),
  ]
  return { title: titles.find((it) => it?.value), content: contents.find((it) => it?.value) }
}

function datesOf({ pubDate, atom, dc, dcterms }: XmlEntry) {
  const issued = [dc?.dates, dcterms?.issued, dcterms?.dates, dcterms?.created, dcterms?.available]
  const published = firstDate(pubDate, atom?.published, ...issued.map((dates) => dates?.[0]))
  return { published, modified: firstDate(atom?.updated, dcterms?.modified?.[0]) ?? published }
}

function urlOf({ link, atom, guid, dc }: XmlEntry, context: Context): string | undefined {
  if (link) return context.resolve(link, 'link')
  const permalink = guid?.isPermaLink === false ? undefined : guid?.value
  const absolute = [permalink, ...(dc?.identifiers ?? [])].find((it) => /^https?:/.test(it ?? ''))
  return context.resolve(hrefsOf(atom?.links, 'alternate')[0] ?? absolute)
}

/** Reads an entry of any XML format. A format's own element outranks an extension's. */
export function fromXmlEntry(entry: XmlEntry, context: Context): FeedEntry {
  const { atom, dc, dcterms, itunes } = entry
  return {
    guid: entry.guid?.value,
    url: urlOf(entry, context),
    ...textsOf(entry, context),
    ...datesOf(entry),
    language: entry.xml?.lang ?? dc?.languages?.[0] ?? dcterms?.languages?.[0],
    authors: firstList(
      atom?.authors?.map(({ name }) => name),
      dc?.creators,
      dcterms?.creators,
      entry.authors?.map(({ name }) => name),
      [itunes?.author],
      entry.authors?.map(({ email }) => email),
      atom?.source?.authors?.map(({ name }) => name),
    ),
    tags: firstList([
      ...(entry.categories ?? []).map(({ name }) => name),
      ...(atom?.categories ?? []).map(({ label, term }) => label ?? term),
      ...[dc?.subjects, dcterms?.subjects, itunes?.keywords].flat(),
    ]),
    publisher: dc?.publishers?.[0] ?? dcterms?.publishers?.[0],
    enclosure: context.resolve(entry.enclosures?.[0]?.url ?? hrefsOf(atom?.links, 'enclosure')[0]),
    duration: itunes?.duration,
    season: itunes?.season,
    episode: itunes?.episode,
  }
}
