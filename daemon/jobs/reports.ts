import type { ItemStatus } from 'trawld/sdk'
import { type ItemState, type ItemView, viewOf } from '../crawl/explain.ts'
import { countOf, type Index, QUEUE_INDEXES } from '../store/labels.ts'
import type { ItemRecord } from '../store/records.ts'
import { PAGE, type Range } from '../store/store.ts'
import { badCursor } from './history.ts'
import type { Job } from './job.ts'

/** The most records that one page of a report reads. A page may be short, and still have a `next`. */
const MOST_READ = 5000

export interface Paging {
  limit: number
  cursor?: string
}

export interface Page<Entry> {
  items: Entry[]
  next?: string
}

type Entry = { position: string; record?: ItemRecord }

async function readIndex(job: Job, index: Index, { after, limit }: Range) {
  const start = index === 'ready' && !after ? await job.execution?.queue.startOfReady() : after
  return job.ledger.reader.indexed(index, { after: start, limit })
}

async function readEntries(job: Job, index: Index | undefined, range: Range): Promise<Entry[]> {
  const { reader } = job.ledger
  if (!index) return (await reader.scan(range)).map((record) => ({ position: record.id, record }))
  const entries = await readIndex(job, index, range)
  const records = await reader.items(entries.map(({ id }) => id))
  return entries.map(({ position }, at) => ({ position, record: records[at] }))
}

const encode = (source: number, after?: string) =>
  Buffer.from(`${source}${after ?? ''}`).toString('base64url')

function decode(cursor: string, form: RegExp): string {
  const text = Buffer.from(cursor, 'base64url').toString()
  if (!form.test(text) || Buffer.from(text).toString('base64url') !== cursor) throw badCursor()
  return text
}

/** Pages through one or more indexes in turn, or through all records if an index is undefined. */
async function pageOf(
  job: Job,
  sources: (Index | undefined)[],
  paging: Paging & { prefix?: string },
  wanted: (view: ItemView, record: ItemRecord) => boolean,
) {
  const { limit, cursor, prefix } = paging
  const start = cursor ? decode(cursor, /^\d/) : '0'
  let source = Number(start[0])
  if (source >= sources.length) throw badCursor()
  let after = start.slice(1) || undefined
  const items: ItemView[] = []
  for (let read = 0; source < sources.length; ) {
    if (read >= MOST_READ) return { items, next: encode(source, after) }
    const size = read === 0 ? Math.min(limit + 1, PAGE) : PAGE
    const entries = await readEntries(job, sources[source], { prefix, after, limit: size })
    read += entries.length
    for (const { position, record } of entries) {
      const view = record && viewOf(record, job.execution?.queue.isInFlight(record) ?? false)
      if (view?.id.startsWith(prefix ?? '') && record && wanted(view, record)) {
        if (items.length === limit) return { items, next: encode(source, after) }
        items.push(view)
      }
      after = position
    }
    if (entries.length < size) [source, after] = [source + 1, undefined]
  }
  return { items }
}

export interface DocumentFilter {
  state?: ItemState
  status?: ItemStatus
  code?: number
  prefix?: string
}

const indexesByState: Partial<Record<ItemState, Index[]>> = {
  waiting: ['ready', 'parked'],
  retrying: ['deferred'],
  active: ['ready'],
  held: ['held'],
  deleting: ['pending', 'approved'],
}

export async function listDocuments(
  job: Job,
  query: DocumentFilter & Paging,
): Promise<Page<ItemView>> {
  const { state, status, code } = query
  // A queued item keeps its last outcome, but is not counted under it.
  if (status && countOf(job.ledger.state, `last:${status}`, ...QUEUE_INDEXES) === 0) {
    if (query.cursor) decode(query.cursor, /^\d/)
    return { items: [] }
  }
  const indexes =
    (state && indexesByState[state]) ??
    (status === 'failed' ? (['failed', 'deferred'] as const) : [undefined])
  return pageOf(job, [...indexes], query, (view) =>
    [
      [state, view.state],
      [status, view.status],
      [code, view.code],
    ].every(([want, has]) => want === undefined || want === has),
  )
}

export function listQueue(job: Job, paging: Paging & { prefix?: string }): Promise<Page<ItemView>> {
  return pageOf(job, [...QUEUE_INDEXES], paging, () => true)
}

