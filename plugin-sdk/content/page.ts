import { type ElementKind, kindNamed } from './elements.ts'
import { Outline } from './outline.ts'
import { type MarkupHandler, type StartTag, scanHtml } from './scanner.ts'
import { collapseSpaces } from './whitespace.ts'

/** What one parse of a page finds. Addresses are as written, not yet resolved. */
export interface HtmlPage {
  /** The `<title>`, or else the first heading. */
  title?: string
  /** The main content. Blank lines divide paragraphs, and headings start with `#`. */
  text: string
  /** `description`, `author`, `language` and `headings` where the page has them, and lifted ones. */
  fields: Record<string, string | string[]>
  /** Where links and frames lead, from the whole page: each once, without `rel="nofollow"` ones. */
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

const svg = kindNamed('svg')
const noscript = kindNamed('noscript')
const sideBoxes = ['header', 'aside', 'dialog'].map(kindNamed)
const refreshSyntax = /^\s*([\d.]+)[\s;,]+(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))/is

class PageReader implements MarkupHandler {
  private readonly page: HtmlPage = {
    text: '',
    fields: {},
    links: [],
    robots: [],
    asksForPassword: false,
    isShell: false,
  }
  private readonly links = new Set<string>()
  private readonly passwordPlaces = new Set<string>()
  private inTitle = false
  private hasScript = false

  constructor(private readonly outline: Outline) {}

  open(kind: ElementKind, tag: StartTag): void {
    this.inTitle = false
    this.note(kind.name, tag)
    this.outline.open(kind, tag)
  }

  close(kind: ElementKind): void {
    this.inTitle = false
    this.outline.close(kind)
  }

  text(text: string): void {
    if (this.inTitle) this.page.title ||= collapseSpaces(text)
    else this.outline.text(text)
  }

  finish(): HtmlPage {
    const { page } = this
    const { text, headings, zone } = this.outline.layout.finish()
    page.text = text
    const title = page.title || headings[0]
    // A copy, since a slice would keep the whole page in memory until its document is written.
    page.title = title && Buffer.from(title).toString()
    page.asksForPassword = this.passwordPlaces.has(zone) || this.passwordPlaces.has('main')
    page.isShell = this.hasScript && text.length < 100
    page.links = [...this.links]
    if (headings.length > 0) page.fields.headings = headings
    return page
  }

  private note(name: string, tag: StartTag): void {
    switch (name) {
      case 'a':
      case 'area':
        if (!hasRelation(tag, /\bnofollow\b/i)) this.addLink(tag.attribute('href'))
        break
      case 'frame':
      case 'iframe':
        this.addLink(tag.attribute('src'))
        break
      case 'link':
        if (hasRelation(tag, /\bcanonical\b/i)) this.page.canonical ??= tag.attribute('href')
        if (hasRelation(tag, /\b(?:next|prev)\b/i)) this.addLink(tag.attribute('href'))
        break
      case 'script':
        this.hasScript = true
        break
      case 'base':
        this.page.base ??= tag.attribute('href')
        break
      case 'meta':
        this.noteMeta(tag)
        break
      case 'html':
        this.addField('language', tag.attribute('lang') ?? tag.attribute('xml:lang'))
        break
      case 'title':
        this.inTitle = !tag.selfClosing && !this.outline.isInside(svg)
        break
      case 'input':
        if (tag.attribute('type')?.toLowerCase() === 'password') this.notePassword()
    }
  }

  private notePassword(): void {
    const { outline } = this
    if (!sideBoxes.some((kind) => outline.isInside(kind))) this.passwordPlaces.add(outline.place)
  }

  private noteMeta(tag: StartTag): void {
    const name = tag.attribute('name') ?? tag.attribute('http-equiv') ?? tag.attribute('property')
    const content = tag.attribute('content') ?? ''
    switch (name?.toLowerCase()) {
      case 'description':
      case 'og:description':
        this.addField('description', content)
        break
      case 'author':
        this.addField('author', content)
        break
      case 'content-language':
        this.addField('language', content)
        break
      case 'robots':
      case 'trawld':
        for (const directive of content.toLowerCase().split(/[\s,]+/)) {
          this.page.robots.push(directive)
        }
        break
      case 'refresh': {
        const [, seconds, ...spellings] = refreshSyntax.exec(content) ?? []
        const url = spellings.find(Boolean)
        // In `<noscript>` it leads to a page about enabling scripts, and not to the content.
        if (url && !this.outline.isInside(noscript)) {
          this.page.refresh ??= { url, seconds: Number(seconds) }
        }
      }
    }
  }

  private addField(name: string, value = ''): void {
    const text = collapseSpaces(value)
    if (text) this.page.fields[name] ??= text
  }

  private addLink(href: string | undefined): void {
    if (!href) return
    const hash = href.indexOf('#')
    if (hash !== 0) this.links.add(hash < 0 ? href : href.slice(0, hash))
  }
}

function hasRelation(tag: StartTag, relation: RegExp): boolean {
  const rel = tag.attribute('rel')
  return rel !== undefined && relation.test(rel)
}

/** Reads a decoded page. With `zoned` off, navigation and footers count as text too. */
export function parsePage(html: string, zoned = true): HtmlPage {
  const reader = new PageReader(new Outline(zoned))
  scanHtml(html, reader)
  return reader.finish()
}
