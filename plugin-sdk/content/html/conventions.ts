// What class names and roles mean, by the conventions that many sites and frameworks share.

import { Terms, TermTable } from './terms.ts'

/** The things that a class attribute may say, each as a bit. */
export const Says = {
  frame: 1,
  /** The sign beside a heading that links to it. */
  permalink: 2,
  /** For screen readers or editors, or the drawn twin of a formula. */
  ornament: 4,
  lineNumber: 8,
  codeLine: 16,
  hidden: 32,
  note: 64,
  footnote: 128,
  /** Likely to be beside the content. It only means that the model must look at the page. */
  clutter: 256,
  teasers: 512,
  contents: 1024,
}

const byName: [number, string][] = [
  [
    Says.frame,
    'nav navbar navigation navheader navfooter breadcrumb breadcrumbs footer site-footer',
  ],
  [Says.permalink, 'headerlink header-anchor hash-link anchorjs-link'],
  [Says.ornament, 'skip-link sr-only visually-hidden visuallyhidden screen-reader-text'],
  [Says.ornament, 'mw-editsection mw-jump-link mw-cite-backlink katex-html'],
  [Says.lineNumber, 'lineno linenos linenodiv linenumber line-number ln lnt gutter blob-num'],
  [Says.codeLine, 'line code-line token-line'],
  [Says.hidden, 'hidden hide d-none is-hidden printfooter'],
  [Says.note, 'note notecard tip hint important caution warning danger attention notice'],
  [Says.note, 'admonition callout alert'],
  [Says.clutter, 'comment comment-list commentlist side noprint'],
  [Says.contents, 'table-of-contents'],
]
const byWord: [number, string][] = [
  [Says.footnote, 'footnote footnotes endnote endnotes references citation'],
  [Says.contents, 'toc'],
  [Says.clutter | Says.teasers, 'related recommended recommendations upsell upsells'],
  [Says.clutter, 'sidebar popular comments share sharing social cookie cookies consent newsletter'],
  [
    Says.clutter,
    'subscribe promo sponsor sponsored ad ads advert advertisement banner widget teaser',
  ],
  [Says.clutter, 'menu nav breadcrumb breadcrumbs footer modal popup pagination tags meta'],
]

const terms = new Terms()
const meanings = new TermTable([
  ...entriesOf([...byWord, ...byName], 'addNames'),
  ...entriesOf(byWord, 'addWords'),
])

function entriesOf(lists: [number, string][], add: 'addNames' | 'addWords'): [number, number][] {
  const merged = new Map<number, number>()
  for (const [bits, list] of lists) {
    const own = terms.clear()[add](Buffer.from(list), 0, list.length)
    for (const term of own.toArray()) merged.set(term, bits | (merged.get(term) ?? 0))
  }
  return [...merged]
}

function bitsOf({ hashes, count }: Terms): number {
  let bits = 0
  for (let at = 0; at < count; at++) bits |= meanings.get(hashes[at] as number)
  return bits
}

/** What the names in a class attribute or an id say, as bits of `Says`. */
export function meaningOf(html: Uint8Array, start: number, end: number): number {
  return bitsOf(terms.clear().addNames(html, start, end))
}

/** What the words within those names say. It takes longer, so it is asked only where it matters. */
export function meaningOfWords(html: Uint8Array, start: number, end: number): number {
  return bitsOf(terms.clear().addWords(html, start, end))
}

const languageClass =
  /(?:^|\s)(?:language-|lang-|(?:mw-)?highlight-(?:source-|lang-)?|brush: ?)([\w+#-]+)/
const noLanguage = /^(?:default|none|plain(?:text)?|text|wrap\w*)$/

/** The language that a class attribute names for the code in its element. */
export function languageIn(className: string): string | undefined {
  const language = languageClass.exec(className)?.[1]
  return language && !noLanguage.test(language) ? language : undefined
}
