import {
  type Change,
  type ListedRecord,
  type Prepare,
  parseJson,
  type SqliteFile,
} from 'trawld/sdk'
import { bookmarkFile } from './bookmark.ts'

const PAGE_ROWS = 1000

/**
 * Which records a job's changes leave. They are kept in a temporary SQLite table, which spills to
 * disk, goes when its process does, and takes no lock on the file that it is opened through.
 */
export class Replay {
  readonly #file: SqliteFile

  constructor(
    logPath: string,
    private readonly job: string,
    private readonly signal: AbortSignal,
  ) {
    this.#file = bookmarkFile(logPath)
  }

  /** Applies the job's changes among these lines, in order. */
  async read(blocks: AsyncIterable<string[]>): Promise<void> {
    await this.#run((prepare) =>
      prepare('CREATE TEMP TABLE held (key TEXT PRIMARY KEY, record TEXT) WITHOUT ROWID').run(),
    )
    for await (const lines of blocks) {
      const changes = changesIn(lines, this.job)
      if (changes.length > 0) await this.#run((prepare) => apply(prepare, changes))
    }
  }

  async *records(): AsyncGenerator<ListedRecord> {
    const page = 'SELECT key, record FROM held WHERE key > ? ORDER BY key LIMIT ?'
    let after = ''
    for (;;) {
      const rows = await this.#run((prepare) => prepare(page).all(after, PAGE_ROWS))
      for (const { record } of rows) yield JSON.parse(record)
      if (rows.length < PAGE_ROWS) return
      after = rows.at(-1).key
    }
  }

  close(): void {
    this.#file.close()
  }

  #run<T>(work: (prepare: Prepare) => T): Promise<T> {
    this.signal.throwIfAborted()
    return this.#file.transaction({ signal: this.signal }, work)
  }
}

/** The log may hold other jobs' changes, and lines that are not changes at all. */
function changesIn(lines: string[], job: string): Change[] {
  const quoted = JSON.stringify(job)
  return lines
    .filter((line) => line.includes(quoted))
    .map((line) => parseJson(line))
    .filter((value) => value?.job === job && typeof value.key === 'string')
    .filter(({ op, id }) => op === 'delete' || (op === 'upsert' && typeof id === 'string'))
}

function apply(prepare: Prepare, changes: Change[]) {
  const put = prepare('REPLACE INTO held VALUES (?, ?)')
  const remove = prepare('DELETE FROM held WHERE key = ?')
  for (const { op, key, id, part } of changes) {
    // As JSON, because SQLite's driver ends a string at a NUL.
    if (op === 'upsert') put.run(key, JSON.stringify({ key, id, part }))
    else remove.run(key)
  }
}
