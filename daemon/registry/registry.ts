import { basename } from 'node:path'
import { Mutex } from '../async.ts'
import { messageOf } from '../errors.ts'
import type { Logger } from '../log.ts'
import type { Launcher } from '../runner/launcher.ts'
import { NO_PLUGIN } from '../runner/protocol.ts'
import { bundledPlugins } from './bundled.ts'
import {
  findPlugin,
  type LiveCatalog,
  listingKey,
  type PluginEvent,
  type PluginListing,
  type Registered,
} from './catalog.ts'
import { DropIns, type Entry, lacksModule } from './drop-ins.ts'
import { PackageWatcher } from './package-watcher.ts'
import { FileWatcher } from './watcher.ts'

const SOON_MS = 200
const LAST_RETRY_MS = 60_000

/** The bundled plugins and the drop-ins, kept up to date while it watches. */
export class Registry implements LiveCatalog {
  readonly listeners = new Set<(events: PluginEvent[]) => void>()
  readonly #bundled = bundledPlugins()
  readonly #dropIns: DropIns
  readonly #lock = new Mutex()
  #shared: string[] = []
  #private: string[] = []
  #watcher?: FileWatcher
  #packageWatcher?: PackageWatcher
  #timer?: NodeJS.Timeout
  #scanWaiting = false
  #emitted = new Map<string, PluginListing & { build?: string }>()

  constructor(
    launcher: Launcher,
    private readonly log: Logger,
  ) {
    this.#dropIns = new DropIns(launcher)
  }

