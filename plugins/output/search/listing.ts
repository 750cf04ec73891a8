import { setImmediate as nextTurn } from 'node:timers/promises'
import type { ListCall, ListedRecord } from 'trawld/sdk'
import type { Prepare, SqliteFile } from 'trawld/sdk/sql'

const PAGE_ROWS = 2000

/** Yields a job's records. Each page is a transaction of its own, so writers never wait long. */
export async function* listRecords(
  file: SqliteFile,
  { job, signal }: ListCall,
): AsyncGenerator<ListedRecord> {
  let generation: string | undefined
  let after: number | null = 0
  while (after !== null) {
    const start: number = after
    const page = await file.transaction({ signal }, (prepare) => readPage(prepare, job, start))
    generation ??= page.generation
    if (page.generation !== generation) {
      throw new Error(`${file.path} was replaced while it was being listed`)
    }
    for (const { key, source } of page.rows) {
      const { id, part } = JSON.parse(source)
      yield part === undefined ? { key, id } : { key, id, part }
    }
    after = page.last
    await nextTurn(undefined, { signal })
  }
}

/** `job` has no index, so a page spans a fixed number of rows, whichever jobs they belong to. */
function readPage(prepare: Prepare, job: string, after: number) {
  const generation: string = prepare('SELECT generation FROM state').get().generation
  const last: number | null = prepare(
    'SELECT max(id) AS last FROM (SELECT id FROM records WHERE id > ? ORDER BY id LIMIT ?)',
  ).get(after, PAGE_ROWS).last
  const rows: { key: string; source: string }[] = prepare(
    'SELECT key, source FROM records WHERE id > ? AND id <= ? AND job = ?',
  ).all(after, last, JSON.stringify(job))
  return { generation, last, rows }
}
