import { randomUUID } from 'node:crypto'
import type { JobWriter } from '../store/job-writer.ts'
import { type Row, rowsOf } from '../store/store.ts'
import type { RuleContext } from './plan.ts'
import type { LateWrite } from './results.ts'
import { markLateWrite } from './rules/reach.ts'

/** Any daemon may store these, for the job's next run to take up. */
export function lateWritesRow(job: string, lateWrites: LateWrite[]): Row {
  return { table: 'lateWrites', key: `${job}/${randomUUID()}`, value: lateWrites }
}

/** Has this run redo every write that may have landed after a newer one. */
export async function redoLateWrites(writer: JobWriter, ctx: RuleContext) {
  for await (const { key, value } of rowsOf<LateWrite[]>(
    writer.store,
    'lateWrites',
    `${writer.job}/`,
  )) {
    await writer.commit(
      (tx) => {
        for (const lateWrite of value) {
          const record = markLateWrite(tx.get(lateWrite.id), lateWrite, ctx)
          if (record) tx.put(record)
        }
        tx.rows.push({ table: 'lateWrites', key })
      },
      value.map(({ id }) => id),
    )
  }
}