export function listSeeds(job: Job, paging: Paging): Promise<Page<ItemView>> {
  return pageOf(job, ['seed'], paging, () => true)
}

export interface Group {
  key: string
  count: number
  example?: string
}

/** Groups that come from the first records of an index only have `sampled` set. */
export interface Groups extends Page<Group> {
  sampled?: number
}

/** The ids at the heads of some indexes. */
async function sampleOf(job: Job, indexes: readonly Index[]): Promise<string[]> {
  const ids: string[] = []
  for (const index of indexes.filter((name) => job.ledger.state.counts[name])) {
    const limit = MOST_READ - ids.length
    for (const { id } of limit > 0 ? await readIndex(job, index, { limit }) : []) {
      ids.push(id)
    }
  }
  return ids
}

/** Groups a sample of `total` items. */
function grouped<Item extends { id: string }>(
  sample: Item[],
  total: number,
  keyOf: (item: Item) => string | undefined,
  limit: number,
): Groups {
  const groups = new Map<string, Group>()
  for (const item of sample) {
    const key = keyOf(item)
    if (key === undefined) continue
    const group = groups.get(key) ?? { key, count: 0, example: item.id }
    group.count++
    groups.set(key, group)
  }
  const items = [...groups.values()].sort((a, b) => b.count - a.count).slice(0, limit)
  return { items, sampled: total > MOST_READ ? sample.length : undefined }
}

/** Failures with the same cause, once the item's own name is taken out of the reason. */
export async function groupFailures(job: Job, limit: number): Promise<Groups> {
  const cause = ({ id, outcome }: ItemRecord) => {
    const reason = outcome?.reason ?? ''
    return id.length < 4 ? reason : reason.replaceAll(id, '…')
  }
  const records = await job.ledger.reader.items(await sampleOf(job, ['failed']))
  const sample = records.filter((record) => record !== undefined)
  return grouped(sample, countOf(job.ledger.state, 'failed'), cause, limit)
}

async function groupByBin(job: Job, { limit, cursor }: Paging): Promise<Groups> {
  const after = cursor && decode(cursor, /^\["/)
  // A bin has at most ten lines, one for each priority, and they lie together.
  const lines = await job.ledger.reader.lines({ after, limit: limit * 10 + 1 })
  const items: Group[] = []
  let position = ''
  for (const line of lines) {
    if (items.at(-1)?.key !== line.bin) {
      if (items.length === limit) {
        return { items, next: Buffer.from(position).toString('base64url') }
      }
      items.push({ key: line.bin, count: 0 })
    }
    const group = items.at(-1) as Group
    group.count += line.size
    position = line.position
  }
  return { items }
}

function groupByStatus(job: Job): Groups {
  const { state } = job.ledger
  const active = job.execution?.queue.dispatcher.flights.size ?? 0
  const counts: Record<string, number> = {
    waiting: Math.max(countOf(state, 'ready', 'parked') - active, 0),
    retrying: countOf(state, 'deferred'),
    active,
  }
  for (const status of ['ok', 'unchanged', 'container', 'skipped', 'gone', 'failed'] as const) {
    counts[status] = countOf(state, `last:${status}`)
  }
  return {
    items: Object.entries(counts).flatMap(([key, count]) => (count > 0 ? { key, count } : [])),
  }
}

export const groupings = ['bin', 'status', 'prefix'] as const

export async function groupQueue(
  job: Job,
  by: (typeof groupings)[number],
  query: Paging & { prefix?: string },
): Promise<Groups> {
  if (by === 'bin') return groupByBin(job, query)
  if (by === 'status') return groupByStatus(job)
  const { prefix = '' } = query
  const nextSegment = ({ id }: { id: string }) =>
    id.startsWith(prefix)
      ? prefix + (/^(\w+:\/\/[^/]*\/|[^/:]*[/:])/.exec(id.slice(prefix.length))?.[0] ?? '')
      : undefined
  const sample = (await sampleOf(job, QUEUE_INDEXES)).map((id) => ({ id }))
  return grouped(sample, countOf(job.ledger.state, ...QUEUE_INDEXES), nextSegment, query.limit)
}
