import { count } from '../format.ts'
import { countOf, type Index } from '../store/indexes.ts'
import type { JobWriter } from '../store/job-writer.ts'
import type { ItemRecord, RunState } from '../store/records.ts'
import { recordPages } from '../store/store.ts'
import type { Transaction } from '../store/transaction.ts'
import { approveDuplicates } from './dependencies.ts'
import { releaseFormerLinks } from './former-links.ts'
import { distrustErrorPages, outageTexts } from './outages.ts'
import type { Plan, RuleContext } from './plan.ts'
import type { Removal } from './results.ts'
import { hasUnreached, isUnreached, markUnreached, whyIncomplete } from './rules/deletion.ts'
import { exceedsGuard, judge, recentDeletions } from './rules/guard.ts'
import { followsStoredLinks } from './rules/links.ts'
import { copiesToHide, markHidden, markRemoved, markRemoving, removalOf } from './rules/removal.ts'
import { expire } from './rules/revisit.ts'

/** Marks for deletion what a complete run did not reach, and what has expired. */
async function sweep(writer: JobWriter, run: RunState, ctx: RuleContext, signal: AbortSignal) {
  if (hasUnreached(writer.state, run) && whyIncomplete(run) === undefined) {
    const unreached = (record: ItemRecord) => isUnreached(record, run)
    const wasClean = !run.totals.failed && countOf(writer.state, 'withheld') === 0
    await writer.revise(unreached, (record) => markUnreached(record, wasClean), signal)
  }
  if (ctx.plan.continuous?.expire) {
    const expiring = (record: ItemRecord) => expire(record, ctx) !== record
    await writer.revise(expiring, (record) => expire(record, ctx), signal)
  }
}

/** A refresh has not looked again at what an unfinished run left pending, so the next run judges that. */
function isToJudge({ run, deletion }: ItemRecord, { kind, number }: RunState): boolean {
  return kind !== 'refresh' || run === number || deletion?.orphaned === true
}

async function countPending(writer: JobWriter, run: RunState): Promise<number> {
  let pending = 0
  for await (const records of recordPages(writer.reader, 'pending')) {
    pending += records.filter((record) => isToJudge(record, run)).length
  }
  return pending
}

/** Finds this run's deletions, and holds or approves them all together. */
export async function decideDeletions(writer: JobWriter, ctx: RuleContext, signal: AbortSignal) {
  const run = writer.state.run as RunState
  // The verdict is stored first: half-applied, it would count too few if asked again after a kill.
  if (run.tooMany === undefined) {
    if (run.kind === 'crawl') await sweep(writer, run, ctx, signal)
    await approveDuplicates(writer)
    const refreshed = run.kind === 'refresh' ? await countPending(writer, run) : 0
    await writer.commit(({ state, run }) => {
      const earlier = run.kind === 'refresh' ? recentDeletions(state, ctx.now) : undefined
      const owed = countOf(state, 'pending', 'held')
      run.tooMany = exceedsGuard(owed, state, run, ctx.plan, earlier?.count)
      if (earlier && !run.tooMany) {
        state.refreshDeletions = { ...earlier, count: earlier.count + refreshed }
      }
      const { unlinked = 0 } = run.totals
      if (exceedsGuard(unlinked, state, run, ctx.plan)) {
        const cause = `Nothing links to ${count(unlinked)} more documents. They are kept for now.`
        run.causes = [...(run.causes ?? []), cause]
      }
    })
  }
  const tooMany = writer.state.run?.tooMany === true
  const outages = await outageTexts(writer)
  await distrustErrorPages(writer, outages)
  const decide = (record: ItemRecord) =>
    isToJudge(record, run) ? judge(record, tooMany || outages.has(record.text)) : record
  for (const index of ['held', 'pending'] as const) await writer.revise(index, decide, signal)
  if (followsStoredLinks(run) && !run.stopped) await releaseFormerLinks(writer, run.number)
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
  writer: JobWriter,
  index: Index,
  select: (record: ItemRecord, tx: Transaction) => Removal | undefined,
  mark: (record: ItemRecord, removal: Removal) => ItemRecord,
  { remove, signal, done }: DeletionOptions,
): Promise<void> {
  for await (const ids of writer.pages(index)) {
    signal?.throwIfAborted()
    const removals = await writer.commit(async (tx) => {
      return (await tx.read(ids)).flatMap((record) => {
        const removal = select(record, tx)
        if (removal) tx.put(markRemoving(record, removal))
        return removal ?? []
      })
    }, ids)
    if (removals.length === 0) continue

    const failures = new Map(await remove(removals))
    await writer.commit((tx) => {
      for (const removal of removals) {
        const record = tx.get(removal.id)
        const failure = failures.get(removal.id)
        if (record && failure === undefined) tx.put(mark(record, removal))
        if (failure !== undefined) tx.add('failed', 1)
        else if (index === 'approved') tx.add('deleted', 1)
        done(removal.id, failure)
      }
    }, ids)
  }
}

/** Carries out the approved deletions. One that an output refuses stays owed for the next run. */
export function deleteApproved(writer: JobWriter, options: DeletionOptions): Promise<void> {
  const select = (record: ItemRecord) => removalOf(record, options.plan)
  return sendRemovals(writer, 'approved', select, markRemoved, options)
}

/** Hides the copies whose deletion waits for approval, or for a run that applies the guard. */
export async function hidePendingDeletions(
  writer: JobWriter,
  options: DeletionOptions,
): Promise<void> {
  const select = (record: ItemRecord, { state }: Transaction) =>
    copiesToHide(record, options.plan, state)
  for (const index of ['held', 'pending'] as const) {
    await sendRemovals(writer, index, select, markHidden, options)
  }
}

/** Forgets unreached items that hold nothing. While deletions are held, their links may be needed. */
export async function removeUnusedRecords(writer: JobWriter, lastCrawl: number): Promise<void> {
  if (countOf(writer.state, 'held') > 0) return
  await writer.revise('unused', (record) => (record.beyond === lastCrawl ? undefined : null))
}
