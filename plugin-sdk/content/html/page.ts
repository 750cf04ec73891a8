import type { Block } from '../../document.ts'
import { type Line, lengthOf } from './box.ts'
import { postsInJsonLd } from './embedded.ts'
import { inlineLinks, resolveLinks } from './link-targets.ts'
import { mainContent } from './main-content/select.ts'
import { writeMarkdown } from './markdown.ts'
import { type ScannedPage, scanPage } from './page-scanner.ts'
import { isShell } from './shell.ts'

/** What one parse of a page finds. Addresses are as written, not yet resolved. */
export interface HtmlPage {
  /** The `<title>`, or else the first heading. */
  title?: string
  /** The main content, as Markdown. */
  text: string
  blocks: Block[]
  /** `description`, `author`, `language`, `published` and `headings`, if any, and lifted ones. */
  fields: Record<string, string | string[]>
  /** When the page says that it last changed, in ISO 8601. */
  modified?: string
  /** Where links, frames and embedded files lead: each once, without `rel="nofollow"` ones. */
  links: string[]
  base?: string
  canonical?: string
  /** Where a `<meta http-equiv="refresh">` leads, and after how long. */
  refresh?: { url: string; seconds: number }
  /** The lower-case directives of robots `<meta>` tags, such as `noindex`. */
  robots: string[]
  /** Whether its main content asks for a password, as a sign-in form does. */
  asksForPassword: boolean
  /** Whether it has next to no text until its scripts have run. */
  isShell: boolean
}

/** How to turn a page into text. */
export interface PageOptions {
  /** Takes all of the visible text, as suits a fragment or an email, and not the main content alone. */
  whole?: boolean
  inlineLinks?: boolean
  /** The page's address, which relative links start from. */
  url?: string
}

/** Only this many shown lines are searched for in a page's posts, which bounds the time. */
const MAX_TEASER_LINES = 100

const shownLines = ({ lines, visible }: ScannedPage) => lines.filter((_, at) => visible[at])
const lettersOf = (lines: Line[]) =>
  lines.map(({ text }) => text.replace(/[\s!-/:-@]+/g, '')).join('')

/** Adds the posts that a page holds as data, if they come to more than the text that it shows. */
function withPosts(content: Line[], page: ScannedPage): Line[] {
  const posts = [...page.posts, ...postsInJsonLd(page.things)]
  if (posts.length === 0) return content
  const shownLength = lengthOf(content)
  if (posts.reduce((sum, post) => sum + post.length, 0) <= shownLength) return content

  const html = posts.map((post) => `<section>${post}</section>`).join('')
  const lines = shownLines(scanPage(Buffer.from(html)))
  if (lengthOf(lines) <= 1.5 * shownLength) return content
  const all = lettersOf(lines)
  const isInPosts = (line: Line, at: number) =>
    at < MAX_TEASER_LINES && line.box.headingLevel !== 1 && all.includes(lettersOf([line]))
  return [...content.filter((line, at) => !isInPosts(line, at)), ...lines]
}

function asksForPassword({ passwords }: ScannedPage, content: Line[]): boolean {
  const hasMain = passwords.length > 0 && content.some(({ box }) => box.zone === 'main')
  return passwords.some(({ zone }) => zone === 'main' || (zone === 'body' && !hasMain))
}

/** Reads a page in UTF-8. */
export function parsePage(html: Buffer, options: PageOptions = {}): HtmlPage {
  let page = scanPage(html, options.whole)
  let content = options.whole ? shownLines(page) : withPosts(mainContent(page), page)
  // A `<nav>` that is never closed, or a wrapper with a misleading name, may hold the content.
  const isMostlySkipped = page.skippedProse > 0 && page.skippedProse > 5 * lengthOf(content)
  if (content.length === 0 || isMostlySkipped) {
    page = scanPage(html, true)
    content = shownLines(page)
  }
  const isBlank = !page.refresh && isShell(page, content, page)
  const base = page.base && URL.parse(page.base, options.url)?.href
  if (base) for (const line of content) resolveLinks(line, base)
  if (options.inlineLinks) content = content.map((line) => inlineLinks(line, options.url))
  const { text, blocks, headings } = writeMarkdown(content)
  const { modified, type: _type, ...stated } = page.metadata.values
  const title = page.title || headings[0]
  return {
    // A copy, since a slice would keep the whole page in memory until its document is written.
    title: title && Buffer.from(title).toString(),
    text,
    blocks,
    fields: headings.length > 0 ? { ...stated, headings } : stated,
    modified,
    links: [...page.links],
    base: page.base,
    canonical: page.canonical,
    refresh: page.refresh,
    robots: page.robots,
    asksForPassword: asksForPassword(page, content),
    isShell: isBlank,
  }
}
