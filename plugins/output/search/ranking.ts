import type { SearchHit, SearchQuery } from 'trawld/sdk'
import type { Prepare } from 'trawld/sdk/sql'
import { markBestPassage } from './passages.ts'
import { parseQuery } from './query.ts'
import { toSnippet } from './snippet.ts'

const TITLE_WEIGHT = 8

const matches = (name: string) => `CASE WHEN :${name} IS NULL THEN 0
  ELSE records.id IN (SELECT rowid FROM words(:${name})) END`

const readerIn = (list: string) => `EXISTS (
  SELECT 1 FROM json_each(level.value, '$.${list}')
  WHERE value IN (SELECT value FROM json_each(:reader)))`

// Each step of closeness is worth more than a title and BM25 together. A title that has every
// term earns more the less else it has. BM25 is squeezed below 1.
const rank = `
  SELECT records.id, job, source,
    3 * ${matches('phrase')} + 3 * ${matches('near')}
    + ${matches('title')} * (1 + min(1.0, :length / max(title_length, 1.0)))
    + 1 - 1 / (1 - bm25(words, ${TITLE_WEIGHT}, 1)) AS score
  FROM words(:all) CROSS JOIN records ON records.id = words.rowid
  WHERE (:jobs IS NULL OR job IN (SELECT value FROM json_each(:jobs)))
    AND job NOT IN (SELECT value FROM json_each(:exceptJobs))
    AND (:reader IS NULL OR NOT EXISTS (
      SELECT 1 FROM json_each(acl) AS level
      WHERE :openOnly OR ${readerIn('deny')}
        OR (json_type(level.value, '$.allow') IS NOT NULL AND NOT ${readerIn('allow')})))
  ORDER BY score DESC, key
  LIMIT :limit OFFSET :offset`

const storedNames = (jobs: string[]) => JSON.stringify(jobs.map((job) => JSON.stringify(job)))

/** One page of the records that have every term, best first. */
export function findRecords(prepare: Prepare, query: SearchQuery): SearchHit[] {
  const expressions = parseQuery(query.text)
  if (!expressions) return []
  const { all, title, close } = expressions
  const jobs = query.job === undefined ? query.jobs : [query.job]
  const ranked = prepare(rank).all({
    all,
    title,
    phrase: close?.phrase ?? null,
    near: close?.near ?? null,
    length: query.text.trim().length,
    jobs: jobs ? storedNames(jobs) : null,
    exceptJobs: storedNames(query.exceptJobs ?? []),
    reader: query.reader ? JSON.stringify(query.reader) : null,
    openOnly: Number(query.openOnly === true),
    limit: query.limit,
    offset: query.offset,
  })

  const textOf = prepare('SELECT text FROM words WHERE rowid = ?')
  return ranked.map(({ id, job, source, score }) => ({
    job: JSON.parse(job),
    ...JSON.parse(source),
    ...toSnippet(markBestPassage(prepare, textOf.get(id).text, expressions)),
    score,
  }))
}
