import { countOf, holdsParts, isStray } from '../store/indexes.ts'
import type { Ledger } from '../store/job-writer.ts'
import { type ItemRecord, STRAY } from '../store/records.ts'
import { eraseRows, type Row, recordPages, rowPages } from '../store/store.ts'
import type { Batch } from '../store/transaction.ts'
import type { PlannedOutput } from './plan.ts'
import { recordKey } from './record-key.ts'
import type { Listed } from './results.ts'
import { forgetOutput } from './rules/deletion.ts'
import { adopt, ownerOf, redeliverPart } from './rules/listing.ts'
import { blankRecord } from './rules/reach.ts'

// An output's listing is compared with the job's records through rows in the store, so that memory
// stays flat. Cut short, it starts over.

const listingRow = (job: string, key: string, value?: Listed): Row => ({
  table: 'listings',
  key: `${job}/${key}`,
  value,
})

export function eraseListing({ store, job }: Pick<Ledger, 'store' | 'job'>): Promise<void> {
  return eraseRows(store, 'listings', `${job}/`)
}

export async function storeListing(ledger: Ledger, pages: AsyncIterable<Listed[]>): Promise<void> {
  await eraseListing(ledger)
  for await (const page of pages) {
    await ledger.store.write(page.map((listed) => listingRow(ledger.job, listed.key, listed)))
  }
}

/** Keys that an item accounts for are no strays, and deleting them as such would lose its copy. */
export async function claimStrays(batch: Batch, output: string, keys: string[]): Promise<void> {
  for (const stray of await batch.read(keys.map((key) => STRAY + key))) {
    const rest = forgetOutput(stray, output)
    if (holdsParts(rest)) batch.put(rest)
    else batch.remove(stray.id)
  }
}

/** Strikes the known records off the listing, and has those that are not on it written again. */
async function findMissing(ledger: Ledger, output: PlannedOutput, signal: AbortSignal) {
  const { job, store } = ledger
  const partsOf = (record: ItemRecord) =>
    Object.keys(record.deliveries?.[output.id]?.parts ?? {}).map((part) => ({
      record,
      part,
      key: recordKey(job, record.id, part),
    }))
  for await (const records of recordPages(ledger.reader)) {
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
    await ledger.commit(
      async (batch) => {
        for (const { record, part } of missing) {
          batch.put(redeliverPart(batch.get(record.id) ?? record, output, part))
        }
        if (countOf(batch.state, 'strays') > 0) await claimStrays(batch, output.id, keys)
        for (const [at, key] of keys.entries())
          if (listed[at]) batch.rows.push(listingRow(job, key))
      },
      missing.map(({ record }) => record.id),
    )
  }
}

/** Takes in what is left of the listing. */
async function adoptUnknown(ledger: Ledger, output: PlannedOutput, signal: AbortSignal) {
  for await (const rows of rowPages<Listed>(ledger.store, 'listings', `${ledger.job}/`)) {
    signal.throwIfAborted()
    const owners = rows.map(({ value }) => ownerOf(value))
    await ledger.commit(
      (batch) => {
        const before = countOf(batch.state, 'adopted')
        for (const { id, part } of owners) {
          batch.put(adopt(batch.get(id) ?? blankRecord(id, batch.run.number), output, part))
        }
        batch.add('adopted', countOf(batch.state, 'adopted') - before)
        for (const { value } of rows) batch.rows.push(listingRow(ledger.job, value.key))
        // Only a whole listing of the source shows which of them it still has.
        delete batch.state.cursor
      },
      owners.map(({ id }) => id),
    )
  }
}

/** Makes the records agree with the listing that `storeListing` has stored. */
export async function reconcile(ledger: Ledger, output: PlannedOutput, signal: AbortSignal) {
  await findMissing(ledger, output, signal)
  await adoptUnknown(ledger, output, signal)
  await ledger.commit(({ state }) => {
    const { id, epoch } = output
    state.outputs[id] = { epoch, ...state.outputs[id], reconciled: epoch }
  })
}
