import type { Clock } from './clock.ts'
import type { Scrubber } from './config/secrets.ts'
import type { Company } from './coordinator.ts'
import type { Definitions } from './definitions/definitions.ts'
import type { Health } from './health.ts'
import type { Lanes } from './jobs/lanes.ts'
import type { Logger } from './log.ts'
import type { Announcement } from './notifications/outbox.ts'
import type { Errands } from './plugin-calls/plugin-calls.ts'
import type { Bins } from './queue/throttles.ts'
import type { Catalog } from './registry/catalog.ts'
import type { News } from './run/summary.ts'
import type { Launcher } from './runner/protocol.ts'
import type { Services } from './runner/services.ts'
import type { Store } from './store/store.ts'

/** What a job, and the work done for it, needs of the daemon around it. */
export interface Home {
  readonly store: Store
  readonly clock: Clock
  readonly log: Logger
  readonly scrubber: Scrubber
  readonly launcher: Launcher
  readonly catalog: Catalog
  readonly services: Services
  readonly errands: Errands
  readonly health: Health
  readonly company: Company
  readonly lanes: Lanes
  readonly definitions: Definitions
  readonly herald: {
    prepare(news: News, job?: string): Announcement
    publish(announcement: Announcement): void
    raise(news: News, job?: string): Promise<void>
  }
  /** The traffic that a connection's jobs share, or that of one job. */
  binsFor(scope: string): Bins
  /** Has a job look at its stored rows again, on whichever daemon leads it. */
  wake(job: string): Promise<void>
  /** Removes every trace of a job whose documents are gone. */
  forget(job: string): Promise<void>
}
