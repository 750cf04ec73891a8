import { type Item, type Log, type Outcome, PermanentError, StopRun } from 'trawld/sdk'
import { skipSensitive } from 'trawld/sdk/content'
import { isPermanentRedirect, redirectTarget } from 'trawld/sdk/http'
import {
  hasSomethingToLose,
  isEmpty,
  isSignInPage,
  isSignInUrl,
  outcomeForStatus,
  StatusError,
} from 'trawld/sdk/web'
import { baseOf, namedCanonical, standsIn } from './canonical.ts'
import { LinkResolver } from './links.ts'
import { allowingForScripts, MAX_REDIRECT_SECONDS } from './shells.ts'
import { shownByPage, shownByRedirect } from './shown.ts'
import { type Attempt, describeStraying, type Site } from './site.ts'
import { trapIn } from './traps.ts'
import { type Visit, visit } from './visit.ts'

/** This many indexed pages in a row that ask to sign in mean that the whole site does. */
const MAX_LOCKED_OUT = 5
const MAX_REMEMBERED_REDIRECTS = 10_000
/** The version of an item that leads to another. No response has it, so it is always fetched. */
const LEADS_ON = 'leads on'

/** Decides the outcome of each URL. */
export class Pages {
  private readonly links: LinkResolver
  private readonly redirectTargets = new Set<string>()
  private readonly reportedTraps = new Set<string>()
  private lockedOut = 0

  constructor(
    private readonly site: Site,
    private readonly log: Log,
  ) {
    this.links = new LinkResolver(site.scope)
  }

  async process(item: Item, call: Attempt): Promise<Outcome> {
    const { site } = this
    const url = new URL(item.id)
    await site.locateSeedsNear(url, call)
    const refusal = site.scope.refusal(url) ?? this.trap(url, item) ?? (await site.admit(url, call))
    if (refusal) return this.nothingAt(item, refusal)

    const result = await visit(site, url, call, item.version)
    const { reply, content } = result
    const target = redirectTarget(reply)
    if (target) {
      const shown = shownByRedirect(target, isPermanentRedirect(reply))
      return { ...(await this.redirect(item, target, shown, call)), code: reply.status }
    }
    if (isSignInPage(content?.page)) return this.signInWall(item)
    if (result.unchanged || content) this.lockedOut = 0

    if (result.unchanged) return { status: 'unchanged', code: reply.status }
    if (isEmpty(reply)) {
      if (hasSomethingToLose(item)) throw new StatusError(reply, 'with nothing in it')
      return { ...this.nothingAt(item, 'it is empty'), code: reply.status }
    }
    if (content) {
      const outcome = await this.read(item, result, content, call)
      return allowingForScripts(Object.assign(outcome, { code: reply.status }), result, item, site)
    }
    if (reply.status < 300) {
      const reason = `${reply.mimeType} holds no text`
      return { status: 'skipped', reason, shown: reply.mimeType, code: reply.status }
    }
    const outcome = outcomeForStatus(reply, item)
    if (this.isBarrenSeed(item)) throw new StatusError(reply)
    return outcome
  }

  private async read(
    item: Item,
    result: Visit,
    content: NonNullable<Visit['content']>,
    call: Attempt,
  ): Promise<Outcome> {
    const { scope, options } = this.site
    const { page, document, version } = content
    const base = baseOf(this.site, result)
    const hrefs = page?.refresh ? [...page.links, page.refresh.url] : (page?.links ?? [])
    const links = options.obeyRobots && content.nofollow ? [] : this.links.resolve(hrefs, base)

    const credential = page ? undefined : this.site.screen.byReply(result.reply)
    if (credential) return skipSensitive(credential, version)

    const onward = page?.refresh && scope.normalize(page.refresh.url, base.href)
    if (
      onward &&
      onward.href !== item.id &&
      Number(page.refresh?.seconds) <= MAX_REDIRECT_SECONDS
    ) {
      const outcome = await this.redirect(item, onward, shownByRedirect(onward, false), call)
      return {
        ...outcome,
        links: [...(outcome.links ?? []), ...links.filter((id) => id !== onward.href)],
      }
    }
    if (options.obeyRobots && content.noindex) {
      return {
        status: 'skipped',
        reason: 'it is marked noindex',
        links,
        version,
        shown: shownByPage(result),
      }
    }
    if (page && !page.text && !page.title) {
      return {
        status: 'skipped',
        reason: 'it has no text',
        links,
        version,
        shown: shownByPage(result),
      }
    }
    if (scope.seeds.has(item.id) && scope.patternRefusal(result.reply.url)) {
      return { status: 'container', links, version }
    }

    const canonical = namedCanonical(this.site, result)
    if (!canonical) return { status: 'ok', document, links, version }
    // What this page is depends on another, so it has no version and is judged on every run.
    if (!(await standsIn(this.site, canonical, result, call))) {
      return { status: 'ok', document, links }
    }
    const others = links.filter((id) => id !== canonical.href)
    return {
      status: 'container',
      links: [{ id: canonical.href, linkType: 'redirect' }, ...others],
      version: LEADS_ON,
      shown: shownByPage(result),
    }
  }

