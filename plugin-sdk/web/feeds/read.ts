import type { Feed } from './feed.ts'

/** Reads RSS, Atom or JSON Feed that came from `url`, and throws for anything else. */
export async function readFeed(text: string, url: URL): Promise<Feed> {
  // The parser is large, and most crawls meet no feed.
  const { parse } = await import('./formats.ts')
  return parse(text, url.href)
}
