import {
  type Partition,
  partitionOf,
  partitionPrefix,
  readyPosition,
  SORTABLE_LENGTH,
} from '../indexes.ts'
import type { ItemRecord } from '../records.ts'
import type { Commit, IndexEntry, Range } from '../store.ts'
import { keys } from './keys.ts'
import { type KeyReader, readRange, type Writes } from './keyspace.ts'

// Nearly every item passes through the index of ready items, so that index keeps neighbours in one
// row. A page holds a partition's items in one span of `seq`, under the span's last position.

const SPAN = 64

type Page = [seq: number, id: string][]
/** By page key and then by `seq`: the id to add, or nothing to remove it. */
type PageEdits = Map<string, Map<number, string | undefined>>

function edit(edits: PageEdits, partition: Partition, seq: number, id?: string): void {
  const key = readyPosition(partition, seq - (seq % SPAN) + SPAN - 1)
  edits.set(key, (edits.get(key) ?? new Map()).set(seq, id))
}

async function writesFor(db: KeyReader, job: string, edits: PageEdits): Promise<Writes> {
  const pageKeys = [...edits.keys()].map((key) => keys.readyPages(job) + key)
  const stored = await db.getMany(pageKeys)
  return [...edits.values()].map((changes, at) => {
    const before: Page = JSON.parse(stored[at] ?? '[]')
    const page = [...before.filter(([seq]) => !changes.has(seq)), ...changes]
      .filter(([, id]) => id !== undefined)
      .sort(([one], [other]) => one - other)
    return [pageKeys[at] as string, page.length > 0 ? JSON.stringify(page) : undefined]
  })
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
