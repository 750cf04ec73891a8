// Whether one text says anything that another does not. Losing content is worse than keeping a
// duplicate, so only what is plainly about the request may differ.

/** A page has a few stamps at most. More are its content, as in a log. */
const MAX_STAMPS = 3
const MAX_STAMP_LENGTH = 120

const LIST_MARKER = /^\s*(?:(?:#+|[-*>]|\d+\.)\s+)+/
const SENTENCE_END = /(?<=[.!?])\s+|(?<=[。！？])/
const DATE_NAME =
  /\b(?:jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec|[a-z]+day|mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|\b[ap]m\b/g
const MADE = '(?:generated|rendered|printed|retrieved|served|cached|loaded|accessed|updated)'
const COUNTED = '(?:views?|visits?|visitors?|hits?|reads|requests?|counter)'
/** What shows that a sentence gives the time of a request, or counts requests. */
const STAMP = new RegExp(
  [
    '\\d:\\d\\d:\\d\\d',
    `\\b${MADE}\\W+(?:(?:at|on|in)\\W+)?(?:${DATE_NAME.source}|\\d)`,
    `\\d\\s(?:page\\s)?${COUNTED}\\b`,
    `\\b${COUNTED}\\W+(?:(?:number|no|id|count)\\W+)?\\d`,
    '\\b(?:viewed|read|visited|accessed) [\\d,.]+ times?',
    '\\d (?:second|minute|hour)s? ago',
  ].join('|'),
)
/** A whole line that only names the view, or says when it was made. */
const LABEL = new RegExp(
  `^(?:${[
    'print(?:able|er.friendly)?(?: this)?(?: page| view| version| preview)?',
    '(?:sort|order)(?:ed)?(?: by|:)+ [\\w-]+(?:\\W+(?:asc|desc)\\w*\\W*)?',
    `(?:page )?${MADE}(?: at| on| in)?[^\\p{L}]*(?:(?:t|z|utc|gmt|ms|s|seconds)[^\\p{L}]*)*`,
  ].join('|')})$`,
  'u',
)

/** A text's sentences, list items and rows, without the markup that depends on their place. */
function sentencesOf(text: string): string[] {
  return text
    .toLowerCase()
    .split('\n')
    .map((line) => line.replace(LIST_MARKER, '').replace(/\s+/g, ' '))
    .flatMap((line) => (line.includes('|') ? line : line.split(SENTENCE_END)))
    .map((sentence) => sentence.trim().replace(/\.$/, ''))
    .filter((sentence) => /[\p{L}\p{N}]/u.test(sentence))
}

const isShort = (sentence: string) => sentence.length <= MAX_STAMP_LENGTH
const isStamp = (sentence: string) => isShort(sentence) && STAMP.test(sentence)
const withoutNumbers = (stamp: string) => stamp.replace(DATE_NAME, '0').replace(/\d[\d,.]*/g, '0')
/** A list within a line may be in any order too. */
const sorted = (sentence: string) => sentence.split(', ').sort().join(', ')

/** Whether `text` has nothing that `other` lacks, but for its order, a timestamp or a counter. */
export function addsNothing(text: string, other: string): boolean {
  if (text === other) return true
  const theirs = sentencesOf(other)
  const known = new Set(theirs.map(sorted))
  const own = sentencesOf(text).filter((sentence) => !known.has(sorted(sentence)))
  if (own.length > MAX_STAMPS) return false

  const stamps = new Set(theirs.filter(isStamp).map(withoutNumbers))
  const isLabel = (sentence: string) => isShort(sentence) && LABEL.test(withoutNumbers(sentence))
  return own.every((it) => isLabel(it) || (isStamp(it) && stamps.has(withoutNumbers(it))))
}

export function isSameText(one: string, other: string): boolean {
  return addsNothing(one, other) && addsNothing(other, one)
}
