import type { RunSummary } from 'trawld/sdk'
import type { Needs } from '../context.ts'
import { maskedDefinition } from '../definitions/masking.ts'
import { Job, type JobDeps } from '../jobs/job.ts'
import { allowedCommands, type Command, type State, stateOf } from '../jobs/states.ts'
import { countOf, HELD_INDEXES, QUEUE_INDEXES } from '../store/indexes.ts'
import { JobWriter } from '../store/job-writer.ts'

export interface JobCounts {
  documents: number
  /** Every item that the job knows, with containers and skipped ones. */
  items: number
  waiting: number
  active: number
  failed: number
  accepted: number
  /** Deletions and new texts. */
  held: number
  /** The new texts among those. */
  heldChanges: number
  unlinked: number
  warnings: number
}

/** A job as the API and the command line show it. */
export interface JobView {
  name: string
  state: State
  /** Why it is paused (`manual`, `window` or `failure`), blocked, or making no progress. */
  reason?: string
  origin?: 'file' | 'api'
  commands: Command[]
  definition: unknown
  counts: JobCounts
  /** The outputs that were taken off it, and still hold its documents. */
  retiredOutputs?: string[]
  /** The job whose place it has taken, by `renamedFrom`. */
  replaced?: string
  /** With `done`, the items that have settled so far. */
  run?: RunSummary & { done: number }
  lastRun?: RunSummary
  nextStart?: string
  /** In a cluster, the daemon that keeps its queue. */
  leader?: string
}

export function countsOf({ writer: { state }, activeRun }: Job): JobCounts {
  const active = activeRun?.queue.active ?? 0
  return {
    documents: countOf(state, 'documents'),
    items: countOf(state, 'items'),
    waiting: Math.max(countOf(state, ...QUEUE_INDEXES) - active, 0),
    active,
    failed: countOf(state, 'failed'),
    accepted: countOf(state, 'accepted'),
    held: countOf(state, ...HELD_INDEXES),
    heldChanges: countOf(state, 'withheld'),
    unlinked: countOf(state, 'unlinked'),
    warnings: countOf(state, 'warned'),
  }
}

/** Whatever a job was doing, it can do nothing without the store. */
export function shownState({ internalState }: Job, { health }: Needs<'health'>): State {
  return health.problem && internalState !== 'retired' ? 'blocked' : stateOf(internalState)
}

function reasonOf(job: Job, { lanes, scrubber, health }: JobDeps): string | undefined {
  const { internalState, problem, fault, priority } = job
  if (health.problem) return `the store cannot be used: ${health.problem}`
  if (problem) return scrubber.scrub(problem.message)
  if (internalState === 'retired') return undefined
  if (internalState === 'deleting') return fault?.error
  if (internalState === 'failed') return 'failure'
  if (internalState === 'queued' && !lanes.hasLaneFor(priority)) {
    return `no lane is at or below priority ${priority}`
  }
  return job.writer.state.paused
}

export function viewJob(job: Job, deps: JobDeps): JobView {
  const { name, internalState } = job
  const { run, lastRun } = job.writer.state
  const { origin, value: settings } = deps.definitions.jobs.get(name) ?? {}
  const retiredOutputs = job.retiredOutputs.map((output) => output.name)
  const next = settings ? job.scheduler.nextStart(settings) : Number.POSITIVE_INFINITY
  return {
    name,
    state: shownState(job, deps),
    reason: reasonOf(job, deps),
    origin,
    commands: allowedCommands(internalState).filter(
      (command) => command !== 'delete' || origin !== 'file',
    ),
    definition: maskedDefinition(deps, 'jobs', name),
    counts: countsOf(job),
    retiredOutputs: retiredOutputs.length > 0 ? retiredOutputs : undefined,
    replaced: job.writer.state.replaced,
    run:
      run && run.kind !== 'revisit'
        ? { ...job.transitions.summary(run), done: run.totals.settled ?? 0 }
        : undefined,
    lastRun: job.fault ?? lastRun,
    nextStart: Number.isFinite(next) ? new Date(next).toISOString() : undefined,
    leader: deps.coordinator.leads(name) ? deps.coordinator.name : undefined,
  }
}

/** A job that no daemon answers for, as it was last stored. */
export async function viewStored(name: string, deps: JobDeps): Promise<JobView> {
  return viewJob(new Job(await JobWriter.open(deps.store, deps.clock, name), deps), deps)
}
