/** Every kind of event that a notification can ask for. */
export const eventTypes = [
  'run.started',
  'run.succeeded',
  'run.partial',
  'run.failed',
  'run.aborted',
  'run.paused',
  'run.resumed',
  'deletions.held',
  'job.blocked',
  'job.stale',
  'job.deleted',
  'plugin.loaded',
  'plugin.failed',
  'plugin.removed',
  'daemon.idle',
  'daemon.unhealthy',
  'daemon.recovered',
] as const

/** The name of a kind of event. */
export type EventType = (typeof eventTypes)[number]

/** How a run went. Counts are of documents, except that `failed` counts any item. */
export interface RunSummary {
  job: string
  runId: string
  mode: 'normal' | 'minimal' | 'full'
  /** Absent while the run is going. `partial` means that something failed or is held, or see `causes`. */
  result?: 'succeeded' | 'partial' | 'failed' | 'aborted'
  added: number
  updated: number
  unchanged: number
  deleted: number
  skipped: number
  failed: number
  /** Deletions and new texts that wait for approval. */
  held: number
  /** How many of those are new texts, if any. */
  heldChanges?: number
  /** Documents that are kept though nothing links to them. */
  unlinked?: number
  /** Items that could not be read in full, if any. */
  warnings?: number
  /** Failures that an operator has accepted. They are not among the `failed`. */
  accepted?: number
  /** The size of the bodies, or else the text, that the repository fetched. */
  bytes: number
  startedAt: string
  endedAt?: string
  elapsedMs: number
  /** How many items were left unfetched for lying past `maxHops`, if any. */
  pastHopLimit?: number
  /** Why the run failed or was aborted. */
  error?: string
  /** What made the run partial, where the counts do not say. */
  causes?: string[]
  /** Why documents that the run did not reach were kept. */
  incomplete?: string
}

/** Something that happened in the daemon. */
export interface TrawldEvent {
  type: EventType
  /** ISO 8601. */
  time: string
  /** One line for people, on what happened. */
  message: string
  /** What to do about it, where anything is needed. */
  advice?: string
  job?: string
  run?: RunSummary
  plugin?: { kind?: string; name?: string; source: string }
}
