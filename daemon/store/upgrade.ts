import type { ItemRecord, JobState, LastUsed } from './records.ts'
import { PAGE, type Reader, type Row } from './store.ts'

// Format 2 reads the records of format 1 as they are, and adds a row for each job.

/** `records` are any of the job's, to find outputs that have no generation and so are not in its state. */
export function upgradedJobRow(job: string, state: JobState, records: ItemRecord[]): Row<LastUsed> {
  const ids = [state.outputs, ...records.map(({ deliveries = {} }) => deliveries)].flatMap(
    Object.keys,
  )
  const outputs = Object.fromEntries(ids.map((id) => [id, {}]))
  return { table: 'lastUsed', key: job, value: { outputs, pathBase: true } }
}

/** The rows that take a store from format 1 to format 2. */
export async function upgradeRows(reader: Reader): Promise<Row[]> {
  const rows: Row[] = []
  for (const name of await reader.jobNames()) {
    const job = reader.job(name)
    rows.push(upgradedJobRow(name, await job.state(), await job.scan({ limit: PAGE })))
  }
  return rows
}
