import { type FSWatcher, watch } from 'node:fs'
import { dirname } from 'node:path'
import { messageOf } from '../errors.ts'
import type { Logger } from '../log.ts'
import type { Entry } from './drop-ins.ts'

/** An installer writes many files, and a probe in the midst of that is wasted. */
const QUIET_MS = 200

/** Watches the packages of drop-ins by their folders, since they may have thousands of files. */
export class PackageWatcher {
  #watchers: FSWatcher[] = []
  #entries: Entry[] = []
  #timer?: NodeJS.Timeout

  constructor(
    private readonly changed: () => void,
    private readonly log: Logger,
  ) {}

  /** Starts afresh after each probe, since an upgrade replaces the folders that were watched. */
  watch(all: Entry[]): void {
    const entries = all.filter(({ packages }) => packages.length > 0)
    const known = this.#entries
    if (entries.length === known.length && entries.every((entry) => known.includes(entry))) return
    this.close()
    this.#entries = entries

    const folders = new Set(entries.flatMap(({ packages }) => packages.map(dirname)))
    let refusal: unknown
    for (const folder of folders) {
      try {
        this.#watchers.push(watch(folder, this.#notice).on('error', this.#notice))
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'ENOENT') refusal = error
      }
    }
    if (refusal) this.log.warn(`cannot watch packages for changes: ${messageOf(refusal)}`)
    // Something may have changed before the new watchers were ready.
    if (folders.size > 0) this.#notice()
  }

  close(): void {
    clearTimeout(this.#timer)
    for (const watcher of this.#watchers.splice(0)) watcher.close()
  }

  readonly #notice = (): void => {
    clearTimeout(this.#timer)
    this.#timer = setTimeout(this.changed, QUIET_MS)
  }
}
