import type { Json, Upsert } from 'trawld/sdk'
import type { StepDefinition } from '../../config/job-schema.ts'
import type { Config } from '../../config/load.ts'
import type { Scrubber } from '../../config/scrubber.ts'
import type { Daemon } from '../../daemon.ts'
import type { ResolvedStep } from '../../definitions/resolve-step.ts'
import type { Logger } from '../../log.ts'
import type { SentRequest, TrialSetup } from '../../runner/protocol.ts'
import type { TrialRunners } from './trial-runners.ts'
import type { TrialState } from './trial-state.ts'

export interface TrialOptions {
  config: Config
  /** These override the options of the first step in the configuration that uses the plugin. */
  options: Record<string, unknown>
  /** The repository to take documents from, in place of the samples. */
  source?: object
  limit: number
  log: Logger
  scrubber: Scrubber
  signal: AbortSignal
  /** Collects the files that the plugin imports. */
  imports: Set<string>
  setup: TrialSetup
  /** Whom to ask an authority about. */
  user?: string
  onRequest(request: SentRequest): void
}

/** What trying a plugin produced. */
export interface Trial {
  ok: boolean
  records: Upsert[]
  remarks: string[]
  /** What an authority answered. */
  identity?: { user: string; names: string[] }
  /** What seeding returned. */
  cursor?: Json
}

/** No real job can have this name's records, so writing and deleting them harms nothing. */
export const JOB = 'trawld-plugin-try'

/** One plugin, ready to be tried. */
export interface Subject {
  daemon: Daemon
  state: TrialState
  step: StepDefinition
  resolved: ResolvedStep
  /** The runners that start from then on are the trial's. */
  begin(): TrialRunners
}

const CALL_MS = 30_000
/** Close to the longest that a timer can wait. */
const DEBUGGED_CALL_MS = 2_000_000_000

export function timeLimit({ setup }: TrialOptions): number {
  return setup.debugPort === undefined ? CALL_MS : DEBUGGED_CALL_MS
}

/** How long a trial that is ending waits for a token to be stored. */
export const STORING_MS = 10_000
