import { createHash } from 'node:crypto'
import { existsSync, fstatSync, readSync, realpathSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { type Prepare, SqliteFile } from 'trawld/sdk/sql'

/** Where the last write to a log ended. */
export interface Bookmark {
  generation: string
  size: number
}

const DIGEST_SPAN = 4096
const schema = 'CREATE TABLE bookmark (generation TEXT, size INTEGER, digest TEXT)'

/** It lies beside the real file, so writers that reach the log by a link share one lock. */
export function bookmarkFile(logPath: string, mode?: number): SqliteFile {
  const real = existsSync(logPath) ? realpathSync(logPath) : logPath
  const path = join(dirname(real), `.${basename(real)}.trawld`)
  return new SqliteFile(path, { format: 1, schema, mode })
}

/** The bookmark, unless the log was emptied or replaced since it was written. */
export function readBookmark(prepare: Prepare, fd: number): Bookmark | undefined {
  const stored = prepare('SELECT * FROM bookmark').get()
  return stored && stored.digest === digestUpTo(fd, stored.size) ? stored : undefined
}

export function writeBookmark(prepare: Prepare, fd: number, { generation, size }: Bookmark) {
  const replace = 'REPLACE INTO bookmark (rowid, generation, size, digest) VALUES (1, ?, ?, ?)'
  prepare(replace).run(generation, size, digestUpTo(fd, size))
}

function digestUpTo(fd: number, size: number): string {
  const span = Buffer.alloc(Math.min(size, DIGEST_SPAN))
  readSync(fd, span, { position: size - span.length })
  const { ino } = fstatSync(fd, { bigint: true })
  return createHash('sha256').update(`${ino}:`).update(span).digest('hex')
}
