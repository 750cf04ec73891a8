import { count } from '../format.ts'
import { countOf, type Index } from '../store/indexes.ts'
import type { Ledger } from '../store/job-writer.ts'
import type { ItemRecord, RunState } from '../store/records.ts'
import type { Batch } from '../store/transaction.ts'
import { releaseFormerLinks } from './former-links.ts'
import { distrustErrorPages, outageTexts } from './outages.ts'
import type { Circumstances, Plan } from './plan.ts'
import type { Removal } from './results.ts'
import {
  copiesToHide,
  exceedsGuard,
  hasUnreached,
  isUnreached,
  judge,
  lose,
  markHidden,
  markRemoved,
  markRemoving,
  removalOf,
  whyIncomplete,
} from './rules/deletion.ts'
import { expire } from './rules/revisit.ts'

/** Dooms what a complete run did not reach, and what has expired. */
async function sweep(ledger: Ledger, run: RunState, at: Circumstances, signal: AbortSignal) {
  if (hasUnreached(ledger.state, run) && whyIncomplete(run) === undefined) {
    const unreached = (record: ItemRecord) => isUnreached(record, run)
    const wasClean = !run.totals.failed && countOf(ledger.state, 'withheld') === 0
    await ledger.revise(unreached, (record) => lose(record, wasClean), signal)
  }
  if (at.plan.continuous?.expire) {
    const expiring = (record: ItemRecord) => expire(record, at) !== record
    await ledger.revise(expiring, (record) => expire(record, at), signal)
  }
}

/** Finds this run's deletions, and holds or approves them all together. */
export async function decideDeletions(ledger: Ledger, at: Circumstances, signal: AbortSignal) {
  const run = ledger.state.run as RunState
  // The verdict is stored first: half-applied, it would count too few if asked again after a kill.
  if (run.tooMany === undefined) {
    await sweep(ledger, run, at, signal)
    await ledger.commit(({ state, run }) => {
      run.tooMany = exceedsGuard(countOf(state, 'pending', 'held'), state, run, at.plan)
      const { unlinked = 0 } = run.totals
      if (exceedsGuard(unlinked, state, run, at.plan)) {
        const cause = `Nothing links to ${count(unlinked)} more documents. They are kept for now.`
        run.causes = [...(run.causes ?? []), cause]
      }
    })
  }
  const tooMany = ledger.state.run?.tooMany === true
  const outages = await outageTexts(ledger)
  await distrustErrorPages(ledger, outages)
  const decide = (record: ItemRecord) => judge(record, tooMany || outages.has(record.text))
  for (const index of ['held', 'pending'] as const) await ledger.revise(index, decide, signal)
  if (run.mode !== 'minimal' && !run.stopped) await releaseFormerLinks(ledger, run.number)
}

/** Deletes from the outputs. Resolves to the reasons why any could not be deleted, by id. */
export type Remover = (removals: Removal[]) => Promise<[string, string][]>

export interface DeletionOptions {
  plan: Plan
  remove: Remover
  signal?: AbortSignal
  /** Told of each document, with the reason if it could not be deleted. */
  done(id: string, failure?: string): void
}

/** Sends what `select` picks from an index to the outputs, and marks each record that they all took. */
async function sendRemovals(
  ledger: Ledger,
  index: Index,
  select: (record: ItemRecord, batch: Batch) => Removal | undefined,
  mark: (record: ItemRecord, removal: Removal) => ItemRecord,
  { remove, signal, done }: DeletionOptions,
): Promise<void> {
  for await (const ids of ledger.pages(index)) {
    signal?.throwIfAborted()
    const removals = await ledger.commit(async (batch) => {
      return (await batch.read(ids)).flatMap((record) => {
        const removal = select(record, batch)
        if (removal) batch.put(markRemoving(record, removal))
        return removal ?? []
      })
    }, ids)
    if (removals.length === 0) continue

    const failures = new Map(await remove(removals))
    await ledger.commit((batch) => {
      for (const removal of removals) {
        const record = batch.get(removal.id)
        const failure = failures.get(removal.id)
        if (record && failure === undefined) batch.put(mark(record, removal))
        if (failure !== undefined) batch.add('failed', 1)
        else if (index === 'approved') batch.add('deleted', 1)
        done(removal.id, failure)
      }
    }, ids)
  }
}

/** Carries out the approved deletions. One that an output refuses stays owed for the next run. */
export function deleteApproved(ledger: Ledger, options: DeletionOptions): Promise<void> {
  const select = (record: ItemRecord) => removalOf(record, options.plan)
  return sendRemovals(ledger, 'approved', select, markRemoved, options)
}

/** Hides the copies whose deletion waits for approval, or for a run that applies the guard. */
export async function hideDoomed(ledger: Ledger, options: DeletionOptions): Promise<void> {
  const select = (record: ItemRecord, { state }: Batch) => copiesToHide(record, options.plan, state)
  for (const index of ['held', 'pending'] as const) {
    await sendRemovals(ledger, index, select, markHidden, options)
  }
}

/** Forgets unreached items that hold nothing. While deletions are held, their links may be needed. */
export async function clearLitter(ledger: Ledger, lastCrawl: number): Promise<void> {
  if (countOf(ledger.state, 'held') > 0) return
  await ledger.revise('litter', (record) => (record.beyond === lastCrawl ? undefined : null))
}
