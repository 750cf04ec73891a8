// What class names and roles mean, by the conventions that many sites and frameworks share.

/** Matches a class attribute that has one of these names. */
const anyOf = (names: string) => new RegExp(`(?:^|\\s)(?:${names.replace(/\s+/g, '|')})(?:\\s|$)`)

const patterns = {
  frame: anyOf('nav navbar navigation navheader navfooter breadcrumbs? footer site-footer'),
  /** The sign beside a heading that links to it. */
  permalink: anyOf('headerlink header-anchor hash-link anchorjs-link'),
  /** For screen readers or editors, or the drawn twin of a formula. */
  ornament: anyOf(
    `skip-link sr-only visually-?hidden screen-reader-text mw-editsection katex-html`,
  ),
  lineNumber: anyOf('linenos? linenodiv line-?number lnt? gutter hljs-ln-numbers blob-num'),
  codeLine: anyOf('line code-line token-line'),
  hidden: anyOf('hidden hide d-none is-hidden'),
  /** Shown at some width of the window. */
  responsive: /(?:^|\s)(?:d-(?:sm|md|lg|xx?l)-|\w+:(?:block|flex|grid|inline|table))/,
  /** Likely to be beside the content. It only means that the model must look at the page. */
  clutter: new RegExp(
    `sidebar related recommend popular comments (?:^|\\s)comment share sharing social cookie consent
     newsletter subscri promo sponsor advert banner widget teaser menu crumb footer modal popup pagina
     \\b(?:side|ads?|tags|meta|nav)\\b`.replace(/\s+/g, '|'),
    'i',
  ),
  footnote: /footnote|endnote|references|citation/,
  note: /(?:^|\s|--)(?:note|notecard|tip|hint|important|caution|warning|danger|attention|notice|admonition|callout|alert)(?:\s|$)/,
}

export type Meaning = Record<keyof typeof patterns, boolean>

const MAX_CACHED = 5000
const MAX_CACHED_LENGTH = 200
const cache = new Map<string, Meaning>()

/** What a class attribute says. A site repeats few of them, so the answers are cached. */
export function meaningOf(className: string): Meaning {
  let meaning = cache.get(className)
  if (meaning) return meaning
  const entries = Object.entries(patterns).map(([name, pattern]) => [name, pattern.test(className)])
  meaning = Object.fromEntries(entries) as Meaning
  if (cache.size === MAX_CACHED) cache.clear()
  // A copy, since a slice would keep the whole of its page in memory.
  if (className.length <= MAX_CACHED_LENGTH) cache.set(Buffer.from(className).toString(), meaning)
  return meaning
}

export const NO_MEANING = meaningOf('')

const languageClass =
  /(?:^|\s)(?:language-|lang-|(?:mw-)?highlight-(?:source-|lang-)?|brush: ?)([\w+#-]+)/
const noLanguage = /^(?:default|none|plain(?:text)?|text|wrap\w*)$/

/** The language that a class attribute names for the code in its element. */
export function languageIn(className: string): string | undefined {
  const language = languageClass.exec(className)?.[1]
  return language && !noLanguage.test(language) ? language : undefined
}
