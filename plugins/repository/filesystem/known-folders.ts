import { hash } from 'node:crypto'
import { statSync } from 'node:fs'
import { join } from 'node:path'
import { SqliteFile } from 'trawld/sdk/sql'

/** What was at a path when it was listed. */
export interface KnownFolder {
  path: string
  identity: string
  /** A time at which it was there. */
  seen: number
  /** The mount point that it depended on: its own path or, for the root, one above. */
  mount: string | null
}

const schema = `
  CREATE TABLE folders (path TEXT PRIMARY KEY, identity TEXT, seen REAL, mount TEXT) WITHOUT ROWID;
  CREATE INDEX mounts ON folders (path) WHERE mount IS NOT NULL`

const day = 86_400_000
/** Folders are noted again this often, so that a much older note is of one that has gone. */
const renewEvery = 30 * day
const forgetAfter = 365 * day
const batchSize = 500
const mountsMaxAge = 1000

/**
 * Notes on the folders that a job has listed. They are in a file of their own, because versions
 * and `context.state` do not outlast a change of options, and mounts differ between machines.
 */
export class KnownFolders {
  readonly #file: SqliteFile
  readonly #unsaved = new Map<string, KnownFolder>()
  #fileId?: string
  #mounts?: { byPath: Promise<Map<string, KnownFolder>>; readAt: number }
  #hasSaved = false

  constructor(dataDir: string, job: string) {
    const path = join(dataDir, 'filesystem', `${hash('sha256', job).slice(0, 32)}.db`)
    this.#file = new SqliteFile(path, { format: 1, schema })
  }

  /** Changes when every folder is to be noted again: the file is a new one, or its notes are due. */
  async edition(): Promise<string> {
    if (!this.#fileId) {
      const look = () => statSync(this.#file.path, { throwIfNoEntry: false })
      if (!look()) await this.#file.transaction({}, () => {})
      this.#fileId = `${look()?.ino}.${look()?.birthtimeMs}`
    }
    return `${this.#fileId}.${Math.floor(Date.now() / renewEvery)}`
  }

  async get(path: string): Promise<KnownFolder | undefined> {
    return (
      this.#unsaved.get(path) ??
      this.#file.transaction({}, (prepare) =>
        prepare('SELECT * FROM folders WHERE path = ?').get(path),
      )
    )
  }

  /** The folders that depended on a mount, by path. Every changed file asks, so they are cached. */
  mounts(): Promise<Map<string, KnownFolder>> {
    const now = performance.now()
    if (this.#mounts && now - this.#mounts.readAt < mountsMaxAge) return this.#mounts.byPath
    const byPath = this.#file.transaction({}, (prepare) => {
      const rows: KnownFolder[] = prepare('SELECT * FROM folders WHERE mount IS NOT NULL').all()
      return new Map(rows.map((row) => [row.path, row]))
    })
    this.#mounts = { byPath, readAt: now }
    return byPath
  }

  /** News of a mount is saved at once. The rest is saved in batches, which a kill may lose. */
  async note(folder: KnownFolder): Promise<void> {
    this.#unsaved.set(folder.path, folder)
    const isOfMount = folder.mount !== null || (await this.mounts()).has(folder.path)
    if (isOfMount || this.#unsaved.size >= batchSize) await this.#save()
    if (isOfMount) this.#mounts = undefined
  }

  async close(): Promise<void> {
    try {
      await this.#save()
      if (!this.#hasSaved) return
      await this.#file.transaction({ write: true }, (prepare) =>
        prepare('DELETE FROM folders WHERE seen < ? AND mount IS NULL').run(
          Date.now() - forgetAfter,
        ),
      )
    } finally {
      this.#file.close()
    }
  }

  async #save(): Promise<void> {
    const folders = [...this.#unsaved.values()]
    if (folders.length === 0) return
    this.#unsaved.clear()
    await this.#file.transaction({ write: true }, (prepare) => {
      const replace = prepare('REPLACE INTO folders VALUES (?, ?, ?, ?)')
      for (const { path, identity, seen, mount } of folders)
        replace.run(path, identity, seen, mount)
    })
    this.#hasSaved = true
  }
}