  private async redirect(
    item: Item,
    location: URL,
    shown: string,
    call: Attempt,
  ): Promise<Outcome> {
    const { site } = this
    const target = site.scope.normalize(location.href) as URL
    // A link such as "My account" always leads to signing in. It gets no version, which tells it
    // from a list or a redirect that has only now begun to.
    const isWayIn = this.isWayIn(target)
    const wasOpen = item.indexed || (item.hadLinks && item.version !== undefined)
    if (isWayIn && wasOpen && (await this.asksToSignIn(target, call))) return this.signInWall(item)

    const seed = site.scope.seeds.get(item.id)
    if (seed) {
      const straying = await site.strayingOf(seed, call)
      if (straying) throw new PermanentError(straying)
      if (!site.scope.contains(target) && target.pathname !== seed.url.pathname) {
        throw new PermanentError(describeStraying(seed, target))
      }
    }
    await site.locateSeedsNear(target, call)
    const refusal = site.scope.refusal(target)
    if (refusal) {
      const reason = `it redirects to ${target.origin}${target.pathname}: ${refusal}`
      return this.nothingAt(item, reason, shown)
    }

    await this.checkChain(item, target, call)
    const links = [{ id: target.href, linkType: 'redirect' }]
    return { status: 'container', links, version: isWayIn ? undefined : LEADS_ON, shown }
  }

  /** Throws for redirects without end. A lone redirect, the usual kind, costs no extra request. */
  private async checkChain(item: Item, target: URL, call: Attempt): Promise<void> {
    const isChained = this.redirectTargets.has(item.id)
    if (this.redirectTargets.size >= MAX_REMEMBERED_REDIRECTS) this.redirectTargets.clear()
    this.redirectTargets.add(target.href)
    // An indexed page is checked too, since it would lose its copy to a loop.
    if (!(isChained || item.indexed) || (await this.site.admit(target, call))) return
    await this.site.follow(target, { ...call, wants: () => false })
  }

  private isWayIn(url: URL): boolean {
    return isSignInUrl(url) || url.pathname === this.site.session?.formUrl.pathname
  }

  private async asksToSignIn(target: URL, call: Attempt): Promise<boolean> {
    const { site } = this
    if (site.scope.refusal(target) || (await site.admit(target, call))) return true
    return isSignInPage((await visit(site, target, call)).content?.page)
  }

  /** A sign-in form says nothing of the page behind it, so that keeps its copy and its links. */
  private signInWall(item: Item): Outcome {
    const isExpected = !item.indexed && this.isWayIn(new URL(item.id))
    if (isExpected || !hasSomethingToLose(item)) return this.nothingAt(item, 'it is a sign-in form')
    const message = `${item.id} now asks to sign in; check the job's credentials`
    if (item.indexed) this.lockedOut++
    throw this.lockedOut < MAX_LOCKED_OUT ? new PermanentError(message) : new StopRun(message)
  }

  private nothingAt(item: Item, reason: string, shown?: string): Outcome {
    if (this.isBarrenSeed(item)) throw new PermanentError(`the seed is not crawled: ${reason}`)
    return { status: 'skipped', reason, shown }
  }

  /** Skipping such a seed would be a silent success with no pages, so it fails instead. */
  private isBarrenSeed(item: Item): boolean {
    return !item.indexed && this.site.scope.seeds.has(item.id)
  }

  private trap(url: URL, item: Item): string | undefined {
    const trap = trapIn(url)
    if (!trap || this.site.scope.seeds.has(item.id)) return undefined
    if (!this.reportedTraps.has(url.origin)) {
      this.reportedTraps.add(url.origin)
      this.log.warn(`stopped at a crawler trap, ${item.id.slice(0, 200)}: ${trap}`)
    }
    return `a crawler trap: ${trap}`
  }
}
