import { isDeepStrictEqual } from 'node:util'
import { Mutex } from './async.ts'
import { type Config, type ConfigOptions, loadConfig } from './config/load.ts'
import { type OpenDaemon, processSettings } from './open.ts'
import { stampOf } from './registry/discover.ts'
import { FileWatcher } from './registry/watcher.ts'
import { recordChange } from './reports/audit.ts'

/** An editor may empty a file before it writes it, and an empty file would stop every job. */
const EMPTY_MS = 1000

function changedKeys(one: Config, other: Config): string[] {
  const keys = Object.keys({ ...one, ...other }) as (keyof Config)[]
  return keys.filter((key) => !isDeepStrictEqual(one[key], other[key]))
}

/** Follows the configuration file and the files that it names. A bad edit leaves the last good one. */
export class ConfigReloader {
  readonly #watcher: FileWatcher
  readonly #lock = new Mutex()
  /** Files that a refused edit named, whose arrival may mend it. */
  readonly #wanted = new Set<string>()
  #stamp = ''
  #closed = false

  constructor(
    private readonly open: OpenDaemon,
    private readonly options: ConfigOptions,
  ) {
    this.#watcher = new FileWatcher(
      () => void this.#lock.run(() => this.#reload()),
      open.daemon.log,
    )
  }

  async start(): Promise<void> {
    this.open.daemon.listeners.add(() => void this.#watch())
    await this.#watch()
    // It may have been edited while the daemon was starting.
    await this.#lock.run(() => this.#reload(true))
  }

  async close(): Promise<void> {
    this.#closed = true
    await this.#watcher.close()
  }

  #files(): string[] {
    return [...new Set([...this.open.daemon.definitions.files, ...this.#wanted])]
  }

  async #watch(): Promise<void> {
    if (!this.#closed) await this.#watcher.watch([], this.#files())
  }

  async #reload(atStart = false): Promise<void> {
    const { daemon, launcher } = this.open
    const stamp = await stampOf(this.#files())
    if (stamp === this.#stamp || this.#closed) return
    this.#stamp = stamp
    const before = daemon.definitions.config
    if (atStart && !before.file) return
    const load = () => loadConfig({ ...this.options, config: before.file, files: this.#wanted })
    try {
      let config = await load()
      if (
        atStart &&
        changedKeys(config, before).every((key) => key === 'locate' || key === 'files')
      )
        return
      if (Object.keys(config.written).length === 0) {
        await new Promise((resolve) => setTimeout(resolve, EMPTY_MS))
        config = await load()
      }
      const { data, store, machine, lease } = before
      const { host, port } = before.server
      const next = {
        ...config,
        data,
        store,
        machine,
        lease,
        server: { ...config.server, host, port },
      }
      const fixed = changedKeys(config, next)
      if (fixed.length > 0) daemon.log.warn(`The change to ${fixed.join(' and ')} needs a restart`)
      await daemon.reconfigure(next)
      launcher.configure(processSettings(config))
      daemon.log.level = config.logLevel
      daemon.log.info('Reloaded the configuration')
      await recordChange(daemon, { token: 'configuration file', action: 'reload' })
    } catch (error) {
      daemon.refuseConfig(error)
      await this.#watch()
    }
  }
}
