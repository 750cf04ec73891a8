import { PermanentError } from 'trawld/sdk'
import { headerCanonical, isSignInPage, mayBeText, readReply } from 'trawld/sdk/web'
import type { Attempt, Site } from './site.ts'
import type { Visit } from './visit.ts'

/** What a page's relative links start from. */
export function baseOf(site: Site, { reply, content }: Visit): URL {
  const base = content?.page?.base
  return (base && site.scope.normalize(base, reply.url.href)) || reply.url
}

/** The other URL in scope that a response names as its canonical one, if any. */
export function namedCanonical(site: Site, visit: Visit): URL | undefined {
  const { reply, content } = visit
  const inPage = content?.page?.canonical
  const href = inPage ?? headerCanonical(reply)
  // A page's `<base>` does not apply to its headers (RFC 8288, 3.1).
  const base = inPage ? baseOf(site, visit) : reply.url
  const url = href ? site.scope.normalize(href, base.href) : undefined
  return url && url.href !== reply.url.href && !site.scope.refusal(url) ? url : undefined
}

/** What another URL holds, if it is a document in its own right. */
async function readOther(site: Site, url: URL, page: Visit, call: Attempt) {
  if (await site.admit(url, call)) return undefined
  const reply = await site.follow(url, { ...call, wants: mayBeText }).catch((error) => {
    if (!(error instanceof PermanentError)) throw error
  })
  if (!reply || !mayBeText(reply) || reply.url.href === page.reply.url.href) return undefined

  const content = { ...readReply(reply, site.options), version: '' }
  if (content.noindex || content.page?.refresh || content.page?.text === '') return undefined
  return isSignInPage(content.page) ? undefined : { reply, content }
}

/**
 * Whether the canonical URL really is a document that can stand in for the page. Sites name ones
 * that are missing, that lead back, or that are simply the home page.
 */
export async function standsIn(site: Site, url: URL, page: Visit, call: Attempt): Promise<boolean> {
  const other = await readOther(site, url, page, call)
  if (!other) return false
  const onward = namedCanonical(site, other)
  // Of two pages that name each other, the one with the lower id is the document.
  if (onward) return onward.href === page.reply.url.href && other.reply.url.href < onward.href
  const isHome = url.href === `${url.origin}/` || site.scope.seeds.has(url.href)
  return !isHome || other.content.page?.text === page.content?.page?.text
}
