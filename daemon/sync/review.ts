import { holdsParts, type Index } from '../store/indexes.ts'
import type { Ledger } from '../store/job-writer.ts'
import type { ItemRecord, RunState } from '../store/records.ts'
import { recordPages } from '../store/store.ts'
import { followKeptLinks, recheckDroppedLinks } from './former-links.ts'
import { judgeSuspects } from './outages.ts'
import type { Circumstances } from './plan.ts'
import { dropStaleData } from './rules/carried.ts'
import { hasUnreached, isUnreached, whyIncomplete } from './rules/deletion.ts'
import { failedBlind, followsStoredLinks } from './rules/links.ts'
import { requeue } from './rules/reach.ts'
import { askAbout, mayStayUnlinked } from './rules/unlinked.ts'

export interface FailedSeeds {
  count: number
  /** One of them has never been fetched, so nothing is known of what it leads to. */
  anyNew: boolean
  example?: string
}

export async function failedSeeds(ledger: Ledger, run: number): Promise<FailedSeeds> {
  const found: FailedSeeds = { count: 0, anyNew: false }
  for await (const records of recordPages(ledger.reader, 'failed', 'accepted')) {
    for (const seed of records.filter((record) => record.seed && failedBlind(record, run))) {
      found.count++
      found.anyNew ||= !seed.answered && !seed.outcome?.accepted
      found.example ??= `${seed.id}: ${seed.outcome?.reason}`
    }
  }
  return found
}

/** A run that lists only changes would never come back to what earlier runs left undone. */
async function takeUpUnfinished(ledger: Ledger, at: Circumstances): Promise<number> {
  let queued = 0
  const indexes: Index[] = ['failed', 'accepted', 'withheld', 'interrupted', 'outdated', 'pending']
  if (followsStoredLinks(at.run)) indexes.push('unfollowed')
  for (const index of indexes) {
    queued += await ledger.revise(index, (record) =>
      record.run === at.run.number || record.doom?.orphaned ? undefined : requeue(record, at),
    )
  }
  return queued
}

/** Waiting until the queue is empty costs a child one more pass, not one for each parent. */
function redoOutdated(ledger: Ledger, at: Circumstances): Promise<number> {
  return ledger.revise('outdated', (record) =>
    record.run === at.run.number ? requeue(record, at) : undefined,
  )
}

/** A link may have moved to a page that was not due, so such pages are read before anything goes. */
async function rereadResting(ledger: Ledger, run: RunState, at: Circumstances): Promise<number> {
  if (!hasUnreached(ledger.state, run)) return 0
  const isNewlyLost = (record: ItemRecord) =>
    isUnreached(record, run) && !record.lost && !record.seed && holdsParts(record)
  if ((await ledger.pages('all', isNewlyLost).next()).done) return 0
  return ledger.revise(
    (record) => record.run === run.number && record.outcome?.assumed === true,
    (record) => requeue(record, at),
  )
}

/** A missing link is no proof where links are weak, so the repository is asked. */
async function askAboutUnreached(ledger: Ledger, run: RunState, at: Circumstances) {
  if (!hasUnreached(ledger.state, run)) return 0
  return ledger.revise(
    (record) => mayStayUnlinked(record, at),
    (record) => askAbout(record, at),
  )
}

/** Takes back the data of parents that no longer give it. */
async function withdrawData(ledger: Ledger, run: number, complete: boolean): Promise<number> {
  let changed = 0
  for await (const ids of ledger.pages('doubtful')) {
    await ledger.commit(async (batch) => {
      const children = (await batch.read(ids)).filter(
        (child) => child.run === run && !child.unlinked,
      )
      const parentIds = children.flatMap(({ carried = [] }) => carried.map(({ from }) => from))
      if (!complete) await batch.load(parentIds)
      for (const child of children) {
        const next = dropStaleData(child, (parent) => complete || batch.get(parent)?.run === run)
        // An item that is only being rechecked may need its last data to be fetched at all.
        if (next === child || (!complete && !next.carried)) continue
        batch.put(next)
        changed++
      }
    })
  }
  return changed
}

/**
 * An empty queue is not a finished run. Each step here may find more to do, and the later ones
 * make sense only once the earlier ones find nothing. Resolves to whether the run goes on.
 */
export async function findMoreWork(ledger: Ledger, run: RunState, at: Circumstances) {
  const complete = whyIncomplete(run) === undefined
  const changesOnly =
    run.mode === 'minimal' || (run.givenCursor && !run.listedAll) || run.partialListing
  const follows = followsStoredLinks(run)
  const leavesCursor = at.plan.reportsDeletions || (!complete && run.cursor !== undefined)
  const steps = [
    changesOnly && !run.purged && (() => takeUpUnfinished(ledger, at)),
    () => redoOutdated(ledger, at),
    follows && (() => followKeptLinks(ledger, run.number)),
    follows &&
      (changesOnly || leavesCursor) &&
      (() => recheckDroppedLinks(ledger, run, at, complete)),
    complete && at.plan.continuous && (() => rereadResting(ledger, run, at)),
    complete && at.plan.unlinkedFor && (() => askAboutUnreached(ledger, run, at)),
    () => judgeSuspects(ledger, at),
    follows && (() => withdrawData(ledger, run.number, complete)),
  ]
  for (const step of steps) if (step && (await step()) > 0) return true
  return false
}
