import type { Clock } from './clock.ts'
import type { Scrubber } from './config/secrets.ts'
import type { Coordinator } from './coordinator.ts'
import type { Definitions } from './definitions/definitions.ts'
import type { Health } from './health.ts'
import type { Lanes } from './jobs/lanes.ts'
import type { Logger } from './log.ts'
import type { PreparedEvent } from './notifications/outbox.ts'
import type { PluginCalls } from './plugin-calls/plugin-calls.ts'
import type { Bins } from './queue/throttles.ts'
import type { Catalog } from './registry/catalog.ts'
import type { EventDraft } from './run/summary.ts'
import type { Launcher } from './runner/protocol.ts'
import type { Services } from './runner/services.ts'
import type { Store } from './store/store.ts'

/** What a job, and the work done for it, needs of the daemon around it. */
export interface DaemonContext {
  readonly store: Store
  readonly clock: Clock
  readonly log: Logger
  readonly scrubber: Scrubber
  readonly launcher: Launcher
  readonly catalog: Catalog
  readonly services: Services
  readonly pluginCalls: PluginCalls
  readonly health: Health
  readonly coordinator: Coordinator
  readonly lanes: Lanes
  readonly definitions: Definitions
  readonly events: {
    prepare(drafts: EventDraft, job?: string): PreparedEvent
    publish(prepared: PreparedEvent): void
    raise(drafts: EventDraft, job?: string): Promise<void>
  }
  /** The traffic that a connection's jobs share, or that of one job. */
  binsFor(scope: string): Bins
  /** Has a job look at its stored rows again, on whichever daemon leads it. */
  wake(job: string): Promise<void>
  /** Removes every trace of a job whose documents are gone. */
  forget(job: string): Promise<void>
}
