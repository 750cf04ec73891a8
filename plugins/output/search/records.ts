import { join } from 'node:path'
import type { Upsert } from 'trawld/sdk'
import { type Prepare, SqliteFile } from 'trawld/sdk/sql'
import { TOKENIZER, toIndexed } from './words.ts'

// `records` is kept narrow, since ranking reads a row of it for every match. Its `job`, `source`
// and `acl` are JSON, because SQLite's driver ends a string at a NUL.
const schema = `
  CREATE TABLE state (generation TEXT NOT NULL, writes INTEGER NOT NULL, filled INTEGER NOT NULL);
  INSERT INTO state VALUES (hex(randomblob(16)), 0, 0);

  CREATE TABLE records (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    job TEXT NOT NULL,
    source TEXT NOT NULL,
    title_length INTEGER NOT NULL,
    acl TEXT
  );

  CREATE VIRTUAL TABLE words USING fts5(title, text, tokenize = '${TOKENIZER}')`

export function indexFile(dataDir: string): SqliteFile {
  return new SqliteFile(join(dataDir, 'search', 'index.db'), { format: 1, schema })
}

export function toRow({ key, job, id, part, url, title, text, acl }: Upsert) {
  return {
    key,
    job: JSON.stringify(job),
    source: JSON.stringify({ id, part, url, title }),
    acl: acl ? JSON.stringify(acl) : null,
    title: toIndexed(title ?? ''),
    text: toIndexed(text ?? ''),
  }
}

/** Removes the records with these keys, then adds the rows. */
export function applyChanges(prepare: Prepare, keys: string[], rows: ReturnType<typeof toRow>[]) {
  // FTS5 writes out a segment whenever a rowid is lower than the last, or another table is
  // written. So its own deletes and inserts come last, each in rising order.
  const removed = prepare(
    'DELETE FROM records WHERE key IN (SELECT value FROM json_each(?)) RETURNING id',
  ).all(JSON.stringify(keys))
  const addRecord = prepare(
    'INSERT INTO records (key, job, source, title_length, acl) VALUES (?, ?, ?, ?, ?)',
  )
  const added = rows.map(({ key, job, source, acl, title, text }) => {
    return [addRecord.run(key, job, source, title.length, acl).lastInsertRowid, title, text]
  })

  const removeWords = prepare('DELETE FROM words WHERE rowid = ?')
  for (const { id } of removed.sort((a, b) => a.id - b.id)) removeWords.run(id)
  const addWords = prepare('INSERT INTO words (rowid, title, text) VALUES (?, ?, ?)')
  for (const values of added) addWords.run(...values)
}

/** Gives the records with these keys permissions that let no one in. */
export function hideRecords(prepare: Prepare, keys: string[]): void {
  const update = 'UPDATE records SET acl = ? WHERE key IN (SELECT value FROM json_each(?))'
  prepare(update).run(JSON.stringify([{ allow: [] }]), JSON.stringify(keys))
}
