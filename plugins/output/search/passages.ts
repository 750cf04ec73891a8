import type { Prepare } from 'trawld/sdk/sql'
import type { Expressions } from './query.ts'
import { edgeNear, MATCH_END, MATCH_START } from './snippet.ts'
import { TOKENIZER } from './words.ts'

const PASSAGE_LENGTH = 8000
/** Keeps whole a phrase that lies across two passages. */
const OVERLAP = 300

/**
 * The passage of a text that is closest to the query, with its matches marked. The text is
 * indexed again in passages, because FTS5's `highlight` and `snippet` take time with the square
 * of the matches in a row.
 */
export function markBestPassage(prepare: Prepare, text: string, query: Expressions): string {
  prepare(
    `CREATE VIRTUAL TABLE IF NOT EXISTS temp.passages USING fts5(text, tokenize = '${TOKENIZER}')`,
  ).run()
  prepare('SAVEPOINT passages').run()
  const add = prepare('INSERT INTO passages VALUES (?)')
  for (const passage of passagesOf(text)) add.run(passage)

  const mark = prepare(
    'SELECT highlight(passages, 0, ?, ?) AS text FROM passages(?) ORDER BY rank LIMIT 1',
  )
  let marked: string | undefined
  for (const expression of [query.close?.phrase, query.close?.near, query.all, query.any]) {
    if (expression) marked ??= mark.get(MATCH_START, MATCH_END, expression)?.text
  }
  prepare('ROLLBACK TO passages').run()
  return marked ?? text.slice(0, PASSAGE_LENGTH)
}

function* passagesOf(text: string): Generator<string> {
  for (let start = 0, end = 0; end < text.length; start = edgeNear(text, end - OVERLAP)) {
    end = edgeNear(text, start + PASSAGE_LENGTH)
    yield `${start > 0 ? '…' : ''}${text.slice(start, end)}${end < text.length ? '…' : ''}`
  }
}
