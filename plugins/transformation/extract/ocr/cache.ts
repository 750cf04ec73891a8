import { join } from 'node:path'
import { SqliteFile } from 'trawld/sdk/sql'
import type { PageText } from './page-text.ts'

const schema = 'CREATE TABLE pages (key TEXT PRIMARY KEY, json TEXT NOT NULL)'

/** About 500 MB of full pages, and days of work. */
const MAX_PAGES = 200_000

/** The latest pages that OCR has read, shared by all runners and jobs. */
export class PageCache {
  readonly #file: SqliteFile

  constructor(dataDir: string) {
    this.#file = new SqliteFile(join(dataDir, 'extract', 'ocr.db'), { format: 1, schema })
  }

  async find(key: string, signal: AbortSignal): Promise<PageText | undefined> {
    const row = await this.#file.transaction({ signal }, (prepare) =>
      prepare('SELECT json FROM pages WHERE key = ?').get(key),
    )
    return row && JSON.parse(row.json)
  }

  store(key: string, page: PageText, signal: AbortSignal): Promise<void> {
    return this.#file.transaction({ write: true, signal }, (prepare) => {
      prepare('REPLACE INTO pages VALUES (?, ?)').run(key, JSON.stringify(page))
      prepare('DELETE FROM pages WHERE rowid <= last_insert_rowid() - ?').run(MAX_PAGES)
    })
  }

  close(): void {
    this.#file.close()
  }
}
