import { availableParallelism } from 'node:os'
import { dirname, join } from 'node:path'
import type { Launcher } from '../runner/launcher.ts'
import type { Registered } from './catalog.ts'
import { type DropIn, dropInsIn, filesAt, stampOf } from './discover.ts'
import { probe } from './probe.ts'

/** An editor that saves by renaming makes a file vanish for a moment. */
const VANISH_MS = 400

/** What is known of one drop-in. After a broken edit, `plugins` are still the last good ones. */
export interface Entry {
  dir: string
  dropIn: DropIn
  plugins: Registered[]
  error?: string
  imports: string[]
  /** The files and folders of the packages that it depends on. */
  packages: string[]
  stamp: string
  /** The scan that first found it. */
  scan: number
  missingSince?: number
}

async function stampOfDropIn(
  { entry, folder }: DropIn,
  uses?: Pick<Entry, 'imports' | 'packages'>,
): Promise<string> {
  const { imports = [], packages = [] } = uses ?? {}
  const own = folder ? await filesAt(folder) : [entry]
  const installed = join(folder ?? dirname(entry), 'node_modules')
  return stampOf([
    ...new Set([...own, ...imports, ...packages, installed, join(installed, '.package-lock.json')]),
  ])
}

/** The drop-ins in a set of folders, each probed again only when one of its files has changed. */
export class DropIns {
  readonly entries = new Map<string, Entry>()
  #scans = 0

  constructor(private readonly launcher: Launcher) {}

  /**
   * Calls `changed` as each one loads, breaks or goes. Resolves to whether another look is due
   * soon, for one that has only just gone missing.
   */
  async scan(dirs: string[], changed: () => void, retryBroken: boolean): Promise<boolean> {
    const listings = await Promise.all(
      dirs.map(async (dir) => (await dropInsIn(dir)).map((dropIn) => ({ dir, dropIn }))),
    )
    const found = listings.flat()
    let isScanDue = false
    this.#scans++

    for (const [path, entry] of this.entries) {
      const present = found.some(({ dropIn }) => dropIn.path === path)
      entry.missingSince = present ? undefined : (entry.missingSince ?? Date.now())
      if (entry.missingSince === undefined) continue
      if (dirs.includes(entry.dir) && Date.now() - entry.missingSince < VANISH_MS) {
        isScanDue = true
      } else {
        this.entries.delete(path)
        changed()
      }
    }

    const probeNext = async () => {
      for (let next = found.shift(); next; next = found.shift()) {
        if (await this.#update(next.dir, next.dropIn, retryBroken)) changed()
      }
    }
    await Promise.all(Array.from({ length: availableParallelism() + 1 }, probeNext))
    return isScanDue
  }

  async #update(dir: string, dropIn: DropIn, retryBroken: boolean): Promise<boolean> {
    const known = this.entries.get(dropIn.path)
    const stamp = await stampOfDropIn(dropIn, known)
    if (known?.stamp === stamp && !(retryBroken && lacksModule(known))) return false

    const probed = await probe(dropIn, this.launcher)
    const { plugins, imports, error, packages = known?.packages ?? [] } = probed
    const undisturbed = stamp === (await stampOfDropIn(dropIn, known))
    const watched = error ? [...new Set([...imports, ...(known?.imports ?? [])])] : imports
    this.entries.set(dropIn.path, {
      dir,
      dropIn,
      plugins: error ? (known?.plugins ?? []) : plugins,
      error,
      imports: watched,
      packages,
      scan: known?.scan ?? this.#scans,
      // An edit during the probe leaves no stamp, so the scan that the edit causes probes again.
      stamp: undisturbed ? await stampOfDropIn(dropIn, { imports: watched, packages }) : '',
    })
    return true
  }
}

/** What it lacks may still be on its way, in a place that is not watched. */
export function lacksModule({ error }: Entry): boolean {
  return error?.includes('Cannot find') ?? false
}
