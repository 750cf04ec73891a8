import type { Reply } from 'trawld/sdk/http'
import { assertWhole, mayBeText, type ReadReply, readReply } from 'trawld/sdk/web'
import { needsScripts, type Unread, withScripts } from './shells.ts'
import type { Attempt, Site } from './site.ts'

/** What asking for one URL gave. */
export interface Visit {
  reply: Reply
  unchanged?: boolean
  /** Set for a success that has changed and may hold text. What scripts made has no version. */
  content?: ReadReply & { version?: string }
  /** Set for a shell whose content was not read. */
  unread?: Unread
  /** What a page that was read may lack. */
  warning?: string
}

async function request(site: Site, url: URL, call: Attempt, known?: string): Promise<Visit> {
  // A redirect that only adds a session id or tracking to the URL leads to this same item.
  const isSameItem = (target: URL) => site.scope.normalize(target.href)?.href === url.href
  const { reply, unchanged, version } = await site.revalidator.follow(
    url,
    known,
    { signal: call.signal, wants: mayBeText },
    isSameItem,
  )
  reply.url = url
  assertWhole(reply)
  if (unchanged) return { reply, unchanged }
  if (!version || !mayBeText(reply)) return { reply }
  const content = Object.assign(readReply(reply, site.options), { version })
  if (!needsScripts(content.page, site.options)) return { reply, content }
  return withScripts(site, reply, content, call)
}

/** Asks for a URL unless it is at the `known` version. */
export function visit(site: Site, url: URL, call: Attempt, known?: string): Promise<Visit> {
  return site.signedIn(url, () => request(site, url, call, known))
}
