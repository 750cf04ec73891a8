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

  /** The headers for a request, given the cookies that a session has for it. */
  headersFor(url: URL, sessionCookies?: string): Record<string, string> {
    const headers = this.belongTo(url) ? this.headers : {}
    if (!sessionCookies) return headers
    return { ...headers, cookie: [headers.cookie, sessionCookies].filter(Boolean).join('; ') }
  }
}
