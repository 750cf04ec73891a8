import { isWithheld } from './indexes.ts'
import type { ItemRecord, TextCounts } from './records.ts'

// For each text that documents have turned into, the store counts them by what they were before.

/** In place of a former text. Neither has the length of a hash. */
export const HELD = 'held'
export const APPROVED = 'approved'

/** The text that a document would be giving up. One that is not known is taken to be its own. */
export function presentText({ text, id }: ItemRecord): string {
  return text ?? `of ${id}`
}

/** Adds a record's share, or with a `step` of -1 takes it out, where `countsOf` has the counts. */
export function countTexts(
  record: ItemRecord | undefined,
  step: number,
  countsOf: (text: string) => TextCounts | undefined,
): void {
  if (!record?.formerText && !record?.withheld) return
  const add = (text: string, former: string) => {
    const counts = countsOf(text)
    if (counts) addCount(counts, former, step)
  }
  const { text, formerText, withheld } = record
  // Also once its copy is deleted, or else an error page could take one document in each refresh.
  if (text && formerText && !record.lost) add(text, formerText)
  if (withheld && isWithheld(record)) {
    add(withheld.text, withheld.state === 'held' ? HELD : presentText(record))
  }
}

function addCount(counts: TextCounts, former: string, step: number): void {
  counts[former] = (counts[former] ?? 0) + step
  if (counts[former] === 0) delete counts[former]
}

/** How these changes to records change the counts, by text. */
export function textGrowth(records: Iterable<{ before?: ItemRecord; after?: ItemRecord }>) {
  const growth = new Map<string, TextCounts>()
  const countsOf = (text: string) => {
    if (!growth.has(text)) growth.set(text, {})
    return growth.get(text)
  }
  for (const { before, after } of records) {
    countTexts(before, -1, countsOf)
    countTexts(after, 1, countsOf)
  }
  for (const [text, counts] of growth) if (Object.keys(counts).length === 0) growth.delete(text)
  return growth
}

export function withGrowth(stored: TextCounts = {}, growth: TextCounts = {}): TextCounts {
  const counts = { ...stored }
  for (const [former, step] of Object.entries(growth)) addCount(counts, former, step)
  return counts
}
