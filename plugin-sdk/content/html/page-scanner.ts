import { collapseSpaces } from '../whitespace.ts'
import type { Box, Layout } from './box.ts'
import { type ElementKind, kindNamed } from './elements.ts'
import { postsInDiscourse } from './embedded.ts'
import { parseJsonLd, type Thing } from './json-ld.ts'
import { formulaOf } from './mathml.ts'
import { Metadata } from './metadata.ts'
import { Outline } from './outline.ts'
import { type MarkupHandler, scanHtml, type Tag } from './scanner.ts'
import type { Resources } from './shell.ts'
import { assembleStream, isPlaceId } from './streamed.ts'

/** All that one pass over a page finds. */
export interface ScannedPage extends Layout, Resources {
  title?: string
  base?: string
  canonical?: string
  refresh?: { url: string; seconds: number }
  robots: string[]
  links: Set<string>
  metadata: Metadata
  things: Thing[]
  /** Posts in the page's data, as HTML. */
  posts: string[]
  /** Where its password fields stand, but for those in a header or a side box. */
  passwords: Box[]
  /** Whether it has places for parts that come later. */
  isStreamed: boolean
}

const math = kindNamed('math')
const svg = kindNamed('svg')
const sideBoxes = ['header', 'aside', 'dialog'].map(kindNamed)
const refreshSyntax = /^\s*([\d.]+)[\s;,]+(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))/is

class PageScanner implements MarkupHandler {
  private readonly outline: Outline
  private readonly page: Omit<ScannedPage, keyof Layout> = {
    title: undefined,
    base: undefined,
    canonical: undefined,
    refresh: undefined,
    robots: [],
    links: new Set(),
    metadata: new Metadata(),
    things: [],
    posts: [],
    passwords: [],
    hasScripts: false,
    hasMedia: false,
    isStreamed: false,
  }
  /** What the text up to the next tag is, if it is not for the outline. */
  private reading: 'title' | 'json-ld' | 'preloaded' | undefined

  private formulaStart: number | undefined

  constructor(
    private readonly html: Buffer,
    withFrames: boolean,
  ) {
    this.outline = new Outline(html, withFrames)
  }

  open(kind: ElementKind, tag: Tag): void {
    this.reading = undefined
    this.note(kind.name, tag)
    this.outline.open(kind, tag)
  }

  close(kind: ElementKind, tag: Tag): void {
    this.reading = undefined
    this.outline.close(kind)
    if (kind === math && this.formulaStart !== undefined) {
      const tex = Buffer.from(formulaOf(this.html.toString('utf8', this.formulaStart, tag.end)))
      this.outline.text(tex, 0, tex.length)
      this.formulaStart = undefined
    }
  }

  text(bytes: Buffer, start: number, end: number): void {
    const { page, reading } = this
    if (!reading) return this.outline.text(bytes, start, end)
    const text = bytes.toString('utf8', start, end)
    if (reading === 'title') page.title ||= collapseSpaces(text)
    else if (reading === 'preloaded') page.posts = postsInDiscourse(text)
    else for (const thing of parseJsonLd(text)) page.things.push(thing)
  }

  scan(): ScannedPage {
    scanHtml(this.html, this)
    const layout = this.outline.finish()
    this.page.metadata.addThings(this.page.things)
    return Object.assign(this.page, layout)
  }

  private note(name: string, tag: Tag): void {
    const { page } = this
    switch (name) {
      case 'a':
      case 'area':
        if (!hasRelation(tag, /\bnofollow\b/i)) this.addLink(tag.attribute('href'))
        break
      case 'div':
        this.notePreloaded(tag.attribute('data-preloaded'))
        break
      case 'frame':
      case 'iframe':
      case 'embed':
      case 'object':
        this.addLink(tag.attribute(name === 'object' ? 'data' : 'src'))
        page.hasMedia = true
        break
      case 'img':
      case 'video':
        page.hasMedia ||= !this.outline.box.inNoscript && this.outline.box.zone !== 'frame'
        break
      case 'link':
        if (hasRelation(tag, /\bcanonical\b/i)) page.canonical ??= tag.attribute('href')
        if (hasRelation(tag, /\b(?:next|prev)\b/i)) this.addLink(tag.attribute('href'))
        break
      case 'base':
        page.base ??= tag.attribute('href')
        break
      case 'script':
        this.noteScript(tag)
        break
      case 'meta':
        this.noteMeta(tag)
        break
      case 'math':
        this.formulaStart = tag.start
        break
      case 'template':
        page.isStreamed ||= isPlaceId(tag.attribute('id') ?? '')
        break
      case 'time':
        page.metadata.addNamed(timeNameOf(tag), tag.attribute('datetime'))
        break
      case 'html':
        page.metadata.add('language', tag.attribute('lang') ?? tag.attribute('xml:lang'))
        break
      case 'title':
        if (!tag.selfClosing && !this.outline.isInside(svg)) this.reading = 'title'
        break
      case 'input':
        if (tag.attribute('type')?.toLowerCase() === 'password') this.notePassword()
    }
  }

  private notePreloaded(json: string | undefined): void {
    if (json) this.page.posts = postsInDiscourse(json)
  }

  private noteScript(tag: Tag): void {
    const type = tag.attribute('type')?.toLowerCase() ?? ''
    if (type.startsWith('application/ld+json')) this.reading = 'json-ld'
    else if (tag.attribute('id') === 'data-preloaded') this.reading = 'preloaded'
    else this.page.hasScripts ||= /^$|module|script/.test(type)
  }

  private notePassword(): void {
    const { outline } = this
    if (!sideBoxes.some((kind) => outline.isInside(kind))) this.page.passwords.push(outline.box)
  }

  private noteMeta(tag: Tag): void {
    const { page } = this
    const written =
      tag.attribute('name') ??
      tag.attribute('http-equiv') ??
      tag.attribute('property') ??
      tag.attribute('itemprop')
    const name = written?.toLowerCase() ?? ''
    const content = tag.attribute('content') ?? ''
    if (name === 'robots' || name === 'trawld') {
      for (const directive of content.toLowerCase().split(/[\s,]+/)) page.robots.push(directive)
    } else if (name === 'refresh') {
      const [, seconds, ...spellings] = refreshSyntax.exec(content) ?? []
      const url = spellings.find(Boolean)
      // In `<noscript>` it leads to a page about enabling scripts, and not to the content.
      if (url && !this.outline.box.inNoscript) page.refresh ??= { url, seconds: Number(seconds) }
    } else {
      page.metadata.addNamed(name, content)
    }
  }

  private addLink(href: string | undefined): void {
    if (!href) return
    const hash = href.indexOf('#')
    if (hash !== 0) this.page.links.add(hash < 0 ? href : href.slice(0, hash))
  }
}

function hasRelation(tag: Tag, relation: RegExp): boolean {
  const rel = tag.attribute('rel')
  return rel !== undefined && relation.test(rel)
}

/** What a `<time>` is the time of, as a `<meta>` would name it. */
function timeNameOf(tag: Tag): string {
  if (tag.attribute('pubdate') !== undefined) return 'datepublished'
  return tag.attribute('itemprop')?.toLowerCase() ?? ''
}

/** Finds the lines, links and metadata of a page in UTF-8. */
export function scanPage(html: Buffer, withFrames = false): ScannedPage {
  const page = new PageScanner(html, withFrames).scan()
  return page.isStreamed ? new PageScanner(assembleStream(html), withFrames).scan() : page
}
