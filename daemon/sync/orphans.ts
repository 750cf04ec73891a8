import { amend } from '../store/amend.ts'
import type { JobWriter } from '../store/job-writer.ts'
import type { ItemRecord } from '../store/records.ts'
import { PAGE, recordPages } from '../store/store.ts'
import { linkedIds } from './linked-ids.ts'
import type { RuleContext } from './plan.ts'
import { carry } from './rules/carried-data.ts'
import { isUnreached, wholeDeletion } from './rules/deletion.ts'
import { isListed } from './rules/reach.ts'

// A run that lists only changes never sees what it fails to reach. So when a link goes, the stored
// links are asked whether any other way leads to the item, and to what hangs from it.

export interface DroppedLink {
  from: string
  to: string
}

/** An item that seeding does not list, below a dropped link. */
interface Dependent {
  oneParent?: boolean
  children: string[]
}

/** A parent that failed may still have the links that it gave on the way. */
function livePages({ links = [], former = [], outcome, kept }: ItemRecord, run: number): string[] {
  const keepsFormer = outcome?.linksUnknown || kept === run
  return keepsFormer ? links.concat(...former.map(({ pages }) => pages)) : links
}

async function dependentsBelow(writer: JobWriter, start: string[], { run }: RuleContext) {
  const dependents = new Map<string, Dependent>()
  const seen = new Set(start)
  for (const waiting = [...seen]; waiting.length > 0; ) {
    for (const record of await writer.reader.items(waiting.splice(-PAGE))) {
      if (!record || record.lost || isListed(record, run) !== false) continue
      const children: string[] = []
      for await (const ids of linkedIds(writer, livePages(record, run.number)))
        children.push(...ids)
      dependents.set(record.id, { oneParent: record.oneParent, children })
      for (const id of children) {
        if (!seen.has(id)) waiting.push(id)
        seen.add(id)
      }
    }
  }
  return dependents
}

/** The dependents that the rest of the job still leads to. Only one with two parents costs a scan. */
async function stillLinked(
  writer: JobWriter,
  dependents: Map<string, Dependent>,
  { run }: RuleContext,
  complete: boolean,
): Promise<Set<string>> {
  const linked = new Set<string>()
  if ([...dependents.values()].every(({ oneParent }) => oneParent)) return linked
  const isOutside = (record: ItemRecord) =>
    !record.lost && !dependents.has(record.id) && !(complete && isUnreached(record, run))
  for await (const records of recordPages(writer.reader)) {
    const pages = records.filter(isOutside).flatMap((record) => livePages(record, run.number))
    for await (const ids of linkedIds(writer, pages)) {
      for (const id of ids) if (dependents.has(id)) linked.add(id)
    }
  }
  for (const id of linked) {
    for (const child of dependents.get(id)?.children ?? []) {
      if (dependents.has(child)) linked.add(child)
    }
  }
  return linked
}

/** As if this run had not reached it, so that a link that turns up later brings it back. */
function orphan(record: ItemRecord, { run }: RuleContext): ItemRecord {
  const earlier = (number: number) => Math.min(number, run.number - 1)
  const deletion = wholeDeletion(record)
  return amend(record, {
    lost: true,
    listed: false,
    run: earlier(record.run),
    outcome: record.outcome && { ...record.outcome, run: earlier(record.outcome.run) },
    deletion: deletion && { ...deletion, orphaned: true },
  })
}

/** Marks for deletion what only these links led to, and takes their data from the rest. */
export async function dropOrphans(
  writer: JobWriter,
  dropped: DroppedLink[],
  ctx: RuleContext,
  complete: boolean,
): Promise<number> {
  const dependents = await dependentsBelow(
    writer,
    dropped.map(({ to }) => to),
    ctx,
  )
  const linked = await stillLinked(writer, dependents, ctx, complete)
  const isOrphan = (id: string) => dependents.has(id) && !linked.has(id)
  const deadLinks = dropped.concat(
    [...dependents].flatMap(([from, { children }]) =>
      isOrphan(from) ? children.map((to) => ({ from, to })) : [],
    ),
  )

  const withoutLink = (child: ItemRecord, from: string) => {
    if (isOrphan(child.id)) return child.lost ? child : orphan(child, ctx)
    // An item that may have no other way to it keeps its data, which it may need to be fetched at all.
    const isLive = linked.has(child.id) || isListed(child, ctx.run)
    return isLive ? carry(child, from, undefined, ctx.run.number) : child
  }
  let changed = 0
  for (let start = 0; start < deadLinks.length; start += PAGE) {
    const links = deadLinks.slice(start, start + PAGE)
    await writer.commit(
      (tx) => {
        for (const { from, to } of links) {
          const child = tx.get(to)
          const next = child && withoutLink(child, from)
          if (!next || next === child) continue
          tx.put(next)
          changed++
        }
      },
      links.map(({ to }) => to),
    )
  }
  return changed
}
