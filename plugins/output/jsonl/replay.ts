import type { Change, ListCall, ListedRecord } from 'trawld/sdk'
import { parseJson } from 'trawld/sdk/content'
import type { Prepare } from 'trawld/sdk/sql'
import { bookmarkFile } from './bookmark.ts'
import { linesBackwards } from './lines.ts'

/**
 * Yields the records that a job's changes leave in a log of this size. It reads backwards, so the
 * first change that it meets for a key decides, and records come without a wait for the whole log.
 *
 * The keys that it has met are in a temporary SQLite table, which spills to disk, goes when its
 * process does, and takes no lock on the file that it is opened through.
 */
export async function* replay(
  { path, mode }: { path: string; mode?: number },
  size: number,
  { job, signal }: ListCall,
): AsyncGenerator<ListedRecord> {
  const file = bookmarkFile(path, mode)
  try {
    await file.transaction({ signal }, (prepare) =>
      prepare('CREATE TEMP TABLE met (key TEXT PRIMARY KEY) WITHOUT ROWID').run(),
    )
    for await (const lines of linesBackwards(path, size)) {
      signal.throwIfAborted()
      const changes = changesIn(lines, job)
      const latest = await file.transaction({ signal }, (prepare) => firstMet(prepare, changes))
      for (const { op, key, id, part } of latest) {
        if (op === 'upsert') yield part === undefined ? { key, id } : { key, id, part }
      }
    }
  } finally {
    file.close()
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

/** Keeps the changes whose keys have not been met before. */
function firstMet(prepare: Prepare, changes: Change[]): Change[] {
  const meet = prepare('INSERT OR IGNORE INTO met VALUES (?)')
  return changes.filter(({ key }) => meet.run(key).changes > 0)
}
