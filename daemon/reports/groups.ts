import { z } from 'trawld/sdk'
import type { Job } from '../jobs/job.ts'
import { itemStatuses } from '../lists.ts'
import { pageShape, shape, type TypeOf } from '../shapes.ts'
import { countOf, type Index, QUEUE_INDEXES } from '../store/indexes.ts'
import type { ItemRecord } from '../store/records.ts'
import { decodeCursor, MAX_READ, type Paging, readIndex } from './listings.ts'

const groupShape = shape('Group', 'Items that have something in common', () =>
  z.object({
    key: z.string().describe('What they share: a cause, bin, status or prefix'),
    count: z.int(),
    example: z.string().optional().describe('The id of one of them'),
  }),
)
export type Group = TypeOf<typeof groupShape>

export const groupsShape = shape('Groups', 'A page of groups', () =>
  pageShape(groupShape()).extend({
    sampled: z.int().optional().describe('How many items were grouped, if not all of them'),
  }),
)
export type Groups = TypeOf<typeof groupsShape>

/** The ids at the heads of some indexes. */
async function sampleOf(job: Job, indexes: readonly Index[]): Promise<string[]> {
  const ids: string[] = []
  for (const index of indexes.filter((name) => job.writer.state.counts[name])) {
    const limit = MAX_READ - ids.length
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
  return { items, sampled: total > MAX_READ ? sample.length : undefined }
}

/** Failures with the same cause, once the item's own name is taken out of the reason. */
export async function groupFailures(job: Job, limit: number): Promise<Groups> {
  const cause = ({ id, outcome }: ItemRecord) => {
    const reason = outcome?.reason ?? ''
    return id.length < 4 ? reason : reason.replaceAll(id, '…')
  }
  const records = await job.writer.reader.items(await sampleOf(job, ['failed']))
  const sample = records.filter((record) => record !== undefined)
  return grouped(sample, countOf(job.writer.state, 'failed'), cause, limit)
}

async function groupByBin(job: Job, { limit, cursor }: Paging): Promise<Groups> {
  const after = cursor && decodeCursor(cursor, /^\["/)
  // A bin has at most ten partitions, one for each priority, and they lie together.
  const partitions = await job.writer.reader.partitions({ after, limit: limit * 10 + 1 })
  const items: Group[] = []
  let position = ''
  for (const partition of partitions) {
    if (items.at(-1)?.key !== partition.bin) {
      if (items.length === limit) {
        return { items, next: Buffer.from(position).toString('base64url') }
      }
      items.push({ key: partition.bin, count: 0 })
    }
    const group = items.at(-1) as Group
    group.count += partition.size
    position = partition.position
  }
  return { items }
}

function groupByStatus(job: Job): Groups {
  const { state } = job.writer
  const active = job.activeRun?.queue.active ?? 0
  const counts: Record<string, number> = {
    waiting: Math.max(countOf(state, 'ready', 'parked') - active, 0),
    retrying: countOf(state, 'deferred'),
    active,
  }
  for (const status of itemStatuses) {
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
  return grouped(sample, countOf(job.writer.state, ...QUEUE_INDEXES), nextSegment, query.limit)
}
