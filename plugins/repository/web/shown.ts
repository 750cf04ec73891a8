import { createHash } from 'node:crypto'
import { placeOf } from 'trawld/sdk/http'
import type { Visit } from './visit.ts'

// What a site showed in place of a document. Many pages that show one thing are an outage.

/** A page's text. Any other file is told apart by its bytes. */
export function shownByPage({ reply, content }: Visit): string {
  const page = content?.page
  if (page) return page.text || page.title || 'a page with no text'
  return `a file with the hash ${createHash('sha256').update(reply.body).digest('base64url')}`
}

/**
 * Where a redirect leads. A temporary one often names the page that it came from in its query.
 * In a permanent one the query may be what tells the new addresses apart.
 */
export function shownByRedirect(target: URL, isPermanent: boolean): string {
  return `a redirect to ${placeOf(target)}${isPermanent ? target.search : ''}`
}
