import { PermanentError } from 'trawld/sdk'
import { decodeMarkup } from 'trawld/sdk/content'
import { placeOf, type Reply } from 'trawld/sdk/http'
import { assertWhole, type Feed, type Revalidator, readFeed, StatusError } from 'trawld/sdk/web'

const accept = 'application/atom+xml, application/rss+xml, application/feed+json, */*;q=0.8'

/** Asks for a page of a feed unless it is at the `known` version, and throws if there is none. */
export async function download(client: Revalidator, url: URL, signal: AbortSignal, known?: string) {
  const result = await client.follow(url, known, { signal, headers: { accept } })
  const { reply, unchanged } = result
  if (unchanged) return result
  assertWhole(reply)
  if (reply.status >= 300) throw new StatusError(reply)
  if (reply.body.length === 0) throw new StatusError(reply, 'with nothing in it')
  return result
}

export async function parse(url: URL, reply: Reply): Promise<Feed> {
  try {
    return await readFeed(decodeMarkup(reply.body, reply.charset), reply.url)
  } catch (error) {
    const cause = reply.mimeType === 'text/html' ? 'it is a web page' : (error as Error).message
    throw new PermanentError(`${placeOf(url)} is not a readable RSS, Atom or JSON feed: ${cause}`)
  }
}
