// Some pages hold their posts as data, for a script to show.

import { escapeUTF8 } from 'entities/escape'
import { parseJson } from '../json.ts'
import { namesIn, type Thing, textIn, thingsIn } from './json-ld.ts'

const MAX_DEPTH = 8
const nested = ['mainEntity', 'acceptedAnswer', 'suggestedAnswer', 'liveBlogUpdate', 'step']
const hasMarkup = /<\/?(?:p|br|div|ul|ol|h\d|a|b|strong|em|span)\b[^<>]*>/i

const paragraph = (text: string) => `<p>${escapeUTF8(text)}</p>`

function htmlOf(value: unknown): string {
  if (typeof value !== 'string') return ''
  // Plain text often has its entities still, so those are left to be decoded.
  return hasMarkup.test(value) ? value : value.replaceAll('<', '&lt;').replace(/^|\n/g, '<p>')
}

function postsOf(thing: Thing, depth: number): string[] {
  if (depth > MAX_DEPTH) return []
  const type = textIn(thing['@type'])
  const isDiscussion = /Forum|SocialMedia|Question|Answer|Comment/.test(type)
  const isDescribed = /^(?:Product|JobPosting|Event|Recipe)$/.test(type)
  const body = htmlOf(thing.articleBody ?? thing.text ?? (isDescribed && thing.description))
  const authors = isDiscussion ? namesIn(thing.author) : []
  const lead = type === 'Question' ? [thing.name] : authors
  const own = lead.map((it) => (typeof it === 'string' ? paragraph(it) : '')).join('') + body
  const replies = (isDiscussion ? [...nested, 'comment'] : nested).flatMap((key) =>
    thingsIn(thing[key]).flatMap((reply) => postsOf(reply, depth + 1)),
  )
  return own ? [own, ...replies] : replies
}

/** The articles, posts, questions and answers in JSON-LD, each as HTML. */
export function postsInJsonLd(things: Thing[]): string[] {
  return things.flatMap((thing) => postsOf(thing, 0))
}

/** The posts of a Discourse topic, each as HTML, from the data that its page preloads. */
export function postsInDiscourse(preloaded: string): string[] {
  return Object.entries(parseJson(preloaded) ?? {}).flatMap(([key, json]) => {
    if (!/^topic_\d+$/.test(key)) return []
    return thingsIn(parseJson(textIn(json))?.post_stream?.posts).flatMap(({ username, cooked }) =>
      typeof cooked === 'string' ? [paragraph(textIn(username)) + cooked] : [],
    )
  })
}
