import { basicAuth, isSameServer, lowerCaseNames } from 'trawld/sdk/http'
import type { Options } from './options.ts'

/** The fixed credentials and headers, and the origins that may see them. */
export class Credentials {
  private readonly origins: URL[]
  private readonly headers: Record<string, string>

  constructor({ urls, credentialOrigins, basic, bearer, headers, cookies }: Options) {
    this.origins = (credentialOrigins ?? urls.slice(0, 1)).map((url) => new URL(url))
    this.headers = lowerCaseNames(headers)
    if (bearer) this.headers.authorization = `Bearer ${bearer}`
    if (basic) this.headers.authorization = basicAuth(basic.username, basic.password)
    if (cookies) {
      const pairs = Object.entries(cookies).map(([name, value]) => `${name}=${value}`)
      this.headers.cookie = pairs.join('; ')
    }
  }

  belongTo(url: URL): boolean {
    return this.origins.some((origin) => isSameServer(origin, url))
  }

  /** The headers for a request, given the cookies that a session and a rendered page have for it. */
  headersFor(url: URL, sessionCookies?: string, pageCookies?: string): Record<string, string> {
    const headers = this.belongTo(url) ? this.headers : {}
    if (!sessionCookies && !pageCookies) return headers
    // The page began with the others, so its values are the newest.
    const own = new Set(parseCookies(pageCookies).map(({ name }) => name))
    const others = [...splitCookies(headers.cookie), ...splitCookies(sessionCookies)]
    const kept = others.filter((pair) => !own.has(parseCookie(pair).name))
    return { ...headers, cookie: [...kept, ...splitCookies(pageCookies)].join('; ') }
  }
}

const splitCookies = (header?: string) => (header ? header.split('; ') : [])

function parseCookie(pair: string) {
  const at = pair.indexOf('=')
  return { name: pair.slice(0, Math.max(at, 0)), value: pair.slice(at + 1) }
}

/** The cookies in a `Cookie` header. */
export const parseCookies = (header?: string) => splitCookies(header).map(parseCookie)
