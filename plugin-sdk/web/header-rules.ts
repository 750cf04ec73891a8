import type { ReplyHead } from '../http/exchange.ts'
import { linkTarget } from '../http/link-header.ts'

/** The rules go into a version, whose length is limited. */
const MAX_CANONICAL_LENGTH = 2048
/** Directives whose value follows a colon, as a crawler's name does. */
const valued = /^(?:unavailable_after|max-[\w-]+)$/

/** The lower-case directives in `X-Robots-Tag` that apply to this crawler. */
export function headerDirectives({ headers }: ReplyHead): string[] {
  return [headers['x-robots-tag'] ?? []].flat().flatMap((line) => {
    let applies = true
    return line.split(',').flatMap((entry) => {
      const [, name, rest = ''] = /^\s*(?:([\w-]+)\s*:)?(.*)/.exec(entry.toLowerCase()) ?? []
      if (name && valued.test(name)) return []
      if (name) applies = name === 'trawld'
      return applies ? rest.trim().split(/\s+/) : []
    })
  })
}

/** The canonical address in a response's `Link` headers, as written. */
export function headerCanonical({ headers }: ReplyHead): string | undefined {
  return linkTarget(headers.link?.toString(), 'canonical')
}

/** What a response's headers say about indexing it. These can change while its file does not. */
export function headerRules(head: ReplyHead): string {
  const directives = headerDirectives(head)
  const rules = ['noindex', 'nofollow', 'none'].filter((name) => directives.includes(name))
  const canonical = headerCanonical(head)
  if (canonical) rules.push(`<${encodeURI(canonical).slice(0, MAX_CANONICAL_LENGTH)}>`)
  return rules.join(' ')
}
