import type { Sql } from 'postgres'
import type { ListCall, ListedRecord } from 'trawld/sdk'
import { listedRecord } from 'trawld/sdk/output'
import { REPLACEMENT } from './statements.ts'

const PAGE_ROWS = 2000

interface Page {
  /** The highest key that the page spans; `null` past the end of the table. */
  last: string | null
  records: [key: string, id: string, part: number | null][] | null
}

/** Yields a job's rows. Each page is one statement, so nothing is held between pages. */
export async function* listRows(
  sql: Sql,
  table: string,
  { job, signal }: ListCall,
): AsyncGenerator<ListedRecord> {
  // `job` has no index. Were it in the WHERE, the planner could scan the whole table for each page.
  const query = `
    SELECT max(key) AS last,
      json_agg(json_build_array(key, id, part))
        FILTER (WHERE job = $1::text AND id IS NOT NULL) AS records
    FROM (
      SELECT key, job, id, part FROM ${table} WHERE key > $2 ORDER BY key LIMIT ${PAGE_ROWS}
    ) AS page`
  let after: string | null = ''
  while (after !== null) {
    const [page]: [Page] = await sql.unsafe<[Page]>(query, [job, after]).signal(signal)
    for (const [key, id, part] of page.records ?? []) {
      // The character may stand for a NUL, so such an id cannot be trusted.
      const record = listedRecord(key, id.includes(REPLACEMENT) ? undefined : id, part)
      if (record) yield record
    }
    after = page.last
  }
}
