import { countOf, holdsParts, isStray } from '../store/indexes.ts'
import type { JobWriter } from '../store/job-writer.ts'
import { type ItemRecord, STRAY } from '../store/records.ts'
import { eraseRows, type Row, recordPages, rowPages } from '../store/store.ts'
import type { Transaction } from '../store/transaction.ts'
import type { PlannedOutput } from './plan.ts'
import { recordKey } from './record-key.ts'
import type { Listed } from './results.ts'
import { adopt, ownerOf, redeliverPart } from './rules/output-listing.ts'
import { blankRecord } from './rules/reach.ts'
import { forgetOutput } from './rules/removal.ts'

// An output's listing is compared with the job's records through rows in the store, so that memory
// stays flat. Cut short, it starts over.

const listingRow = (job: string, key: string, value?: Listed): Row => ({
  table: 'listings',
  key: `${job}/${key}`,
  value,
})

export function eraseListing({ store, job }: Pick<JobWriter, 'store' | 'job'>): Promise<void> {
  return eraseRows(store, 'listings', `${job}/`)
}

export async function storeListing(
  writer: JobWriter,
  pages: AsyncIterable<Listed[]>,
): Promise<void> {
  await eraseListing(writer)
  for await (const page of pages) {
    await writer.store.write(page.map((listed) => listingRow(writer.job, listed.key, listed)))
  }
}

/** Keys that an item accounts for are no strays, and deleting them as such would lose its copy. */
export async function claimStrays(tx: Transaction, output: string, keys: string[]): Promise<void> {
  for (const stray of await tx.read(keys.map((key) => STRAY + key))) {
    const rest = forgetOutput(stray, output)
    if (holdsParts(rest)) tx.put(rest)
    else tx.remove(stray.id)
  }
}

/** Strikes the known records off the listing, and has those that are not on it written again. */
async function findMissing(writer: JobWriter, output: PlannedOutput, signal: AbortSignal) {
  const { job, store } = writer
  const partsOf = (record: ItemRecord) =>
    Object.keys(record.deliveries?.[output.id]?.parts ?? {}).map((part) => ({
      record,
      part,
      key: recordKey(job, record.id, part),
    }))
  for await (const records of recordPages(writer.reader)) {
    signal.throwIfAborted()
    const parts = records.filter((record) => !isStray(record)).flatMap(partsOf)
    const keys = parts.map(({ key }) => key)
    const listed = await store.getMany(
      'listings',
      keys.map((key) => listingRow(job, key).key),
    )
    // Parts from an earlier epoch are written again in any case.
    const missing = parts.filter(
      ({ record }, at) => !listed[at] && record.deliveries?.[output.id]?.epoch === output.epoch,
    )
    await writer.commit(
      async (tx) => {
        for (const { record, part } of missing) {
          tx.put(redeliverPart(tx.get(record.id) ?? record, output, part))
        }
        if (countOf(tx.state, 'strays') > 0) await claimStrays(tx, output.id, keys)
        for (const [at, key] of keys.entries()) if (listed[at]) tx.rows.push(listingRow(job, key))
      },
      missing.map(({ record }) => record.id),
    )
  }
}

/** Takes in what is left of the listing. */
async function adoptUnknown(writer: JobWriter, output: PlannedOutput, signal: AbortSignal) {
  for await (const rows of rowPages<Listed>(writer.store, 'listings', `${writer.job}/`)) {
    signal.throwIfAborted()
    const owners = rows.map(({ value }) => ownerOf(value))
    await writer.commit(
      (tx) => {
        const before = countOf(tx.state, 'adopted')
        for (const { id, part } of owners) {
          tx.put(adopt(tx.get(id) ?? blankRecord(id, tx.run.number), output, part))
        }
        tx.add('adopted', countOf(tx.state, 'adopted') - before)
        for (const { value } of rows) tx.rows.push(listingRow(writer.job, value.key))
        // Only a whole listing of the source shows which of them it still has.
        delete tx.state.cursor
      },
      owners.map(({ id }) => id),
    )
  }
}

/** Makes the records agree with the listing that `storeListing` has stored. */
export async function reconcile(writer: JobWriter, output: PlannedOutput, signal: AbortSignal) {
  await findMissing(writer, output, signal)
  await adoptUnknown(writer, output, signal)
  await writer.commit(({ state }) => {
    const { id, epoch } = output
    state.outputs[id] = { epoch, ...state.outputs[id], reconciled: epoch }
  })
}
