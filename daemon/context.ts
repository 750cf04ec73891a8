import type { Clock } from './clock.ts'
import type { Scrubber } from './config/scrubber.ts'
import type { Coordinator } from './coordinator.ts'
import type { Definitions } from './definitions/definitions.ts'
import type { Health } from './health.ts'
import type { Job } from './jobs/job.ts'
import type { Lanes } from './jobs/lanes.ts'
import type { Logger } from './log.ts'
import type { EventBus } from './notifications/event-bus.ts'
import type { PluginCalls } from './plugin-calls/plugin-calls.ts'
import type { Bins } from './queue/throttles.ts'
import type { LiveCatalog } from './registry/catalog.ts'
import type { Launcher } from './runner/launcher.ts'
import type { Services } from './runner/services.ts'
import type { Store } from './store/store.ts'

/** What the daemon offers to the modules below it. Each asks for its part with `Needs`. */
export interface DaemonContext {
  readonly store: Store
  readonly clock: Clock
  readonly log: Logger
  readonly scrubber: Scrubber
  readonly launcher: Launcher
  readonly catalog: LiveCatalog
  readonly services: Services
  readonly pluginCalls: PluginCalls
  readonly health: Health
  readonly coordinator: Coordinator
  readonly lanes: Lanes
  readonly definitions: Definitions
  readonly events: EventBus
  /** The jobs that it leads. */
  readonly jobs: ReadonlyMap<string, Job>
  readonly serving: boolean
  /** Makes one change to the stored definitions. `jobs` are those whose records it will write. */
  editStored(change: (current: Definitions) => Promise<Definitions>, jobs?: string[]): Promise<void>
  /** Loads the drop-ins that these definitions name. */
  loadPlugins(...all: Definitions[]): Promise<void>
  /** Stops working on jobs, within an edit. Those that are still defined come back at its end. */
  setAside(jobs: string[]): Promise<void>
  /** The traffic that a connection's jobs share, or that of one job. */
  binsFor(scope: string): Bins
  /** Has a job look at its stored rows again, on whichever daemon leads it. */
  wake(job: string): Promise<void>
  /** Removes every trace of a job whose documents are gone. */
  forget(job: string): Promise<void>
}

export type Needs<Name extends keyof DaemonContext> = Pick<DaemonContext, Name>
