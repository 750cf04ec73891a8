/** Comments, a declaration, a style sheet and a doctype may come before the root element. */
const PROLOG = /<!--.*?-->|<\?.*?\?>|<!doctype[^[>]*(?:\[.*?\])?\s*>|[\s\ufeff]+/isy

/** The lower-case name of the root element of an XML text, without its prefix. */
export function rootElement(text: string): string | undefined {
  let end = 0
  PROLOG.lastIndex = 0
  while (PROLOG.test(text)) end = PROLOG.lastIndex
  return /^<(?:[\w.-]+:)?([\w.-]+)/.exec(text.slice(end, end + 100))?.[1]?.toLowerCase()
}

/** Whether a text starts as a feed does, whatever its media type says. */
export function looksLikeFeed(text: string): boolean {
  if (/^\s*\{/.test(text)) return /"version"\s*:\s*"https?:[\\/]+jsonfeed\.org/.test(text)
  const root = rootElement(text)
  if (root === 'feed') return /\/atom\b|<(?:\w+:)?entry[\s>]/i.test(text)
  return root === 'rss' || (root === 'rdf' && /<(?:\w+:)?channel[\s>]/.test(text))
}
