import { setMaxListeners } from 'node:events'
import { linesOf } from '../../daemon/backup/backup.ts'
import { loadLines } from '../../daemon/backup/restore.ts'
import { configFrom } from '../../daemon/config/load.ts'
import { Scrubber } from '../../daemon/config/scrubber.ts'
import { Daemon } from '../../daemon/daemon.ts'
import { createLogger } from '../../daemon/log.ts'
import { cancellableClock, InProcessLauncher } from '../../daemon/runner/in-process-launcher.ts'
import type { Keyspace } from '../../daemon/store/kv/keyspace.ts'
import { KvStore } from '../../daemon/store/kv/kv-store.ts'
import { memoryKeyspace } from '../../daemon/store/level/memory.ts'
import { FORMAT_VERSION } from '../../daemon/store/records.ts'
import { MemoryCatalog } from '../../plugin-sdk/testing/memory-catalog.ts'
import { FakeClock, never } from './fake-clock.ts'

/** A real daemon on a fake clock, that can be killed and started again. */
export class Machine {
  readonly catalog = new MemoryCatalog()
  readonly logs: any[] = []
  readonly events: any[] = []
  daemon!: Daemon
  launcher!: InProcessLauncher
  /** Asked at each commit: `before` or `after` kills the daemon there, and `fail` is a full disk. */
  onCommit: () => 'before' | 'after' | 'fail' | undefined = () => undefined
  /** How many turns an answer from the disk, or a write to it, is put off. */
  lag = () => 0
  #life = new AbortController()

  constructor(
    public settings: any,
    plugins: any[],
    readonly clock = new FakeClock(),
    public disk = memoryKeyspace(),
  ) {
    for (const plugin of plugins) this.catalog.put(plugin)
    this.#life.abort()
  }

  get alive() {
    return !this.#life.signal.aborted
  }

  /** Starts a daemon, which may be killed before it is up. */
  async boot() {
    const life = new AbortController()
    setMaxListeners(0, life.signal)
    this.#life = life
    const clock = cancellableClock(this.clock, life.signal)
    // Plugins learn of their runner's death, after which a real one could touch nothing.
    this.launcher = new InProcessLauncher(clock, (url, dead) => {
      const plugin = this.catalog.load(url) as any
      return { ...plugin, create: (config, context) => plugin.create(config, { ...context, dead }) }
    })
    const scrubber = new Scrubber()
    const log = createLogger('warn', scrubber, (line) => this.logs.push(JSON.parse(line)))
    const store = await this.#openStore(life.signal)
    const parts = { store, clock, launcher: this.launcher, catalog: this.catalog, log, scrubber }
    this.daemon = await this.clock.drive(Daemon.open(parts, this.#config()))
    this.daemon.events.listeners.add((event) => this.events.push(event))
    await this.attempt(this.daemon.serve())
    return this
  }

  kill() {
    this.#life.abort()
    this.catalog.listeners.clear()
    for (const runner of this.launcher.alive) runner.kill()
  }

  async restart() {
    this.kill()
    await this.boot()
  }

  /** A backup, as its lines. */
  backup() {
    const { store, definitions } = this.daemon
    const lines: any[] = []
    const read = async (reader) => {
      for await (const line of linesOf(reader, definitions, { file: '', jobs: [], items: 0 })) {
        lines.push(JSON.stringify(line))
      }
      return lines.map((line) => JSON.parse(line))
    }
    return this.clock.drive(this.clock.waitFor(() => store.snapshot(read)))
  }

  restore(lines: any[]) {
    const jobs = lines.flatMap(({ job }) => job ?? [])
    async function* copies() {
      yield* structuredClone(lines)
    }
    return this.attempt(loadLines(this.daemon, copies(), { file: '', jobs, items: 0 }))
  }

  /** Starts again with an empty store. */
  loseStore() {
    this.kill()
    this.disk = memoryKeyspace()
    return this.boot()
  }

  /** Lets time pass until `work` has ended or the daemon is dead. */
  attempt<T>(work: Promise<T>): Promise<T | undefined> {
    const { signal } = this.#life
    const death = new Promise<undefined>((resolve) => {
      if (signal.aborted) resolve(undefined)
      signal.addEventListener('abort', () => resolve(undefined))
    })
    return this.clock.drive(Promise.race([work, death]))
  }

  reconfigure(settings = this.settings) {
    this.settings = settings
    return this.attempt(this.daemon.reconfigure(this.#config()))
  }

  #config() {
    return configFrom(this.settings, { baseDir: '/', file: '/trawld.yaml' })
  }

  async #openStore(dead: AbortSignal) {
    const { disk, clock } = this
    const linger = async () => {
      for (let turns = this.lag(); turns > 0; turns--) {
        await new Promise<void>((go) => clock.soon(go))
      }
    }
    const mortal: Keyspace = {
      ...disk,
      getMany: (keys) => clock.waitFor(() => disk.getMany(keys)),
      entries: (range) => clock.waitFor(() => disk.entries(range)).finally(linger),
      clear: (prefix, job) => clock.waitFor(() => disk.clear(prefix, job)),
      apply: async (writes, job) => {
        await linger()
        const fate = dead.aborted ? 'before' : this.onCommit()
        if (fate === 'fail') throw new Error('No space left on device')
        if (fate !== 'before') await clock.waitFor(() => disk.apply(writes, job))
        if (fate && !dead.aborted) this.kill()
        return dead.aborted ? never() : undefined
      },
    }
    // Outside `onCommit`, and after a read, which waits for the database to open.
    await disk.getMany(['format'])
    await disk.apply([['format', String(FORMAT_VERSION)]])
    return KvStore.open(mortal)
  }
}
