import { amend } from '../store/amend.ts'
import { holdsParts } from '../store/indexes.ts'
import type { JobWriter } from '../store/job-writer.ts'
import type { ItemRecord, RunState } from '../store/records.ts'
import { PAGE, recordPages } from '../store/store.ts'
import { linkedIds } from './linked-ids.ts'
import { type DroppedLink, dropOrphans } from './orphans.ts'
import { outageTexts } from './outages.ts'
import type { RuleContext } from './plan.ts'
import { awaitsLinks, mayHideLinks } from './rules/links.ts'
import { requeue } from './rules/reach.ts'

type Former = NonNullable<ItemRecord['former']>

/** Marks the ancestors of each failure whose links are unknown. Tells whether there is one. */
async function markWaysToFailures(writer: JobWriter, run: number): Promise<boolean> {
  let found = false
  for await (const records of recordPages(writer.reader, 'failed', 'withheld')) {
    const failures = records.filter((record) => awaitsLinks(record, run))
    found ||= failures.length > 0
    await writer.commit(async (tx) => {
      for (let level = failures; level.length > 0; ) {
        const parents = await tx.read([...new Set(level.flatMap(({ via }) => via ?? []))])
        level = parents.filter(({ overFailure }) => overFailure !== run)
        for (const parent of level) tx.put(amend(parent, { overFailure: run }))
      }
    })
  }
  return found
}

/** The former link sets of a parent that a newly linked failure may be hiding the way to. */
async function setsToKeep(writer: JobWriter, parent: ItemRecord, run: number): Promise<Former> {
  if (parent.outcome?.status === 'gone' && parent.via !== undefined) {
    // A hub that was renamed: its old address is on a kept link, and its new one is what fails.
    const [above] = await writer.reader.items([parent.via])
    return above?.kept === run ? (parent.former ?? []) : []
  }
  const troubled: ItemRecord[] = []
  for await (const ids of linkedIds(writer, parent.links ?? [])) {
    const children = await writer.reader.items(ids)
    troubled.push(
      ...children
        .filter((child) => child !== undefined)
        .filter((child) => mayHideLinks(child, 0, run)),
    )
  }
  const kept: Former = []
  for (const set of troubled.length > 0 ? (parent.former ?? []) : []) {
    const hiding = troubled.filter((child) => mayHideLinks(child, set.linked, run))
    const newlyLinked = new Set(hiding.map(({ id }) => id))
    for await (const ids of linkedIds(writer, set.pages)) {
      for (const id of ids) newlyLinked.delete(id)
    }
    if (newlyLinked.size > 0) kept.push(set)
  }
  return kept
}

/** Follows a parent's former links while a new one fails, or the parent fails or shows an error page. */
export async function followKeptLinks(writer: JobWriter, run: number): Promise<number> {
  if (!writer.state.counts.relinked) return 0
  const outages = await outageTexts(writer)
  if (!(await markWaysToFailures(writer, run)) && outages.size === 0) return 0
  let followed = 0
  for await (const records of recordPages(writer.reader, 'relinked')) {
    const decided: [string, Former][] = []
    for (const parent of records) {
      if (parent.run !== run || (parent.kept === run && parent.retraced === run)) continue
      // One that fails now may have last answered with an error page.
      const keepsAll = outages.has(parent.text) || awaitsLinks(parent, run)
      const former = keepsAll ? (parent.former ?? []) : await setsToKeep(writer, parent, run)
      if (former.length > 0) decided.push([parent.id, former])
    }
    followed += decided.length
    await writer.commit(async (tx) => {
      for (const [id, former] of decided) {
        const [parent] = await tx.read([id])
        const follow = { pages: former.flatMap(({ pages }) => pages), former: true }
        if (parent) tx.put(amend(parent, { former, follow, kept: run, retraced: run }))
      }
    })
  }
  return followed
}

function mayBeOrphan(child: ItemRecord): boolean {
  const matters = holdsParts(child) || child.links !== undefined
  return matters && !child.lost && child.outcome?.status !== 'gone'
}

async function droppedBy(writer: JobWriter, { id, links = [], former = [] }: ItemRecord) {
  const changedPages = former.flatMap(({ pages }) => pages).filter((page) => !links.includes(page))
  const ids = new Set<string>()
  for await (const page of linkedIds(writer, changedPages)) for (const id of page) ids.add(id)
  for await (const page of linkedIds(writer, links)) for (const id of page) ids.delete(id)
  return [...ids].map((to): DroppedLink => ({ from: id, to }))
}

/** Queues the items that lost a link. A complete run has dealt with those that it did not reach. */
async function recheck(writer: JobWriter, ids: string[], ctx: RuleContext, complete: boolean) {
  let queued = 0
  for (let start = 0; start < ids.length; start += PAGE) {
    await writer.commit(async (tx) => {
      for (const child of await tx.read([...new Set(ids.slice(start, start + PAGE))])) {
        if (!mayBeOrphan(child) || (complete && child.run !== ctx.run.number)) continue
        tx.put(requeue(child, ctx))
        queued++
      }
    })
  }
  return queued
}

/**
 * Deals with the items that have lost a link, in a run that cannot delete for absence. Where the
 * repository reports deletions, those that nothing leads to now are deleted: that is how the
 * attachments of a deleted ticket go. It is asked about the others.
 */
export async function recheckDroppedLinks(
  writer: JobWriter,
  run: RunState,
  ctx: RuleContext,
  complete: boolean,
): Promise<number> {
  const linksAreProof = ctx.plan.reportsDeletions && !ctx.plan.unlinkedFor && !run.partialListing
  const parents: string[] = []
  const dropped: DroppedLink[] = []
  const proved: DroppedLink[] = []
  for await (const records of recordPages(writer.reader, 'relinked')) {
    for (const parent of records.filter(({ retraced }) => retraced !== run.number)) {
      if (run.kind === 'refresh' && parent.run !== run.number) continue
      parents.push(parent.id)
      for (const link of await droppedBy(writer, parent)) {
        dropped.push(link)
        if (linksAreProof && !parent.outcome?.linksUnknown) proved.push(link)
      }
    }
  }
  const orphaned = await dropOrphans(writer, proved, ctx, complete)
  const queued = await recheck(
    writer,
    dropped.map(({ to }) => to),
    ctx,
    complete,
  )
  for (let start = 0; start < parents.length; start += PAGE) {
    await writer.commit(async (tx) => {
      for (const parent of await tx.read(parents.slice(start, start + PAGE))) {
        tx.put(amend(parent, { retraced: run.number }))
      }
    })
  }
  return orphaned + queued
}

export function releaseFormerLinks(writer: JobWriter, run: number): Promise<number> {
  return writer.revise('relinked', (parent) =>
    parent.kept !== run &&
    !parent.outcome?.linksUnknown &&
    (parent.run === run || parent.retraced === run)
      ? amend(parent, { former: undefined })
      : undefined,
  )
}
