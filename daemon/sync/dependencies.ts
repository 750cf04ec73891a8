import { amend } from '../store/amend.ts'
import { countOf } from '../store/indexes.ts'
import type { JobWriter } from '../store/job-writer.ts'
import type { ItemRecord, RunState } from '../store/records.ts'
import { recordPages } from '../store/store.ts'
import { outageTexts } from './outages.ts'
import type { RuleContext } from './plan.ts'
import {
  hasStaleDependency,
  isSpareCopy,
  mayHaveDocument,
  type Records,
  redo,
} from './rules/dependencies.ts'

// An outcome may depend on other items, as a duplicate does on its original. Items come in any
// order, so such outcomes are checked when the queue is empty.

export async function findDocuments(writer: JobWriter, ids: string[]): Promise<string[]> {
  const records = await writer.reader.items(ids)
  const run = writer.state.run as RunState
  return ids.filter((_, index) => mayHaveDocument(records[index], run))
}

/** The ids of the records that pass a test, which is also given those that they depend on. */
async function select(
  writer: JobWriter,
  records: ItemRecord[],
  test: (record: ItemRecord, others: Records) => boolean,
): Promise<string[]> {
  const ids = records.flatMap(({ fetched }) => fetched?.dependsOn ?? []).map(({ id }) => id)
  if (ids.length === 0) return []
  const found = await writer.reader.items(ids)
  const others = new Map(ids.map((id, index) => [id, found[index]]))
  return records.filter((record) => test(record, others)).map(({ id }) => id)
}

/** Queues each item whose dependencies have changed, at most once in a run. Resolves to how many. */
export async function redoDependents(writer: JobWriter, run: RunState, ctx: RuleContext) {
  if (countOf(writer.state, 'dependent') === 0) return 0
  const isStale = (record: ItemRecord, others: Records) => hasStaleDependency(record, others, run)
  // All are judged before any is queued, since a runner would change the others meanwhile.
  const stale: string[][] = []
  for await (const records of recordPages(writer.reader, 'dependent')) {
    const ids = await select(writer, records, isStale)
    if (ids.length > 0) stale.push(ids)
  }
  for (const ids of stale) {
    await writer.commit(async (tx) => {
      tx.run.reachedAll = true
      for (const record of await tx.read(ids)) tx.put(redo(record, ctx))
    })
  }
  return stale.flat().length
}

/** Lets the copies of duplicates go without the guard, unless what made them alike is an outage. */
export async function approveDuplicates(writer: JobWriter): Promise<void> {
  if (countOf(writer.state, 'dependent') === 0) return
  const outages = await outageTexts(writer)
  const mayGo = (record: ItemRecord, others: Records) =>
    isSpareCopy(record, others) && !outages.has(record.text)
  for await (const records of recordPages(writer.reader, 'pending', 'held')) {
    const ids = await select(writer, records, mayGo)
    if (ids.length === 0) continue
    await writer.commit(async (tx) => {
      for (const record of await tx.read(ids)) {
        if (record.deletion) tx.put(amend(record, { deletion: { state: 'approved' } }))
      }
    })
  }
}