  async use(shared: string[], privateDirs: string[]): Promise<void> {
    const same = [shared, privateDirs].join('\0') === [this.#shared, this.#private].join('\0')
    this.#shared = shared
    this.#private = privateDirs
    await (same ? undefined : this.#scan())
  }

  refresh(): Promise<void> {
    return this.#scan()
  }

  async watch(): Promise<void> {
    this.#watcher = new FileWatcher(() => this.#scanLater(), this.log)
    this.#packageWatcher = new PackageWatcher(() => this.#scanLater(), this.log)
    await this.#scan()
  }

  async close(): Promise<void> {
    const watcher = this.#watcher
    this.#watcher = undefined
    this.listeners.clear()
    clearTimeout(this.#timer)
    this.#packageWatcher?.close()
    await watcher?.close()
  }

  /** A job's own plugins come before shared drop-ins, and those before bundled ones. */
  available(privateDirs: string[] = []): Registered[] {
    const dropIns = this.#entriesIn([...privateDirs, ...this.#shared]).flatMap(
      ({ plugins }) => plugins,
    )
    const all = [...dropIns, ...this.#bundled]
    return all.filter((plugin) => findPlugin(all, plugin.kind, plugin.name) === plugin)
  }

  errors(privateDirs: string[] = []): string[] {
    return this.#entriesIn([...privateDirs, ...this.#shared])
      .filter((entry) => entry.error && entry.plugins.length === 0 && !this.#isHelper(entry))
      .map(({ dropIn, error }) => `${dropIn.path} did not load: ${error}`)
  }

  /** The files that drop-ins import. */
  imports(): string[] {
    return [...this.#dropIns.entries.values()].flatMap(({ imports }) => imports)
  }

  list(): PluginListing[] {
    const inUse = this.available().filter(({ source }) => source === 'bundled')
    return [...inUse, ...this.#listDropIns()].map((plugin) => {
      const { code: _code, build: _build, ...listed } = plugin as Registered
      return listed
    })
  }

  /** In order of precedence. Among equals the one that came first wins, so a stray copy changes nothing. */
  #entriesIn(dirs: string[]): Entry[] {
    const entries = [...this.#dropIns.entries.values()].sort(
      (a, b) => a.scan - b.scan || (a.dropIn.path < b.dropIn.path ? -1 : 1),
    )
    return [...new Set(dirs)].flatMap((dir) => entries.filter((entry) => entry.dir === dir))
  }

  /** A file that exports no plugin is no mistake if a plugin imports it. */
  #isHelper(entry: Entry): boolean {
    if (!entry.error?.includes(NO_PLUGIN) || entry.plugins.length > 0) return false
    const others = [...this.#dropIns.entries.values()].filter((other) => other !== entry)
    return others.some(({ imports }) => imports.includes(entry.dropIn.entry))
  }

  #listDropIns(): (PluginListing & { build?: string })[] {
    return this.#entriesIn([...this.#shared, ...this.#private]).flatMap(
      (entry): PluginListing[] => {
        const { dir, dropIn, plugins, error } = entry
        if (this.#isHelper(entry)) return []
        if (plugins.length === 0) {
          const name = dropIn.package?.name ?? basename(dropIn.path).replace(/\.\w+$/, '')
          return [{ name, source: dropIn.path, package: dropIn.package, error }]
        }
        const isPrivate = !this.#shared.includes(dir)
        const rivals = this.available(isPrivate ? [dir] : [])
        return plugins.map((plugin) => {
          const winner = findPlugin(rivals, plugin.kind, plugin.name)
          const duplicate = `${winner?.source} already defines the ${plugin.kind} "${plugin.name}"; rename one`
          return {
            ...plugin,
            private: isPrivate || undefined,
            package: dropIn.package,
            error: winner === plugin ? error : duplicate,
          }
        })
      },
    )
  }

  #scanLater(retryAfter = 0): void {
    if (this.#scanWaiting || !this.#watcher) return
    this.#scanWaiting = true
    this.#scan(retryAfter).catch((error) =>
      this.log.error(`cannot load plugins: ${messageOf(error)}`),
    )
  }

  /** `waited` is set when the scan is only another try at drop-ins that lack a module. */
  #scan(waited = 0): Promise<void> {
    return this.#lock.run(async () => {
      this.#scanWaiting = false
      clearTimeout(this.#timer)
      const dirs = [...new Set([...this.#shared, ...this.#private])]
      const isScanDue = await this.#dropIns.scan(dirs, () => this.#emitChanges(false), waited > 0)
      this.#emitChanges(true)
      if (!this.#watcher) return

      const entries = [...this.#dropIns.entries.values()]
      this.#packageWatcher?.watch(entries)
      const linked = entries.flatMap(({ dropIn }) => dropIn.folder ?? [])
      const trees = [
        ...dirs,
        ...linked.filter((folder) => !dirs.some((dir) => folder.startsWith(`${dir}/`))),
      ]
      await this.#watcher.watch(trees, this.imports())
      const retryAfter = Math.max(waited * 2, 1000)
      if (isScanDue) this.#timer = setTimeout(() => this.#scanLater(), SOON_MS)
      else if (entries.some(lacksModule) && retryAfter < LAST_RETRY_MS) {
        this.#timer = setTimeout(() => this.#scanLater(retryAfter), retryAfter)
      }
    })
  }

  /** Failures wait for the end of a scan, by when it is known which files are only helpers. */
  #emitChanges(scanEnded: boolean): void {
    const listed = this.#listDropIns().filter(({ kind }) => kind || scanEnded)
    const now = new Map(listed.map((plugin) => [listingKey(plugin), plugin]))
    const events: PluginEvent[] = []
    for (const [key, { kind, name, source, error, build }] of now) {
      const before = this.#emitted.get(key)
      if (before && before.error === error && before.build === build) continue
      const plugin = { kind, name, source }
      events.push(
        error
          ? {
              type: 'plugin.failed',
              plugin,
              message: `${source} did not load: ${error}`,
              advice: 'Mend the file; it loads again when saved.',
            }
          : { type: 'plugin.loaded', plugin, message: `Loaded the ${kind} ${name} from ${source}` },
      )
    }
    for (const [key, before] of this.#emitted) {
      const { kind, name, source } = before
      if (now.has(key)) continue
      if (kind) {
        events.push({
          type: 'plugin.removed',
          plugin: { kind, name, source },
          message: `Removed the ${kind} ${name}`,
        })
      } else if (!scanEnded) now.set(key, before)
    }
    this.#emitted = now
    if (events.length > 0) for (const listener of this.listeners) listener(events)
  }
}
