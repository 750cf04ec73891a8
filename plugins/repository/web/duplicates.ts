import { type Item, type QueueService, RetryLater, StopRun } from 'trawld/sdk'
import { redirectTarget } from 'trawld/sdk/http'
import { isSignInPage } from 'trawld/sdk/web'
import { namedCanonical } from './canonical.ts'
import { isListed } from './listed.ts'
import { looksLikeListing } from './listing-file.ts'
import { addsNothing, isSameText } from './same-text.ts'
import type { Attempt, Site } from './site.ts'
import { preferredSpellings } from './spellings.ts'
import type { Read, Verdict } from './verdict.ts'
import { type Visit, visit } from './visit.ts'

const MAX_REDIRECTS = 5
/** Many pages may name one canonical URL, so the last few are kept for a moment. */
const MAX_KEPT = 16
const MAX_KEPT_BYTES = 1_000_000
const KEPT_MS = 10_000

function isSamePage(one: Read, other: Read): boolean {
  const [page, otherPage] = [one.content.page, other.content.page]
  if (!page || !otherPage) return one.reply.body.equals(other.reply.body)
  return (
    isSameText(page.title ?? '', otherPage.title ?? '') && isSameText(page.text, otherPage.text)
  )
}

function isDocument(result: Visit): result is Read {
  const { content, reply } = result
  if (!content || result.unread || content.noindex || looksLikeListing(reply)) return false
  const { page } = content
  return !page || (!page.refresh && Boolean(page.text || page.title) && !isSignInPage(page))
}

/** Finds out whether a page duplicates its canonical URL, or another spelling of its own. */
export class Duplicates {
  private readonly kept = new Map<string, { until: number; read: Read }>()

  constructor(private readonly site: Site) {}

  async judge(item: Item, page: Read, call: Attempt, queue: QueueService): Promise<Verdict> {
    const named = namedCanonical(this.site, page, isListed(item))
    const verdict: Verdict = named
      ? await this.byCanonical(named, item, page, call)
      : { dependsOn: [] }
    if (verdict.original) return verdict

    // Only a spelling that the job has come across is asked for, so a site with one pays nothing.
    const ids = preferredSpellings(page.reply.url).filter((id) => id !== named?.href)
    const found = ids.length > 0 ? await queue.findDocuments(ids) : []
    for (const id of ids) {
      const other = found.includes(id) ? await this.read(new URL(id), item, call) : undefined
      if (!other || !isDocument(other)) {
        verdict.dependsOn.push({ id })
        continue
      }
      // One that names another canonical URL may itself give way, perhaps to this page.
      const onward = namedCanonical(this.site, other, isListed(item))
      const duplicate = (!onward || onward.href === named?.href) && isSamePage(page, other)
      verdict.dependsOn.push({ id, version: other.content.version, duplicate })
      if (duplicate) return { ...verdict, original: other.reply.url }
    }
    return verdict
  }

  /** Sites name canonical URLs that are missing, that lead back, or that say something else. */
  private async byCanonical(url: URL, item: Item, page: Read, call: Attempt): Promise<Verdict> {
    const other = await this.readCanonical(url, item, call)
    if (!other) return { dependsOn: [], isProvisional: true }
    const { href } = other.reply.url
    const onward = namedCanonical(this.site, other, isListed(item))
    // Of two pages that name each other, the one with the lower id is the document.
    const isFinal = !onward || (onward.href === item.id && href < item.id)
    const duplicate = isFinal && this.standsIn(other, page)
    return {
      original: duplicate ? other.reply.url : undefined,
      canonical: url,
      dependsOn: [{ id: href, version: other.content.version, duplicate }],
      isProvisional: href !== url.href,
    }
  }

  private standsIn(canonical: Read, page: Read): boolean {
    const [text, otherText] = [page.content.page?.text, canonical.content.page?.text]
    if (!text || !otherText) return isSamePage(page, canonical)
    // A home page may quote the whole of another page, and is still no place to send its readers.
    const { href, pathname } = canonical.reply.url
    const isHome = pathname === '/' || this.site.scope.seeds.has(href)
    const isVariant = pathname === page.reply.url.pathname
    return isHome && !isVariant ? isSameText(text, otherText) : addsNothing(text, otherText)
  }

  private async readCanonical(start: URL, item: Item, call: Attempt): Promise<Read | undefined> {
    let url: URL | undefined = start
    for (let count = 0; url && url.href !== item.id && count <= MAX_REDIRECTS; count++) {
      const kept = this.kept.get(url.href)
      if (kept && kept.until > Date.now()) return kept.read
      const result = await this.read(url, item, call)
      if (result && isDocument(result)) return this.keep(result)
      const target = result && redirectTarget(result.reply)
      url = target && this.site.scope.normalize(target.href)
    }
    return undefined
  }

  private keep(read: Read): Read {
    if (read.reply.body.length > MAX_KEPT_BYTES) return read
    if (this.kept.size >= MAX_KEPT) this.kept.clear()
    this.kept.set(read.reply.url.href, { until: Date.now() + KEPT_MS, read })
    return read
  }

  /** Another URL's failure is its own, and leaves the page at hand a document. */
  private async read(url: URL, item: Item, call: Attempt): Promise<Visit | undefined> {
    const { site } = this
    const { scope } = site
    const onlyGivesLinks = scope.seeds.has(url.href) && scope.patternRefusal(url)
    if (onlyGivesLinks || scope.refusal(url, isListed(item))) return undefined
    if (await site.admit(url, call)) return undefined
    return visit(site, url, call).catch((error) => {
      const isBusy = error instanceof RetryLater && error.pauseBin
      if (isBusy || error instanceof StopRun || call.signal.aborted) throw error
      return undefined
    })
  }
}
