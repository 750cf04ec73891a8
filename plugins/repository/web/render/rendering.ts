import { setTimeout as sleep } from 'node:timers/promises'
import type { HtmlPage } from 'trawld/sdk/content'
import { isGone, placeOf, type Reply } from 'trawld/sdk/http'
import { isSignInPage, type ReadReply, readReply } from 'trawld/sdk/web'
import type { Attempt } from '../site.ts'
import type { Visit } from '../visit.ts'
import { PagePolicy } from './page-policy.ts'
import type { Look } from './page-script.ts'
import { isPlaceholder, saysNotFound } from './placeholders.ts'
import type { Tab } from './tab.ts'
import { type Shared, Traffic } from './traffic.ts'
import { isStillShell, mayLackContent, renderError } from './verdict.ts'
import { type Reading, Watcher } from './watcher.ts'

/** How long a page is given to show an error, once its requests have been failed. */
const REACTION_MS = 500

/** A page as it was served. */
export interface Shell {
  reply: Reply
  page: HtmlPage
}

/** A page once its scripts have run. */
export interface Rendered extends Visit {
  /** The address that it then showed, which its scripts may have rewritten. */
  shownAt?: string
}

interface Read extends Reading {
  reply: Reply
  content: ReadReply
  page: HtmlPage
}

/** A made-up redirect, for a page whose scripts only go to another address. */
export function redirectTo({ href }: URL, shell: Reply): Visit {
  return { reply: { ...shell, status: 302, headers: { location: href } } }
}

/** Renders one page in a tab. */
export class Rendering {
  private readonly policy: PagePolicy
  private readonly traffic: Traffic
  private readonly watcher: Watcher<Read>

  constructor(
    private readonly shared: Shared,
    private readonly tab: Tab,
    private readonly shell: Shell,
    call: Attempt,
  ) {
    const { site } = shared
    const signal = AbortSignal.any([call.signal, tab.signal])
    this.policy = new PagePolicy(site, shell.reply, call)
    this.traffic = new Traffic(shared, this.policy, call)
    this.watcher = new Watcher(tab, this.traffic, site.options, signal, (html) => this.read(html))
  }

  async run(): Promise<Rendered> {
    const { tab, traffic, watcher, policy } = this
    const { url } = this.shell.reply
    try {
      await watcher.inTime(tab.reset(url, this.shared.site.profileFor(url)))
      await watcher.inTime(tab.load(url, traffic))
      const { look, read } = await watcher.settle(() => policy.destination !== undefined)
      const fatal = traffic.faults.filter(({ severity }) => severity === 'fatal')
      if (fatal.length > 0) throw renderError(fatal)
      if (policy.destination) return redirectTo(policy.destination, this.shell.reply)
      if (watcher.isOverdue) await this.assertWhole(read)
      return this.judge(look, read)
    } finally {
      traffic.end()
    }
  }

  private read(html: string): Read {
    // The shell's date says nothing of what its scripts fetch.
    const { 'last-modified': _, ...headers } = this.shell.reply.headers
    const body = Buffer.from(`<!doctype html>${html}`)
    const reply = { ...this.shell.reply, headers, body, mimeType: 'text/html', charset: 'utf-8' }
    const content = readReply(reply, this.shared.site.options)
    const page = content.page as HtmlPage
    return { reply, content, page, text: page.text, isPending: isStillShell(page, this.shell.page) }
  }

  /** A request with no end is a long poll if the page has content, and keeps it when that fails. */
  private async assertWhole(read: Read): Promise<void> {
    const { traffic } = this
    const unanswered = [...traffic.awaited]
    const needed = unanswered.filter(({ url }) => this.policy.isOwn(url))
    const [first] = needed.length > 0 || !read.isPending ? needed : unanswered
    if (!first) return
    traffic.end()
    await sleep(REACTION_MS)
    const after = await this.watcher.look()
    const isData = needed.every(({ type }) => type !== 'Script' && type !== 'Document')
    if (read.isPending || read.page.isShell || !isData || after?.read.text !== read.text) {
      throw new Error(`it could not be rendered: ${placeOf(first.url)} did not answer in time`)
    }
    traffic.noteLongPolls(unanswered)
  }

  private judge(look: Look, { reply, content, page }: Read): Rendered {
    const { faults } = this.traffic
    const shell = this.shell.page
    const statuses = faults.flatMap(({ status }) => status ?? [])
    // An application's data answers for its pages, since the server gives the shell to any path.
    if (this.shared.site.session && statuses.includes(401) && !isSignInPage(page)) {
      return { reply: { ...reply, status: 401 } }
    }
    if (statuses.some(isGone) && saysNotFound(page.text))
      return { reply: { ...reply, status: 404 } }
    if (!isSignInPage(page) && mayLackContent(page, shell, faults)) throw renderError(faults)

    page.links = [...new Set([...page.links, ...look.routes, ...shell.links])]
    const isMenu = page.text === '' && page.links.length > shell.links.length
    const rendered: Rendered = { reply, content, shownAt: look.url }
    if (shell.isShell && isPlaceholder(page.text) && !page.asksForPassword && !isMenu) {
      rendered.unread = { reason: 'its scripts ran, and gave it no text', keepsCopy: true }
    }
    const notable = faults.find(({ isNotable }) => isNotable)
    if (notable) rendered.warning = `its text may not be whole, since ${notable.error.message}`
    return rendered
  }
}
