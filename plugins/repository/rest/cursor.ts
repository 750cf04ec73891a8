import type { Api } from 'trawld/sdk'
import { Path } from './path.ts'

type Cursor = string | number

/** Reads the cursor of `changes` from pages. Any page may lack it, but not all. */
export class CursorReader {
  readonly #path: Path
  #lastPage: unknown
  first?: Cursor
  last?: Cursor

  constructor(source: string) {
    this.#path = new Path('changes.cursor', source)
  }

  note(page: unknown): void {
    this.#lastPage = page
    const cursor = this.#path.find(page)
    if (cursor === '' || (typeof cursor !== 'string' && typeof cursor !== 'number')) return
    this.first ??= cursor
    this.last = cursor
  }

  /** Throws if no page had a cursor, unless its path is optional. */
  check(): void {
    if (this.last !== undefined || this.#path.isOptional) return
    // If a key is missing, this throws an error that names it.
    this.#path.read(this.#lastPage)
    throw this.#path.fault('gives no cursor')
  }
}

export async function askForCursor(api: Api, start: string, path: string) {
  const cursors = new CursorReader(path)
  cursors.note(await api.get(start))
  cursors.check()
  return cursors.first
}
