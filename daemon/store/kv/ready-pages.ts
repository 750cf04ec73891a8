import {
  type Partition,
  partitionOf,
  partitionPrefix,
  readyPosition,
  SORTABLE_LENGTH,
  sortable,
} from '../indexes.ts'
import type { ItemRecord } from '../records.ts'
import type { Commit, IndexEntry, Range } from '../store.ts'
import { keys } from './keys.ts'
import { type KeyReader, readRange, type Writes } from './keyspace.ts'

// Nearly every item passes through the index of ready items, so that index keeps neighbours in one
// row. A page holds a partition's items in one span of `seq`, under the span's last position.
// That gains a tenth on the `queue` benchmark, and a fifth on PostgreSQL.

const SPAN = 64

type Page = [seq: number, id: string][]
/** What changes in one page, by `seq`: the id to add, or nothing to remove it. */
type PageEdit = Map<number, string | undefined>

/** By partition, and then by the page's last `seq`. */
type PageEdits = Map<string, Map<number, PageEdit>>

function edit(edits: PageEdits, partition: Partition, seq: number, id?: string): void {
  const pages = mapIn(edits, partitionPrefix(partition))
  mapIn(pages, seq - (seq % SPAN) + SPAN - 1).set(seq, id)
}

function mapIn<Key, Inner, Value>(maps: Map<Key, Map<Inner, Value>>, key: Key) {
  if (!maps.has(key)) maps.set(key, new Map())
  return maps.get(key) as Map<Inner, Value>
}

function edited(stored = '[]', changes: PageEdit): string | undefined {
  const page = (JSON.parse(stored) as Page).filter(([seq]) => !changes.has(seq))
  for (const [seq, id] of changes) if (id !== undefined) page.push([seq, id])
  return page.length > 0 ? JSON.stringify(page.sort((a, b) => a[0] - b[0])) : undefined
}

async function writesFor(db: KeyReader, job: string, edits: PageEdits): Promise<Writes> {
  const pages = [...edits].flatMap(([partition, byLast]) =>
    Array.from(byLast, ([last, changes]) => ({
      key: keys.readyPages(job) + partition + sortable(last),
      changes,
    })),
  )
  if (pages.length === 0) return []
  const stored = await db.getMany(pages.map(({ key }) => key))
  return pages.map(({ key, changes }, at) => [key, edited(stored[at], changes)])
}

function readySeq(record: ItemRecord | undefined): number | undefined {
  const place = record?.place
  return place && !place.parked && !place.due ? place.seq : undefined
}

export function readyPageWrites(db: KeyReader, job: string, { records }: Commit): Promise<Writes> {
  const edits: PageEdits = new Map()
  for (const { before, after } of records) {
    const [had, has] = [readySeq(before), readySeq(after)]
    if (had === has) continue
    if (before && had) edit(edits, partitionOf(before), had)
    if (after && has) edit(edits, partitionOf(after), has, after.id)
  }
  return writesFor(db, job, edits)
}

export async function readReady(db: KeyReader, job: string, range: Range): Promise<IndexEntry[]> {
  const { prefix, limit } = range
  const entries: IndexEntry[] = []
  let { after } = range
  // Where there are many partitions, pages are far from full.
  for (let count = Math.ceil(limit / SPAN) + 1; entries.length < limit; count *= 4) {
    const pages = await readRange(db, keys.readyPages(job), { prefix, after, limit: count })
    for (const [key, page] of pages) {
      const partition = partitionAt(key)
      const startsHere = after?.startsWith(partitionPrefix(partition))
      for (const [seq, id] of JSON.parse(page) as Page) {
        const position = readyPosition(partition, seq)
        if (!startsHere || position > (after ?? '')) entries.push({ position, id })
      }
      if (entries.length >= limit) break
    }
    if (pages.length < count) break
    after = pages.at(-1)?.[0]
  }
  return entries.slice(0, limit)
}

function partitionAt(position: string): Partition {
  const [bin, priority] = JSON.parse(position.slice(0, -SORTABLE_LENGTH))
  return { bin, priority }
}

/** Format 1 had a row for each ready item. These writes move some of them into pages. */
export async function readyPageUpgrade(db: KeyReader, job: string, limit: number): Promise<Writes> {
  const base = keys.index(job, 'ready')
  const rows = await readRange(db, base, { limit })
  const edits: PageEdits = new Map()
  for (const [position, id] of rows) {
    edit(edits, partitionAt(position), Number(position.slice(-SORTABLE_LENGTH)), id)
  }
  const removals: Writes = rows.map(([position]) => [base + position, undefined])
  return removals.concat(await writesFor(db, job, edits))
}
