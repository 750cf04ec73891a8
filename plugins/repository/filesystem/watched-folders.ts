import { accessSync, constants, type FSWatcher, watch } from 'node:fs'
import { sep } from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { nameFromBytes } from 'trawld/sdk/content'
import { nativePath } from './names.ts'
import { foldersAbove, rootId, type Tree } from './tree.ts'

/** Linux drops events once 16,384 are waiting, and Node does not pass on its notice of that. */
const mostEventsAtOnce = 8000
const entriesPerTurn = 2000

const limits: Record<string, string> = {
  ENOSPC: 'the system allows no more watches; raise fs.inotify.max_user_watches, or use `exclude`',
  EMFILE: 'the system allows no more watchers; raise fs.inotify.max_user_instances or ulimit -n',
}

interface Folder {
  watcher?: FSWatcher
  /** Its subfolders, and the files that were noted in it. */
  entries: Set<string>
}

/**
 * One watch on each folder of a tree, and nothing for a file. chokidar watches each file and keeps
 * its status: on 100,000 files in 1,000 folders it took 410 MB and 3.2 s of processor time to start,
 * where this takes 12 MB and 0.3 s.
 */
export class WatchedFolders {
  /** Something has happened that only a run can make up for. */
  hasMissed = false
  readonly #folders = new Map<string, Folder>()
  #eventsAtOnce = 0
  #entriesRead = 0

  /** `onChange` gets an entry's path, with no closing `/` even if it is a folder's. */
  constructor(
    private readonly tree: Tree,
    private readonly onChange: (path: string) => void,
    private readonly signal: AbortSignal,
  ) {}

  /** Watches a folder and all below it, and resolves to their ids. */
  async add(top: string): Promise<string[]> {
    const ids = [top]
    for (const id of ids) {
      const folder: Folder = { entries: new Set() }
      this.#folders.set(id, folder)
      this.note(id, true)
      // The watch comes first, so that nothing can be added unseen after the listing.
      folder.watcher = this.#watch(id)
      if (folder.watcher) await this.#findSubfolders(id, ids)
      // Only a run visits the files of a folder that cannot be read, to take back their permissions.
      if (top !== rootId && this.#isShut(id)) this.hasMissed = true
    }
    return ids
  }

  /** Stops watching a folder and all below it. Gives their ids, and those of their noted files. */
  remove(top: string): string[] {
    if (!this.#folders.has(top)) return []
    this.note(top, false)
    const ids = [top]
    for (const id of ids) {
      const folder = this.#folders.get(id)
      folder?.watcher?.close()
      for (const entry of folder?.entries ?? []) ids.push(entry)
      this.#folders.delete(id)
    }
    return ids
  }

  /**
   * A file that was pushed alone may not be among its folder's stored links, so it has to be named
   * again if that folder is moved away.
   */
  note(id: string, isThere: boolean): void {
    const parent = foldersAbove(id).at(-1)
    const entries = parent ? this.#folders.get(parent)?.entries : undefined
    if (isThere) entries?.add(id)
    else entries?.delete(id)
  }

  close(): void {
    this.remove(rootId)
  }

  #watch(id: string): FSWatcher | undefined {
    const path = this.tree.pathOf(id)
    try {
      // Events of the folder itself are then named ".", unlike those of any entry.
      const watcher = watch(nativePath(`${path}${sep}.`), { encoding: 'buffer' })
      watcher.on('change', (_, name) => this.#onEvent(id, name as Buffer | null))
      return watcher.on('error', () => {
        this.hasMissed = true
      })
    } catch (error) {
      const { code = '', message } = error as NodeJS.ErrnoException
      // The folder above it reports when it is back, or its permissions change.
      if (id !== rootId && ['ENOENT', 'ENOTDIR', 'EACCES'].includes(code)) return undefined
      throw new Error(`cannot watch the folder ${path}: ${limits[code] ?? message}`)
    }
  }

  #isShut(id: string): boolean {
    try {
      accessSync(nativePath(this.tree.pathOf(id)), constants.R_OK | constants.X_OK)
      return false
    } catch (error) {
      return (error as NodeJS.ErrnoException).code === 'EACCES'
    }
  }

  async #findSubfolders(id: string, found: string[]): Promise<void> {
    try {
      for (const entry of this.tree.list(id)) {
        if (entry.endsWith('/')) found.push(entry)
        if (++this.#entriesRead % entriesPerTurn === 0) await nextTurn()
      }
    } catch {
      // Whatever keeps it from being listed fails its item too, with the reason.
    }
    this.signal.throwIfAborted()
  }

  #onEvent(id: string, bytes: Buffer | null): void {
    if (this.#eventsAtOnce++ === 0) {
      setImmediate(() => {
        this.#eventsAtOnce = 0
      })
    }
    if (!bytes || this.#eventsAtOnce > mostEventsAtOnce) {
      this.hasMissed = true
      return
    }
    const name = nameFromBytes(bytes)
    if (name !== '.') this.onChange(id === rootId ? name : id + name)
  }
}
