import { isSameServer, isSameSite, siteName } from 'trawld/sdk/http'
import type { Options } from './options.ts'
import { compilePattern } from './patterns.ts'
import { normalizeUrl } from './urls.ts'

const neverText = new RegExp(
  `\\.(?:${[
    'png|jpe?g|gif|webp|avif|svgz?|ico|bmp|tiff?|heic|psd',
    'mp[34]|m4[av]|wav|flac|og[gv]|webm|avi|mov|mkv|wmv|mpe?g|swf',
    'css|woff2?|[ot]tf|eot|wasm',
    'zip|tar|t?gz|bz2|xz|zst|7z|rar|jar|war|whl|deb|rpm|apk|exe|msi|dll|dmg|iso',
  ].join('|')})$`,
  'i',
)
/** Wikis name pages after files, as in /wiki/File:Map.png. */
const pageAboutFile = /:[^/]*$/
/** The daemon refuses a longer id. */
const MAX_ID_LENGTH = 8192
const signOut = /(?<![a-z])(?:log|sign)[-_]?(?:out|off)(?:\.\w+)?(?:$|[/?&=])/i
/** A fragment that names a page of an application. `#/` alone is the page that it starts on. */
const route = /^#(?!!?\/?(?:#|$))[!/][^#]*/

/** One of `urls`, and the part of the web that it opens. */
export interface Seed {
  readonly url: URL
  /** What the URLs in its scope start with. */
  prefixes: string[]
}

/** Decides which URLs belong to the crawl. */
export class Scope {
  readonly seeds: Map<string, Seed>
  /** Goes up whenever a verdict may have changed. */
  revision = 0
  private readonly seedsBySite = new Map<string, Seed[]>()
  private readonly include
  private readonly exclude
  private readonly renderOrigins: URL[]

  constructor(private readonly options: Options) {
    const urls = options.urls.map((href) => this.normalize(href) as URL)
    this.seeds = new Map(urls.map((url) => [url.href, { url, prefixes: [this.prefixOf(url)] }]))
    for (const seed of this.seeds.values()) {
      this.seedsBySite.set(siteName(seed.url), [...this.seedsNear(seed.url), seed])
    }
    this.renderOrigins = options.renderOrigins.map((href) => new URL(href))
    this.include = options.include.map(compilePattern)
    this.exclude = options.exclude.map((glob) => ({ glob, matches: compilePattern(glob) }))
  }

  normalize(href: string, base?: string): URL | undefined {
    const url = normalizeUrl(href, base, this.options.ignoreParameters)
    const fragment = href.indexOf('#')
    if (!url || fragment < 0 || this.options.render === 'never') return url
    url.hash = route.exec(href.slice(fragment))?.[0] ?? ''
    return url
  }

  /** The seeds whose host is this URL's, but for `www.`. */
  seedsNear(url: URL): Seed[] {
    return this.seedsBySite.get(siteName(url)) ?? []
  }

  /** Whether a URL is on a seed's site. */
  isOnSite(url: URL): boolean {
    return this.seedsNear(url).some((seed) => isSameSite(seed.url, url))
  }

  /** Whether a URL lies where links may be followed, whatever the patterns say. */
  contains(url: URL): boolean {
    if (this.options.scope === 'any') return true
    const { href } = url
    return this.seedsNear(url).some(({ prefixes }) => prefixes.some((it) => href.startsWith(it)))
  }

  /** The rule that keeps a URL out, if one does. One that a seed lists may be anywhere on its site. */
  refusal(url: URL, isListed = false): string | undefined {
    if (this.seeds.has(url.href)) return undefined
    if (url.href.length > MAX_ID_LENGTH) return `it is over ${MAX_ID_LENGTH} characters long`
    if (!this.contains(url) && !(isListed && this.isOnSite(url))) {
      return `it is outside the scope, which is each seed's ${this.options.scope}`
    }
    const mayBeSitemap = isListed && /\.(?:xml|txt)\.gz$/i.test(url.pathname)
    if (neverText.test(url.pathname) && !pageAboutFile.test(url.pathname) && !mayBeSitemap) {
      return 'it is named like a file that holds no text'
    }
    return this.signOutRefusal(url) ?? this.patternRefusal(url)
  }

  /** Whether any page that is rendered may load scripts and data from this URL's origin. */
  servesScripts(url: URL): boolean {
    return this.isOnSite(url) || this.renderOrigins.some((origin) => isSameServer(origin, url))
  }

  signOutRefusal({ pathname, search, hash }: URL): string | undefined {
    const { form, cookies } = this.options
    const endsSession = (form || cookies) && signOut.test(pathname + search + hash)
    return endsSession ? 'it would end the session' : undefined
  }

  excludeRefusal(url: URL): string | undefined {
    const excluding = this.exclude.find(({ matches }) => matches(url))
    return excluding && `it matches the exclude pattern ${excluding.glob}`
  }

  patternRefusal(url: URL): string | undefined {
    const exclusion = this.excludeRefusal(url)
    if (exclusion) return exclusion
    const isIncluded = this.include.length === 0 || this.include.some((matches) => matches(url))
    return isIncluded ? undefined : 'it matches no include pattern'
  }

  /** Whether a URL is a seed, or an `include` pattern ends with its file name. */
  names(url: URL): boolean {
    const ending = url.pathname.slice(url.pathname.lastIndexOf('/'))
    const isNaming = (glob: string) => `/${glob}`.endsWith(ending) && compilePattern(glob)(url)
    return this.seeds.has(url.href) || (ending !== '/' && this.options.include.some(isNaming))
  }

  /** Follows a seed that redirects to HTTPS, to or from `www.`, or to its own folder. */
  follow(seed: Seed, target: URL): void {
    if (!isSameSite(seed.url, target)) return
    const isFolder = target.pathname.startsWith(`${seed.url.pathname}/`)
    const path = seed.url.pathname + (isFolder ? '/' : '')
    const origins = new Set([seed.url.origin, target.origin])
    const prefixes = [...origins].map((origin) => this.prefixOf(new URL(origin + path)))
    if (prefixes.join() === seed.prefixes.join()) return
    seed.prefixes = prefixes
    this.revision++
  }

  private prefixOf(url: URL): string {
    return this.options.scope === 'directory' ? new URL('.', url).href : `${url.origin}/`
  }
}
