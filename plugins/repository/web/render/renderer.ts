import { isSignInPage } from 'trawld/sdk/web'
import type { FormOptions } from '../form.ts'
import type { SignInResult } from '../sign-in.ts'
import type { Attempt, Site } from '../site.ts'
import type { Visit } from '../visit.ts'
import { keepingAlive, pace, paceShell, robotsFor } from './pacing.ts'
import { type Rendered, Rendering, redirectTo, type Shell } from './rendering.ts'
import { ScriptCache } from './script-cache.ts'
import { SignIn } from './sign-in.ts'
import type { Tab } from './tab.ts'
import { TabPool } from './tab-pool.ts'
import type { Shared } from './traffic.ts'

/** Renders a site's pages in the machine's browser. It throws `NoBrowserError` if there is none. */
export class Renderer {
  private readonly tabs: TabPool
  private readonly shared: Shared

  constructor(private readonly site: Site) {
    this.tabs = new TabPool(site.options.userAgent)
    this.shared = { site, scripts: new ScriptCache(), longPolls: new Set() }
  }

  async render(shell: Shell, call: Attempt): Promise<Visit> {
    await paceShell(this.site, shell.reply.url, call)
    const rendered = await this.inTab(call, (tab) => this.renderIn(tab, shell, call))
    const moved = await this.movedTo(rendered, call)
    return moved ? redirectTo(moved, shell.reply) : rendered
  }

  signIn(form: FormOptions, signal: AbortSignal): Promise<SignInResult> {
    return this.tabs.use(signal, (tab) => {
      tab.isReusable = false
      return new SignIn(this.shared, tab, form, signal).run()
    })
  }

  async check(): Promise<void> {
    await this.tabs.check()
  }

  close(): Promise<void> {
    return this.tabs.close()
  }

  private renderIn(tab: Tab, shell: Shell, call: Attempt): Promise<Rendered> {
    return new Rendering(this.shared, tab, shell, call).run()
  }

  /** A browser that ends takes every tab with it, so a page gets a second try that costs it none. */
  private async inTab<T>(call: Attempt, task: (tab: Tab) => Promise<T>): Promise<T> {
    for (let isLastTry = false; ; isLastTry = true) {
      let used: Tab | undefined
      // Only the wait for a tab is kept off the item's clock.
      const heartbeat = () => used || call.heartbeat?.()
      const working = this.tabs.use(call.signal, (tab) => {
        used = tab
        return task(tab)
      })
      try {
        return await keepingAlive({ ...call, heartbeat }, working)
      } catch (error) {
        if (isLastTry || !used?.mayBeOthersFault) throw error
      }
    }
  }

  /**
   * The address that a page has given itself, if that is another item that can take its place.
   * Many servers know only the address that the application starts from.
   */
  private async movedTo({ reply, content, shownAt }: Rendered, call: Attempt) {
    const { site } = this
    const target = shownAt === undefined ? undefined : site.scope.normalize(shownAt)
    if (!target || isSignInPage(content?.page) || site.scope.refusal(target)) return undefined
    const { pathname, hash } = reply.url
    // A query that a page adds to its address holds its state, and may differ each time.
    if (target.pathname === pathname) {
      return target.hash.split('?', 1)[0] === hash.split('?', 1)[0] ? undefined : target
    }
    if ((await robotsFor(site, target, call))?.forbids(target)) return undefined
    await pace(site, target, call)
    const { status } = await site.client.request(target, { ...call, wants: () => false })
    return status === 200 ? target : undefined
  }
}
