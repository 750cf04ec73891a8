import type { Scope } from './scope.ts'

const MAX_CACHED = 50_000
const MAX_CACHED_LENGTH = 300
/** Links such as `?page=2`. Any other means the same from every page in a directory. */
const dependsOnPage = /^$|^[^!-~]|^[?#]|^https?:(?!\/\/)/i
/** With `../` before it, such a link means what it would by itself from the directory above. */
const plainPath = /^[\w.-][\w./-]*$/

/** A page's directory and each one above it, nearest first. */
function directoriesOf({ origin, pathname }: URL): string[] {
  const directories: string[] = []
  for (let at = 0; at >= 0; at = pathname.indexOf('/', at + 1)) {
    directories.push(origin + pathname.slice(0, at + 1))
  }
  return directories.reverse()
}

/** Turns a page's links into ids. Pages repeat each other's links, so verdicts are cached. */
export class LinkResolver {
  /** Ids by directory, and then by link. An empty id stands for a link that is not followed. */
  private readonly byDirectory = new Map<string, Map<string, string>>()
  private cached = 0
  private revision = 0

  constructor(private readonly scope: Scope) {}

  /** The ids, each once, of the links that are in scope. */
  resolve(hrefs: string[], base: URL): string[] {
    if (this.revision !== this.scope.revision || this.cached > MAX_CACHED) {
      this.byDirectory.clear()
      this.cached = 0
      this.revision = this.scope.revision
    }
    const caches = directoriesOf(base).map((directory) => this.cacheOf(directory))
    const ids = new Set<string>()
    for (const href of hrefs) {
      let up = 0
      while (up < caches.length - 1 && href.startsWith('../', up * 3)) up++
      if (up > 0 && !plainPath.test(href.slice(up * 3))) up = 0
      const cache = caches[up] as Map<string, string>
      const rest = href.slice(up * 3)
      const id = cache.get(rest) ?? this.keep(cache, rest, this.idOf(href, base.href))
      if (id) ids.add(id)
    }
    return [...ids]
  }

  private cacheOf(directory: string): Map<string, string> {
    let cache = this.byDirectory.get(directory)
    if (!cache) {
      cache = new Map()
      this.byDirectory.set(directory, cache)
      this.cached++
    }
    return cache
  }

  private keep(cache: Map<string, string>, link: string, id: string): string {
    if (link.length > MAX_CACHED_LENGTH || dependsOnPage.test(link)) return id
    // A copy, since a slice would keep the whole of its page in memory.
    cache.set(Buffer.from(link).toString(), id)
    this.cached++
    return id
  }

  private idOf(href: string, base: string): string {
    const url = this.scope.normalize(href, base)
    return url && !this.scope.refusal(url) ? url.href : ''
  }
}
