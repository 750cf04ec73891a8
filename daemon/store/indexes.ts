import type { ItemStatus } from 'trawld/sdk'
import { type ItemRecord, type JobState, type Parts, STRAY } from './records.ts'

/** Labels whose records can be paged through without a scan. */
const indexNames = [
  'ready',
  'deferred',
  'parked',
  'following',
  'failed',
  'accepted',
  'withheld',
  'unlinked',
  'warned',
  'interrupted',
  'unfollowed',
  'pinned',
  'seed',
  'relinked',
  'outdated',
  'staleData',
  'dependent',
  'addressed',
  'pending',
  'held',
  'approved',
  'unused',
  'revisit',
] as const
const indexes: ReadonlySet<string> = new Set(indexNames)

export type Index = (typeof indexNames)[number]
export type Label = Index | 'items' | 'documents' | 'adopted' | 'strays' | `last:${ItemStatus}`

/** Spelt out, since a key that is put together each time must be hashed each time. */
const lastLabels: { [Status in ItemStatus]: `last:${Status}` } = {
  ok: 'last:ok',
  unchanged: 'last:unchanged',
  container: 'last:container',
  skipped: 'last:skipped',
  gone: 'last:gone',
  failed: 'last:failed',
}

/** The ready items of one bin and priority, in order of `seq`. */
export interface Partition {
  bin: string
  priority: number
}

export function isIndex(label: Label): label is Index {
  return indexes.has(label)
}

export function partitionOf({ id, url = id, bin, priority = 5 }: ItemRecord): Partition {
  return { bin: bin ?? /^https?:\/\/(?:[^/?#]*@)?([^/?#]{1,256})/.exec(url)?.[1] ?? '', priority }
}

export function hasParts(parts: Parts | undefined): parts is Parts {
  for (const _ in parts) return true
  return false
}

export function holdsParts({ deliveries }: ItemRecord): boolean {
  for (const output in deliveries) if (hasParts(deliveries[output]?.parts)) return true
  return false
}

/** Whether the record stands for a key in an output, and for no item of the repository's. */
export function isStray({ adopted, id }: ItemRecord): boolean {
  return adopted === true && id.startsWith(STRAY)
}

/** Whether a new text of the item's is waiting for approval. */
export function isWithheld({ withheld, lost }: ItemRecord): boolean {
  return !lost && (withheld?.state === 'held' || withheld?.state === 'undecided')
}

/** Whether the document is being kept, though nothing links to it. */
export function isUnlinked(record: ItemRecord): boolean {
  return (
    record.unlinked !== undefined && !record.lost && !record.deletion?.whole && holdsParts(record)
  )
}

/** What could not be read of an item that the job still has. */
export function warningOf({ fetched, lost, outcome }: ItemRecord): string | undefined {
  return lost || outcome?.status === 'gone' ? undefined : fetched?.warning
}

/** Every count and index follows from the record alone, so none can drift from it. */
export function labelsOf(record: ItemRecord): Label[] {
  const { place, outcome } = record
  const labels: Label[] = ['items']
  if (record.delivered) labels.push('documents')
  if (record.pinned) labels.push('pinned')
  if ((record.seed && !record.lost) || record.pinned) labels.push('seed')
  if (record.follow) labels.push('following')
  if (record.former) labels.push('relinked')
  if (record.deletion) labels.push(record.deletion.state)
  if (isWithheld(record)) labels.push('withheld')
  if (isUnlinked(record)) labels.push('unlinked')
  if (record.adopted && holdsParts(record)) labels.push('adopted')
  if (isStray(record)) labels.push('strays')
  if (warningOf(record)) labels.push('warned')
  if (record.fetched?.dependsOn) labels.push('dependent')
  if (record.fetched?.address) labels.push('addressed')
  if (place) {
    labels.push(place.parked ? 'parked' : place.due ? 'deferred' : 'ready')
    return labels
  }
  if (outcome) labels.push(lastLabels[outcome.status])
  if (record.lost) {
    if (!holdsParts(record)) labels.push('unused')
  } else {
    if (outcome?.status === 'failed' && !outcome.withheld) {
      labels.push(outcome.accepted ? 'accepted' : 'failed')
    }
    // A text that has since been let through must be fetched again.
    if (record.interrupted || (outcome?.withheld && !isWithheld(record))) labels.push('interrupted')
    if (record.unfollowed) labels.push('unfollowed')
    if (record.revisit) labels.push('revisit')
    if (outcome && outcome.data !== record.dataHash) labels.push('outdated')
    if (record.carried?.some(({ run }) => run < record.run)) labels.push('staleData')
  }
  return labels
}

export const QUEUE_INDEXES = ['ready', 'deferred', 'parked'] as const

/** What is waiting for approval: deletions, and new texts. */
export const HELD_INDEXES = ['held', 'withheld'] as const

export function countOf({ counts }: JobState, ...labels: Label[]): number {
  return labels.reduce((sum, label) => sum + (counts[label] ?? 0), 0)
}

export const SORTABLE_LENGTH = 14

/** A whole number as text that sorts as the number does. */
export function sortable(value: number): string {
  return String(Math.ceil(value)).padStart(SORTABLE_LENGTH, '0')
}

let lastPartition = { bin: '', priority: 0, prefix: '' }

/** Neighbouring items are mostly in one partition, so the last answer is kept: 4% on the `queue` benchmark. */
export function partitionPrefix({ bin, priority }: Partition): string {
  if (bin !== lastPartition.bin || priority !== lastPartition.priority) {
    lastPartition = { bin, priority, prefix: JSON.stringify([bin, priority]) }
  }
  return lastPartition.prefix
}

export function readyPosition(partition: Partition, seq: number): string {
  return partitionPrefix(partition) + sortable(seq)
}

/** Where a record stands in an index. Positions are unique, and serve as paging cursors. */
export function positionOf(index: Index, record: ItemRecord): string {
  const { id, place, revisit } = record
  if (index === 'ready' && place) return readyPosition(partitionOf(record), place.seq)
  if (index === 'deferred' && place?.due) return sortable(place.due) + id
  if (index === 'revisit' && revisit) return sortable(revisit.due) + id
  if (index === 'addressed') return record.fetched?.address + id
  return id
}

/** The link pages that a record still needs. */
export function pagesOf({ links = [], draft, former, follow }: ItemRecord): string[] {
  if (!draft && !former && !follow) return links
  return links.concat(draft ?? [], follow?.pages ?? [], ...(former ?? []).map(({ pages }) => pages))
}
