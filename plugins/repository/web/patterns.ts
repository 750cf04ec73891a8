import { StopRun } from 'trawld/sdk'
import { mistakeInGlob } from 'trawld/sdk/content'
import { normalizeEscapes } from 'trawld/sdk/web'

const wildcards: Record<string, string> = {
  '**/': '(?:.*/)?',
  '/**': '(?:/.*)?',
  '**': '.*',
  '*': '[^/]*',
}

/** A wildcard, or a character that a regular expression or a URL does not take as it is. */
const SPECIAL = /\*\*\/|\/\*\*$|\*\*?|[\\^$.+?()[\]{}|"'<>`]|[^!-~]/gu
const ALWAYS_ESCAPED = /[^!-~]/
/** A URL escapes each of these in its path or in its query, or leaves that to the link's author. */
const SOMETIMES_ESCAPED = /["'<>^`{|}]/

function translate(token: string): string {
  const wildcard = wildcards[token]
  if (wildcard) return wildcard
  if (ALWAYS_ESCAPED.test(token)) return encodeURI(token)
  if (!SOMETIMES_ESCAPED.test(token)) return `\\${token}`
  const hex = token.charCodeAt(0).toString(16).toUpperCase()
  return `(?:\\${token}|%${hex})`
}

/**
 * Compiles a glob over URLs. General glob libraries do not fit, since `?` and brackets are plain
 * characters in a URL.
 */
export function compilePattern(glob: string): (url: URL) => boolean {
  const mistake = /\{.*,.*\}/.test(glob)
    ? 'braces are plain characters in a URL; list each choice as a glob of its own'
    : mistakeInGlob(glob)
  if (mistake) throw new StopRun(`the pattern ${glob} is mistyped: ${mistake}`)
  // An id spells its percent escapes one way, which need not be the way that the user copied.
  const source = normalizeEscapes(glob).replace(SPECIAL, translate)
  const isWhole = /^[\w*]+:\/\//.test(glob)
  const start = isWhole || glob.startsWith('/') ? '^' : '(?:^|/)'
  const end = glob.endsWith('/') ? '' : '(?:$|[/?&])'
  const pattern = new RegExp(start + source + end)
  // A leading `**` may stand for the scheme, and be followed by a host.
  if (isWhole || glob.startsWith('**')) return (url) => pattern.test(url.href)
  return (url) => pattern.test(url.pathname + url.search)
}
