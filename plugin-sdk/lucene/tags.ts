import { hash } from 'node:crypto'
import { valueIn } from '../search/conditions.ts'
import type { StoredRecord } from '../searching.ts'
import type { Bounds } from './lucene-index.ts'

// A tag is a field's name, a sign for the kind of value, and the value. One list of them serves
// every filter, whatever types the index has given to the fields themselves.

const TEXT = '='
/** A number or a boolean as text, which a range of text must not find. */
const SPELT = ':'
/** A number, in a form that sorts as numbers do. */
const NUMBER = '#'
const MAX_LENGTH = 200

/** The tag of a record that has no `acl`. */
export const OPEN_TAG = 'open'

function shortened(text: string): string {
  const isLong = text.length > MAX_LENGTH
  return (isLong ? text.slice(0, MAX_LENGTH) + hash('sha256', text, 'base64') : text).toWellFormed()
}

function sortable(number: number): string {
  const bytes = Buffer.alloc(8)
  // Adding 0 turns -0 into 0.
  bytes.writeDoubleBE(number + 0)
  const bits = bytes.readBigUInt64BE()
  const ordered = number < 0 ? BigInt.asUintN(64, ~bits) : bits | (1n << 63n)
  return ordered.toString(16).padStart(16, '0')
}

const tag = (field: string, kind: string, value = '') =>
  JSON.stringify(shortened(field)) + kind + shortened(value)

function tagsOfValue(field: string, value: unknown): string[] {
  if (value === undefined || typeof value === 'object') return []
  const text = String(value)
  const tags = [tag(field, typeof value === 'string' ? TEXT : SPELT, text)]
  if (text !== '' && !Number.isNaN(Number(text))) {
    tags.push(tag(field, NUMBER, sortable(Number(text))))
  }
  return tags
}

export function tagsOf(record: StoredRecord): string[] {
  const names = Object.keys(record.fields ?? {}).map((name) => `fields.${name}`)
  const tags = ['mimeType', 'modified', ...names].flatMap((field) =>
    [valueIn(record, field)].flat().flatMap((value) => tagsOfValue(field, value)),
  )
  return [tag('job', TEXT, record.job), ...tags, ...(record.acl?.length ? [] : [OPEN_TAG])]
}

/** The tags, any of which shows that the field has one of these values. */
export function tagsFor(field: string, values: string[]): string[] {
  return values.flatMap((value) => [tag(field, TEXT, value), tag(field, SPELT, value)])
}

/** The tags from one, and before another, that meet the bounds. Numbers and text have a range each. */
export function tagRanges(field: string, bounds: Bounds): [string, string][] {
  const ranges = new Map<string, [string, string]>()
  for (const [test, bound] of Object.entries(bounds)) {
    const [kind, value] = typeof bound === 'number' ? [NUMBER, sortable(bound)] : [TEXT, bound]
    const nextKind = String.fromCharCode(kind.charCodeAt(0) + 1)
    const range = ranges.get(kind) ?? [tag(field, kind), tag(field, nextKind)]
    // Nothing sorts between a text and that text with a NUL after it.
    const edge = tag(field, kind, value) + (test === 'gt' || test === 'lte' ? '\0' : '')
    if (test.startsWith('gt') && edge > range[0]) range[0] = edge
    if (test.startsWith('lt') && edge < range[1]) range[1] = edge
    ranges.set(kind, range)
  }
  return [...ranges.values()]
}
