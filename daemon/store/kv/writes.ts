import {
  type Index,
  isIndex,
  type Label,
  labelsOf,
  pagesOf,
  partitionOf,
  partitionPrefix,
  positionOf,
} from '../indexes.ts'
import type { ItemRecord } from '../records.ts'
import type { Commit, Row } from '../store.ts'
import { textGrowth, withGrowth } from '../text-counts.ts'
import { keys } from './keys.ts'
import type { KeyReader, Writes } from './keyspace.ts'
import { readyPageWrites } from './ready-pages.ts'

export function rowEntry({ table, key, value }: Row): [string, string | undefined] {
  return [keys.table(table) + key, JSON.stringify(value)]
}

const hasRows = (label: Label): label is Index => label !== 'ready' && isIndex(label)

function writeIndexes(writes: Writes, job: string, before?: ItemRecord, after?: ItemRecord): void {
  const had = before ? labelsOf(before).filter(hasRows) : []
  if (after) {
    for (const index of labelsOf(after).filter(hasRows)) {
      const position = positionOf(index, after)
      const at = had.indexOf(index)
      if (before && at >= 0 && positionOf(index, before) === position) had.splice(at, 1)
      else writes.push([keys.index(job, index) + position, after.id])
    }
  }
  if (!before) return
  for (const index of had) {
    writes.push([keys.index(job, index) + positionOf(index, before), undefined])
  }
}

function writeLinkPages(writes: Writes, job: string, { records, linkPages }: Commit): void {
  for (const { before, after } of records) {
    const had = before ? pagesOf(before) : []
    const has = after ? pagesOf(after) : []
    if (had === has || had.length + has.length === 0) continue
    const unused = new Set(had)
    for (const page of new Set(has)) {
      if (unused.delete(page)) continue
      writes.push([keys.links(job) + page, linkPages.get(page)])
    }
    for (const page of unused) writes.push([keys.links(job) + page, undefined])
  }
}

async function writePartitionSizes(
  writes: Writes,
  db: KeyReader,
  job: string,
  { records }: Commit,
) {
  const growth = new Map<string, number>()
  const count = (record: ItemRecord | undefined, step: number) => {
    if (!record?.place) return
    const partition = partitionPrefix(partitionOf(record))
    growth.set(partition, (growth.get(partition) ?? 0) + step)
  }
  for (const { before, after } of records) {
    if (before?.place === after?.place) continue
    count(before, -1)
    count(after, 1)
  }
  if (growth.size === 0) return
  const sizes = await db.getMany(
    [...growth.keys()].map((partition) => keys.partitions(job) + partition),
  )
  for (const [index, [partition, step]] of [...growth].entries()) {
    const size = Number(sizes[index] ?? 0) + step
    writes.push([keys.partitions(job) + partition, size > 0 ? String(size) : undefined])
  }
}

async function writeTextCounts(writes: Writes, db: KeyReader, job: string, { records }: Commit) {
  const growth = [...textGrowth(records)]
  if (growth.length === 0) return
  const stored = await db.getMany(growth.map(([text]) => keys.texts(job) + text))
  for (const [index, [text, steps]] of growth.entries()) {
    const counts = JSON.stringify(withGrowth(JSON.parse(stored[index] ?? '{}'), steps))
    writes.push([keys.texts(job) + text, counts === '{}' ? undefined : counts])
  }
}

/** A commit as keys and values, with everything that is derived from its records. */
export async function writesOf(db: KeyReader, job: string, commit: Commit): Promise<Writes> {
  const writes: Writes = commit.rows.map(rowEntry)
  if (commit.state) writes.push([keys.states + job, JSON.stringify(commit.state)])

  for (const { before, after } of commit.records) {
    const id = (after ?? before)?.id
    if (id === undefined) continue
    writes.push([keys.items(job) + id, JSON.stringify(after)])
    writeIndexes(writes, job, before, after)
  }
  writeLinkPages(writes, job, commit)
  const [readyPages] = await Promise.all([
    readyPageWrites(db, job, commit),
    writePartitionSizes(writes, db, job, commit),
    writeTextCounts(writes, db, job, commit),
  ])
  return writes.concat(readyPages)
}
