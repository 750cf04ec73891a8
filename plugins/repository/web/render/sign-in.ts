import type { Cookie } from 'playwright-core'
import { type HtmlPage, readHtml } from 'trawld/sdk/content'
import { isSignInPage } from 'trawld/sdk/web'
import type { FormOptions } from '../form.ts'
import type { SignInResult } from '../sign-in.ts'
import { type Fault, foreignFault, notFetched } from './faults.ts'
import { READ_STORAGE, type WebStorage } from './page-script.ts'
import { saysDenied } from './placeholders.ts'
import type { BrowserRequest, Tab } from './tab.ts'
import { type Policy, type Shared, Traffic } from './traffic.ts'
import { typeAndSubmit } from './typing.ts'
import { Watcher } from './watcher.ts'

/** The state holds 64 kB in all, and a token is never among the largest values. */
const MAX_STORAGE_BYTES = 20_000

/** Fills in a form that needs scripts, as a person would. */
export class SignIn implements Policy {
  private readonly traffic: Traffic
  private readonly signal: AbortSignal
  private hasTyped = false
  /** The origin of a request that was stopped, since it may have held the password. */
  private stopped: string | undefined

  constructor(
    private readonly shared: Shared,
    private readonly tab: Tab,
    private readonly form: FormOptions,
    signal: AbortSignal,
  ) {
    this.traffic = new Traffic(shared, this, { signal })
    this.signal = AbortSignal.any([signal, tab.signal])
  }

  isOwn(url: URL): boolean {
    return this.shared.site.mayHaveCredentials(url)
  }

  async refusal({ url, type, body }: BrowserRequest): Promise<Fault | undefined> {
    const { scope } = this.shared.site
    const signOut = type === 'Document' ? undefined : scope.signOutRefusal(url)
    if (signOut) return { severity: 'minor', error: notFetched(url, signOut) }
    if (this.isOwn(url)) return undefined
    if (!this.hasTyped && type !== 'Document' && scope.servesScripts(url)) return undefined
    // Once the password is in the page, any request could carry it.
    if (this.hasTyped && (body || !this.stopped)) this.stopped = url.origin
    return foreignFault(url)
  }

  async run(): Promise<SignInResult> {
    const { tab, traffic } = this
    const watcher = this.watchWhile((html) => !/<input[^>]* type="password"/i.test(html))
    const url = new URL(this.form.url)
    try {
      await watcher.inTime(tab.reset(url, this.shared.site.profileFor(url)))
      await watcher.inTime(tab.load(url, traffic))
      const before = await watcher.settle()
      this.assertAnswered()
      if (before.read.isPending) return this.refuse('it has no form with a password field')

      this.hasTyped = true
      await watcher.inTime(typeAndSubmit(tab.page, this.form))
      traffic.progressAt = traffic.stopwatch.elapsed
      const isDenied = () => this.denial() !== undefined
      const { look, read } = await this.watchWhile((_, page) => isSignInPage(page)).settle(isDenied)
      this.assertAnswered()
      if (read.isPending || isDenied() || saysDenied(read.text))
        return { refusal: this.whyRefused() }
      const storage = await watcher.inTime(tab.evaluate<WebStorage>(READ_STORAGE))
      const cookies = await watcher.inTime(tab.page.context().cookies())
      const values = {
        localStorage: smallest(storage.localStorage),
        sessionStorage: smallest(storage.sessionStorage),
      }
      return {
        cookies: cookies.map(asSetCookie),
        storage: { origin: new URL(look.url).origin, values },
      }
    } finally {
      traffic.end()
    }
  }

  private watchWhile(isPending: (html: string, page: HtmlPage) => boolean) {
    return new Watcher(this.tab, this.traffic, this.shared.site.options, this.signal, (html) => {
      const page = readHtml(html)
      return { text: page.text, isPending: isPending(html, page) }
    })
  }

  /** A server that is down has refused nothing, so another try is safe. */
  private assertAnswered(): void {
    const [worst] = this.traffic.faults
    if (worst?.severity === 'fatal') throw worst.error
    const [unanswered] = this.traffic.awaited
    if (unanswered?.body) throw new Error(`${unanswered.url.origin} did not answer the sign-in`)
  }

  /** The fault of a post that the site answered with 401 or 403. */
  private denial(): Fault | undefined {
    return this.traffic.faults.find(({ status, method }) => {
      return method === 'POST' && (status === 401 || status === 403) && this.hasTyped
    })
  }

  private whyRefused(): string {
    const advice = 'check the user name and password'
    const denial = this.denial()
    if (denial) return `${denial.error.message}; ${advice}`
    if (!this.stopped) return `it did not let the user in; ${advice}`
    return `it did not let the user in; ${advice}, or add ${this.stopped} to credentialOrigins if the form is sent there`
  }

  private refuse(reason: string): SignInResult {
    const [fault] = this.traffic.faults
    return { refusal: fault ? `${reason}, and ${fault.error.message}` : reason }
  }
}

function smallest(entries: [string, string][]): [string, string][] {
  const sizeOf = (entry: [string, string]) => Buffer.byteLength(JSON.stringify(entry))
  let total = 0
  return entries
    .toSorted((a, b) => sizeOf(a) - sizeOf(b))
    .filter((entry) => {
      total += sizeOf(entry)
      return total <= MAX_STORAGE_BYTES
    })
}

function asSetCookie({ name, value, domain, path, secure, httpOnly }: Cookie) {
  const isHostOnly = !domain.startsWith('.')
  const attributes = [!isHostOnly && `Domain=${domain}`, secure && 'Secure', httpOnly && 'HttpOnly']
  const header = [`${name}=${value}`, `Path=${path}`, ...attributes.filter(Boolean)].join('; ')
  return { header, url: `https://${isHostOnly ? domain : domain.slice(1)}${path}` }
}
