import { headerCanonical } from 'trawld/sdk/web'
import type { Site } from './site.ts'
import type { Visit } from './visit.ts'

/** What a page's relative links start from. */
export function baseOf(site: Site, { reply, content }: Visit): URL {
  const base = content?.page?.base
  return (base && site.scope.normalize(base, reply.url.href)) || reply.url
}

/** The other URL in scope that a response names as its canonical one, if any. */
export function namedCanonical(site: Site, visit: Visit, isListed: boolean): URL | undefined {
  const { reply, content } = visit
  const inPage = content?.page?.canonical
  const href = inPage ?? headerCanonical(reply)
  // A page's `<base>` does not apply to its headers (RFC 8288, 3.1).
  const base = inPage ? baseOf(site, visit) : reply.url
  const url = href ? site.scope.normalize(href, base.href) : undefined
  return url && url.href !== reply.url.href && !site.scope.refusal(url, isListed) ? url : undefined
}
