import {
  type Item,
  type Log,
  type Outcome,
  PermanentError,
  type QueueService,
  StopRun,
} from 'trawld/sdk'
import { skipSensitive } from 'trawld/sdk/content'
import { isPermanentRedirect, placeOf, redirectTarget } from 'trawld/sdk/http'
import {
  hasSomethingToLose,
  isEmpty,
  isSignInPage,
  isSignInUrl,
  outcomeForStatus,
  StatusError,
} from 'trawld/sdk/web'
import { baseOf } from './canonical.ts'
import { Duplicates } from './duplicates.ts'
import { LinkResolver } from './links.ts'
import { isListed, MOVED_SEED } from './listed.ts'
import { mayBeListing, readListing } from './listings.ts'
import { LEADS_ON, leadTo, RedirectChains } from './redirects.ts'
import { describeMove } from './seed-redirects.ts'
import { allowingForScripts, MAX_REDIRECT_SECONDS } from './shells.ts'
import { shownByPage, shownByRedirect } from './shown.ts'
import type { Attempt, Site } from './site.ts'
import { trapIn } from './traps.ts'
import { outcomeFor } from './verdict.ts'
import { type Visit, visit } from './visit.ts'

/** This many indexed pages in a row that ask to sign in mean that the whole site does. */
const MAX_LOCKED_OUT = 5

/** Decides the outcome of each URL. */
export class Pages {
  private readonly links: LinkResolver
  private readonly duplicates: Duplicates
  private readonly chains: RedirectChains
  private readonly reportedTraps = new Set<string>()
  private lockedOut = 0

  constructor(
    private readonly site: Site,
    private readonly log: Log,
  ) {
    this.links = new LinkResolver(site.scope)
    this.duplicates = new Duplicates(site)
    this.chains = new RedirectChains(site)
  }

  async process(item: Item, call: Attempt, queue: QueueService): Promise<Outcome> {
    const { site } = this
    const url = new URL(item.id)
    await site.seedRedirects.followNear(url, call)
    const refusal =
      site.scope.refusal(url, isListed(item)) ??
      this.trap(url, item) ??
      (await site.admit(url, call))
    if (refusal) return this.skip(item, refusal)

    const result = await visit(site, url, call, item.version)
    const outcome = await this.judge(item, result, call, queue)
    const bytes = result.reply.body.length
    return bytes > 0 ? Object.assign(outcome, { bytes }) : outcome
  }

  private async judge(
    item: Item,
    result: Visit,
    call: Attempt,
    queue: QueueService,
  ): Promise<Outcome> {
    const { site } = this
    const { reply, content } = result
    const target = redirectTarget(reply)
    if (target) {
      const shown = shownByRedirect(target, isPermanentRedirect(reply))
      return { ...(await this.redirect(item, target, shown, call)), code: reply.status }
    }
    if (isSignInPage(content?.page)) return this.outcomeForSignInForm(item)
    if (result.unchanged || content) this.lockedOut = 0

    if (result.unchanged) return { status: 'unchanged', code: reply.status }
    if (isEmpty(reply)) {
      if (hasSomethingToLose(item)) throw new StatusError(reply, 'with nothing in it')
      return { ...this.skip(item, 'it is empty'), code: reply.status }
    }
    const listing = reply.status < 300 && (await readListing(site, item, result, call))
    if (listing) return { ...listing, code: reply.status }
    if (content) {
      const outcome = await this.read(item, result, content, call, queue)
      return allowingForScripts(Object.assign(outcome, { code: reply.status }), result, item, site)
    }
    if (reply.status < 300) {
      const reason = `${reply.mimeType} holds no text`
      return { status: 'skipped', reason, shown: reply.mimeType, code: reply.status }
    }
    const outcome = outcomeForStatus(reply, item)
    if (this.isUnindexedSeed(item)) throw new StatusError(reply)
    return outcome
  }

  private async read(
    item: Item,
    result: Visit,
    content: NonNullable<Visit['content']>,
    call: Attempt,
    queue: QueueService,
  ): Promise<Outcome> {
    const { scope, options } = this.site
    const { page, version } = content
    const base = baseOf(this.site, result)
    const hrefs = page?.refresh ? [...page.links, page.refresh.url] : (page?.links ?? [])
    const links = options.obeyRobots && content.nofollow ? [] : this.links.resolve(hrefs, base)

    const credential = page ? undefined : this.site.screen.byReply(result.reply)
    if (credential) return skipSensitive(credential, version)

    const refresh = page?.refresh
    const isRedirect = refresh && refresh.seconds <= MAX_REDIRECT_SECONDS
    const onward = isRedirect && scope.normalize(refresh.url, base.href)
    if (onward && onward.href !== item.id) {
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

    const read = { ...result, content }
    const verdict = await this.duplicates.judge(item, read, call, queue)
    return outcomeFor(verdict, item, read, links, scope)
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
    const leadsToSignIn = this.isSignInAddress(target)
    const wasOpen = item.indexed || (item.hadLinks && item.version !== undefined)
    if (leadsToSignIn && wasOpen && (await this.asksToSignIn(target, call)))
      return this.outcomeForSignInForm(item)

    const seed = site.scope.seeds.get(item.id)
    if (seed) {
      const fault = await site.seedRedirects.faultOf(seed, call)
      if (fault) throw new PermanentError(fault)
      if (!site.scope.contains(target) && target.pathname !== seed.url.pathname) {
        throw new PermanentError(describeMove(seed, target))
      }
    }
    await site.seedRedirects.followNear(target, call)
    const isMovedListing = seed && mayBeListing(target, await site.seedRedirects.follow(seed, call))
    const refusal = site.scope.refusal(target, isMovedListing || isListed(item))
    if (refusal) {
      const reason = `it redirects to ${placeOf(target)}: ${refusal}`
      return this.skip(item, reason, shown)
    }

    await this.chains.check(item, target, call)
    const link = leadTo(target, item, site.scope)
    const links = [isMovedListing ? { ...link, data: MOVED_SEED } : link]
    const reason = `it redirects to ${target.href}`
    return {
      status: 'container',
      reason,
      links,
      version: leadsToSignIn ? undefined : LEADS_ON,
      shown,
    }
  }

  private isSignInAddress(url: URL): boolean {
    return isSignInUrl(url) || url.pathname === this.site.session?.formUrl.pathname
  }

  private async asksToSignIn(target: URL, call: Attempt): Promise<boolean> {
    const { site } = this
    if (site.scope.refusal(target) || (await site.admit(target, call))) return true
    return isSignInPage((await visit(site, target, call)).content?.page)
  }

  /** A sign-in form says nothing of the page behind it, so that keeps its copy and its links. */
  private outcomeForSignInForm(item: Item): Outcome {
    const isExpected = !item.indexed && this.isSignInAddress(new URL(item.id))
    if (isExpected || !hasSomethingToLose(item)) return this.skip(item, 'it is a sign-in form')
    const message = `${item.id} now asks to sign in; check the job's credentials`
    if (item.indexed) this.lockedOut++
    throw this.lockedOut < MAX_LOCKED_OUT ? new PermanentError(message) : new StopRun(message)
  }

  private skip(item: Item, reason: string, shown?: string): Outcome {
    if (this.isUnindexedSeed(item)) throw new PermanentError(`the seed is not crawled: ${reason}`)
    return { status: 'skipped', reason, shown }
  }

  /** Skipping such a seed would be a silent success with no pages, so it fails instead. */
  private isUnindexedSeed(item: Item): boolean {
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
