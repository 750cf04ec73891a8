/** What a robots.txt file (RFC 9309) says to one crawler. */
export interface RobotsFile {
  /** The line that keeps a URL out, such as `Disallow: /private/`, if one does. */
  forbids(url: URL): string | undefined
  /** In seconds. */
  crawlDelay?: number
  sitemaps: string[]
  /** Whether it says nothing to any crawler, as when it is missing or an error page. */
  isBlank: boolean
}

interface Rule {
  allow: boolean
  pattern: string
  /** The literal text between the pattern's wildcards. */
  pieces: string[]
  anchored: boolean
  hasQuery: boolean
}

interface Group {
  agents: string[]
  rules: Rule[]
}

const escapeByte = (byte: string) => `%${byte.charCodeAt(0).toString(16).padStart(2, '0')}`

/** Gives percent escapes one spelling: none for unreserved characters, else upper case. */
export function normalizeEscapes(text: string): string {
  if (!text.includes('%')) return text
  return text.replace(/%[\da-f]{2}/gi, (escaped) => {
    const character = String.fromCharCode(Number.parseInt(escaped.slice(1), 16))
    return /[\w.~-]/.test(character) ? character : escaped.toUpperCase()
  })
}

/** Spells a path, or a piece of a pattern, so that the two compare byte for byte. */
const comparable = (bytes: string) =>
  normalizeEscapes(bytes.replace(/[^!-~]|["$'*<>`{}]/g, escapeByte))

/** RFC 9309 has `?to=https://a` match `?to=https%3A%2F%2Fa`. */
const escapeQuery = (path: string) =>
  path.replace(/\?.*/, (query) => query.replace(/[:/@]/g, escapeByte))

function parseRule(allow: boolean, pattern: string): Rule {
  const anchored = pattern.endsWith('$')
  const literal = anchored ? pattern.slice(0, -1) : pattern
  const pieces = escapeQuery(literal).split('*').map(comparable)
  const spelt = pieces.join('*') + (anchored ? '$' : '')
  return { allow, pattern: spelt, pieces, anchored, hasQuery: literal.includes('?') }
}

/** Takes each piece at its earliest place, so that no pattern can make it backtrack. */
function matches({ pieces, anchored }: Rule, path: string): boolean {
  let at = 0
  for (const [index, piece] of pieces.entries()) {
    const isAtEnd = anchored && index === pieces.length - 1
    const found = path.indexOf(piece, isAtEnd ? Math.max(at, path.length - piece.length) : at)
    if (found < 0 || (index === 0 && found > 0)) return false
    at = found + piece.length
  }
  return true
}

const productToken = (agent: string) => /^(?:\*(?!\S)|[\w-]*)/.exec(agent)?.[0].toLowerCase() ?? ''

function parseGroups(bytes: Buffer) {
  const groups: Group[] = []
  const sitemaps: string[] = []
  const delays = new Map<string, number>()
  let undelayed: string[] = []
  let takesAgents = false
  // Paths are compared as bytes. Even the start of a byte order mark is passed over.
  const text = bytes.toString('latin1').replace(/^\xef\xbb?\xbf?/, '')
  for (const line of text.split(/[\r\n]+/)) {
    const [, name = '', rest = ''] = /^[ \t]*([a-z-]+)[ \t]*:[ \t]*([^#]*)/i.exec(line) ?? []
    const key = name.toLowerCase()
    const value = rest.replace(/(?<![ \t])[ \t]+$/, '')
    if (key === 'user-agent' && !takesAgents) groups.push({ agents: [], rules: [] })
    const group = groups.at(-1)

    if (key === 'sitemap') {
      sitemaps.push(Buffer.from(value, 'latin1').toString())
    } else if (group && key === 'user-agent') {
      if (!takesAgents) undelayed = []
      group.agents.push(productToken(value))
      undelayed.push(productToken(value))
      takesAgents = true
    } else if (group && (key === 'allow' || key === 'disallow')) {
      if (value) group.rules.push(parseRule(key === 'allow', value))
      takesAgents = false
    } else if (group && key === 'crawl-delay' && Number(value) > 0) {
      // It holds for the agents just named, but as no rule of the RFC it does not end the list.
      for (const agent of undelayed.splice(0)) delays.set(agent, Number(value))
    }
  }
  return { groups, sitemaps, delays }
}

/** Reads a robots.txt file for the crawler whose name starts `userAgent`. */
export function parseRobots(bytes: Buffer, userAgent: string): RobotsFile {
  const { groups, sitemaps, delays } = parseGroups(bytes)
  const name = productToken(userAgent)
  const agent = groups.some(({ agents }) => agents.includes(name)) ? name : '*'
  const rules = groups
    .filter(({ agents }) => agents.includes(agent))
    .flatMap((group) => group.rules)
    .sort((a, b) => b.pattern.length - a.pattern.length || Number(b.allow) - Number(a.allow))

  return {
    sitemaps,
    isBlank: groups.length === 0 && sitemaps.length === 0,
    crawlDelay: delays.get(agent),
    forbids(url) {
      if (rules.length === 0 || url.pathname === '/robots.txt') return undefined
      const path = comparable(url.pathname + url.search)
      const escaped = url.search ? normalizeEscapes(escapeQuery(path)) : path
      const rule = rules.find((it) => matches(it, it.hasQuery ? escaped : path))
      return rule && !rule.allow ? `Disallow: ${rule.pattern}` : undefined
    },
  }
}
