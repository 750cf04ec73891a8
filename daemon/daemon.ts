import { endsWithin, Mutex } from './async.ts'
import type { Clock } from './clock.ts'
import type { Config } from './config/load.ts'
import type { Scrubber } from './config/scrubber.ts'
import type { DaemonContext, Needs } from './context.ts'
import { type Coordinator, standalone } from './coordinator.ts'
import { Definitions, readLastUsed, readStored } from './definitions/definitions.ts'
import { validateJobs } from './definitions/resolve-job.ts'
import { learnSecrets } from './definitions/secrets.ts'
import { messageOf } from './errors.ts'
import { Health } from './health.ts'
import { eraseJob } from './jobs/delete-job.ts'
import { Job } from './jobs/job.ts'
import type { Lanes } from './jobs/lanes.ts'
import type { Logger } from './log.ts'
import { EventBus } from './notifications/event-bus.ts'
import { PluginCalls } from './plugin-calls/plugin-calls.ts'
import { Bins } from './queue/throttles.ts'
import type { LiveCatalog } from './registry/catalog.ts'
import type { Launcher } from './runner/launcher.ts'
import { Services } from './runner/services.ts'
import { type StateStore, storedState } from './runner/state-store.ts'
import { JobWriter } from './store/job-writer.ts'
import type { Store } from './store/store.ts'

export type DaemonParts = Needs<'store' | 'clock' | 'launcher' | 'catalog' | 'log' | 'scrubber'> &
  Partial<Needs<'coordinator'>> & { pluginState?: StateStore }

/** The jobs of one data directory, and all that they share. It does nothing until told to. */
export class Daemon implements DaemonContext {
  readonly store: Store
  readonly clock: Clock
  readonly launcher: Launcher
  readonly catalog: LiveCatalog
  readonly log: Logger
  readonly scrubber: Scrubber
  readonly pluginState: StateStore
  readonly services: Services
  readonly pluginCalls: PluginCalls
  readonly events: EventBus
  readonly health: Health
  readonly coordinator: Coordinator
  readonly lanes: Lanes
  readonly jobs = new Map<string, Job>()
  /** Told when the definitions have changed. */
  readonly listeners = new Set<() => void>()
  serving = false
  /** What is wrong with the configuration file as it stands, while the last good one is in force. */
  configError?: string
  readonly #bins = new Map<string, Bins>()
  readonly #carriedOut = new Set<string>()
  #learnt?: Definitions
  readonly #editing = new Mutex()
  /** Jobs that have gone since the current edit began, which it must not bring back. */
  readonly #forgotten = new Set<string>()

  private constructor(
    parts: DaemonParts,
    public definitions: Definitions,
  ) {
    const { store, clock, launcher, catalog, log, scrubber, coordinator = standalone() } = parts
    this.store = store
    this.clock = clock
    this.launcher = launcher
    this.catalog = catalog
    this.log = log
    this.scrubber = scrubber
    this.coordinator = coordinator
    this.lanes = coordinator.lanes
    this.pluginState = parts.pluginState ?? storedState(store, coordinator)
    this.services = new Services(this.pluginState, scrubber, clock)
    this.pluginCalls = new PluginCalls(launcher, this.services, clock, log)
    this.health = new Health(store, clock, scrubber.scrub)
    this.events = new EventBus(
      { ...parts, coordinator, pluginCalls: this.pluginCalls, health: this.health },
      () => this.definitions,
    )
  }

  static async open(parts: DaemonParts, config: Config): Promise<Daemon> {
    const daemon = new Daemon(parts, new Definitions(config, await readStored(parts.store)))
    await daemon.#adopt(daemon.definitions)
    return daemon
  }

  job(name: string): Job {
    const job = this.jobs.get(name)
    if (job) return job
    throw this.definitions.missing('jobs', name)
  }

  /** Throws what is wrong with the file's jobs. A missing plugin only blocks its job. */
  validate(): Promise<void> {
    return validateJobs(Object.keys(this.definitions.config.jobs), this.definitions, this, true)
  }

