import { randomUUID } from 'node:crypto'
import type { Ledger } from '../store/job-writer.ts'
import { type Row, rowsOf } from '../store/store.ts'
import type { Circumstances } from './plan.ts'
import type { Doubt } from './results.ts'
import { doubted } from './rules/reach.ts'

/** Any daemon may store these, for the job's next run to take up. */
export function doubtRow(job: string, doubts: Doubt[]): Row {
  return { table: 'doubts', key: `${job}/${randomUUID()}`, value: doubts }
}

/** Has this run redo every write that may have landed out of turn. */
export async function takeUpDoubts(ledger: Ledger, at: Circumstances) {
  for await (const { key, value } of rowsOf<Doubt[]>(ledger.store, 'doubts', `${ledger.job}/`)) {
    await ledger.commit(
      (batch) => {
        for (const doubt of value) {
          const record = doubted(batch.get(doubt.id), doubt, at)
          if (record) batch.put(record)
        }
        batch.rows.push({ table: 'doubts', key })
      },
      value.map(({ id }) => id),
    )
  }
}
