import { existsSync } from 'node:fs'
import { basename, dirname, sep } from 'node:path'
import type { FSWatcher } from 'chokidar'
import { Mutex } from '../async.ts'
import { messageOf } from '../errors.ts'
import type { Logger } from '../log.ts'

/** Lets an editor finish a save that takes several steps. */
const QUIET_MS = 50

/** Calls `changed` when anything at a set of paths has changed, and has then been quiet. */
export class FileWatcher {
  readonly #lock = new Mutex()
  #watchers: FSWatcher[] = []
  #watched = '[]'
  #timer?: NodeJS.Timeout

  constructor(
    private readonly changed: () => void,
    private readonly log: Logger,
  ) {}

  /** Watches `trees` with all that is in them, and `paths` alone, whether or not they exist yet. */
  watch(trees: string[], paths: string[], catchUp = true): Promise<void> {
    return this.#lock.run(async () => {
      const present = [...new Set(trees)].filter(existsSync).sort()
      const outside = [...new Set([...trees, ...paths])]
        .filter((path) => !present.some((tree) => path.startsWith(tree + sep)))
        .sort()
      const watched = JSON.stringify(outside.length > 0 ? [present, outside] : [])
      if (watched === this.#watched) return
      this.#watched = watched

      const previous = this.#watchers
      this.#watchers = outside.length > 0 ? await this.#start(present, outside) : []
      await Promise.all(previous.map((watcher) => watcher.close()))
      // Something may have changed before the new watchers were ready.
      if (catchUp && outside.length > 0) this.#notice()
    })
  }

  async close(): Promise<void> {
    await this.watch([], [])
    clearTimeout(this.#timer)
  }

  async #start(trees: string[], paths: string[]): Promise<FSWatcher[]> {
    const { watch } = await import('chokidar')
    const isDependency = (path: string) =>
      basename(dirname(path)) === 'node_modules'
        ? basename(path) !== '.package-lock.json'
        : basename(path) === '.git'
    // A path is watched through its folder, which sees it replaced, created, or its link moved.
    const folders = [...new Set(paths.map(dirname))].filter(existsSync)
    const isOfInterest = (path: string) =>
      paths.includes(path) || folders.includes(path) || basename(path) === '..data'
    const watchers = [
      trees.length > 0 && watch(trees, { ignoreInitial: true, ignored: isDependency, depth: 12 }),
      folders.length > 0 &&
        watch(folders, { ignoreInitial: true, depth: 0, ignored: (path) => !isOfInterest(path) }),
    ].filter((watcher) => watcher !== false)

    await Promise.all(
      watchers.map((watcher) => {
        watcher.on('all', this.#notice)
        watcher.on('error', (error) =>
          this.log.warn(`cannot watch for changes: ${messageOf(error)}`),
        )
        return new Promise<void>((resolve) => watcher.once('ready', resolve))
      }),
    )
    return watchers
  }

  readonly #notice = (): void => {
    clearTimeout(this.#timer)
    this.#timer = setTimeout(this.changed, QUIET_MS)
  }
}