  /** Resumes runs, keeps schedules and follows the plugins. */
  async serve(): Promise<void> {
    this.serving = true
    this.health.watch((problem) => void this.#healthChanged(problem))
    this.catalog.listeners.add((pluginEvents) => {
      this.#learnSecrets(this.definitions)
      for (const job of this.jobs.values()) job.update()
      for (const event of pluginEvents) void this.events.raise(event)
    })
    this.lanes.idleListeners.add(() => {
      // A restart leaves its lane only to join it again.
      this.clock.after(100, () => {
        if (this.serving && this.lanes.idle) {
          void this.events.raise({ type: 'daemon.idle', message: 'No run is going or waiting' })
        }
      })
    })
    await this.events.outbox.resume()
    // In order of priority, since the first to ask get the free slots.
    const jobs = [...this.jobs.values()].sort((a, b) => b.priority - a.priority)
    await Promise.all(jobs.map((job) => job.activate('schedules')))
  }

  /** Makes one change to the definitions at a time. `change` may refuse by throwing. */
  edit(change: (current: Definitions) => Promise<Definitions>): Promise<void> {
    return this.#editing.run(async () => {
      this.#forgotten.clear()
      try {
        await this.#adopt(await change(this.definitions))
      } catch (error) {
        await this.#adopt(this.definitions)
        throw error
      }
    })
  }

  editStored(change: (current: Definitions) => Promise<Definitions>, jobs: string[] = []) {
    return this.coordinator.editing(() => this.edit(change), jobs)
  }

  /** Takes up the stored definitions as they are now, and the jobs that it now leads. */
  reread(): Promise<void> {
    return this.edit(
      async (current) => new Definitions(current.config, await readStored(this.store), current),
    )
  }

  /** Has a process that does not serve carry out the runs of a job. */
  async carryOut(name: string): Promise<void> {
    this.#carriedOut.add(name)
    await this.jobs.get(name)?.activate('runs')
  }

  /** Takes up an edited configuration file, or throws and keeps the last good one. */
  reconfigure(config: Config): Promise<void> {
    return this.edit(async (current) => {
      const lastUsed = await readLastUsed(this.store)
      const next = new Definitions(config, { ...current.stored, lastUsed })
      await this.loadPlugins(next, current)
      const changed = Object.keys(config.jobs).filter((job) => next.differsFrom(current, job))
      await validateJobs(changed, next, this, true)
      this.configError = undefined
      return next
    })
  }

  /** Notes why an edited configuration file was not taken up. */
  refuseConfig(error: unknown): void {
    this.configError = this.scrubber.scrub(messageOf(error))
    this.log.error(`The last good configuration stays in force:\n${this.configError}`)
  }

  async loadPlugins(...all: Definitions[]): Promise<void> {
    const shared = all.flatMap(({ config }) => config.pluginDirs)
    await this.catalog.use(
      [...new Set(shared)],
      [...new Set(all.flatMap((one) => one.privateDirs()))],
    )
    for (const definitions of all) this.#learnSecrets(definitions, this.#learnt)
  }

  async setAside(names: string[]): Promise<void> {
    const jobs = names.flatMap((name) => this.jobs.get(name) ?? [])
    for (const name of names) this.jobs.delete(name)
    await Promise.all(jobs.map((job) => job.close(0)))
  }

  async #adopt(given: Definitions): Promise<void> {
    await this.loadPlugins(given)
    const isOurs = (name: string) => given.knows(name) && this.coordinator.leads(name)
    await this.setAside([...this.jobs.keys()].filter((name) => !isOurs(name)))

    const before = this.definitions
    const definitions = [...this.#forgotten].reduce((all, job) => all.without(job), given)
    this.definitions = definitions
    for (const job of this.jobs.values()) {
      if (before.config !== definitions.config || definitions.differsFrom(before, job.name)) {
        job.update()
      }
    }
    for (const name of definitions.jobNames) {
      if (this.jobs.has(name) || !isOurs(name)) continue
      const job = new Job(await JobWriter.open(this.store, this.clock, name), this)
      this.jobs.set(name, job)
      if (this.serving) await job.activate('schedules')
      else if (this.#carriedOut.has(name)) await job.activate('runs')
    }
    this.lanes.configure(definitions.config.lanes)
    for (const listener of this.listeners) listener()
  }

  binsFor(scope: string): Bins {
    const bins = this.#bins.get(scope) ?? new Bins()
    this.#bins.set(scope, bins)
    return bins
  }

  async wake(job: string): Promise<void> {
    this.coordinator.broadcastChange()
    await this.jobs.get(job)?.update()
  }

  async forget(job: string): Promise<void> {
    const prepared = this.events.prepare({ type: 'job.deleted', message: `${job} is deleted` }, job)
    await eraseJob(this.store, job, prepared.rows)
    this.jobs.delete(job)
    this.definitions = this.definitions.without(job)
    this.#forgotten.add(job)
    this.#bins.delete(`job/${job}`)
    this.events.publish(prepared)
    this.coordinator.broadcastChange()
    // It was put back in the file while it was being deleted, and starts afresh.
    if (this.definitions.jobs.has(job)) {
      this.reread().catch((error) => this.log.error({ job }, messageOf(error)))
    }
  }

  /** Lets items in flight finish within `graceMs`, and notices go out within `noticeMs`. */
  async close(graceMs: number, noticeMs = 0): Promise<void> {
    this.serving = false
    this.health.stop()
    this.catalog.listeners.clear()
    const closeJobs = () => Promise.all([...this.jobs.values()].map((job) => job.close(graceMs)))
    await Promise.all([this.coordinator.leave(graceMs), this.#editing.run(closeJobs)])
    await endsWithin(this.clock, noticeMs, this.events.outbox.sent())
    this.events.outbox.close()
    await this.pluginCalls.close()
  }

  async #healthChanged(problem: string | undefined): Promise<void> {
    if (problem) {
      const message = `The store cannot be used, so no job can run: ${problem}`
      const advice = 'Nothing is lost. Mend the cause, and trawld goes on by itself.'
      return this.events.raise({ type: 'daemon.unhealthy', message, advice })
    }
    await this.events.raise({ type: 'daemon.recovered', message: 'The store can be used again' })
    for (const job of this.jobs.values()) void job.recover()
  }

  #learnSecrets(definitions: Definitions, before?: Definitions): void {
    this.#learnt = definitions
    learnSecrets(this, definitions, before)
  }
}
