import type { RunSummary } from 'trawld/sdk'
import type { Home } from '../context.ts'
import { maskedDefinition } from '../definitions/masking.ts'
import { Job } from '../jobs/job.ts'
import { allowedCommands, type Command, type State, stateOf } from '../jobs/states.ts'
import { countOf, HELD_INDEXES, QUEUE_INDEXES } from '../store/indexes.ts'
import { Ledger } from '../store/job-writer.ts'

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
}

/** A job as the API and the command line show it. */
export interface JobView {
  name: string
  state: State
  /** Why it is paused (`manual`, `window` or `failure`), blocked, or not getting on. */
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

export function countsOf({ ledger: { state }, execution }: Job): JobCounts {
  const active = execution?.queue.dispatcher.flights.size ?? 0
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
  }
}

/** Whatever a job was doing, it can do nothing without the store. */
export function shownState({ situation }: Job, { health }: Home): State {
  return health.problem && situation !== 'retired' ? 'blocked' : stateOf(situation)
}

function reasonOf(job: Job, { lanes, scrubber, health }: Home): string | undefined {
  const { situation, cookbook, fault, priority } = job
  if (health.problem) return `the store cannot be used: ${health.problem}`
  if (cookbook.problem) return scrubber.scrub(cookbook.problem.message)
  if (situation === 'retired') return undefined
  if (situation === 'deleting') return fault?.error
  if (situation === 'failed') return 'failure'
  if (situation === 'queued' && !lanes.hasLaneFor(priority)) {
    return `no lane is at or below priority ${priority}`
  }
  return job.ledger.state.paused
}

export function viewJob(job: Job, home: Home): JobView {
  const { name, situation } = job
  const { run, lastRun } = job.ledger.state
  const { origin, value: settings } = home.definitions.jobs.get(name) ?? {}
  const retiredOutputs = job.retiredOutputs.map((output) => output.name)
  const next = settings ? job.timetable.nextStart(settings) : Number.POSITIVE_INFINITY
  return {
    name,
    state: shownState(job, home),
    reason: reasonOf(job, home),
    origin,
    commands: allowedCommands(situation).filter(
      (command) => command !== 'delete' || origin !== 'file',
    ),
    definition: maskedDefinition(home, 'jobs', name),
    counts: countsOf(job),
    retiredOutputs: retiredOutputs.length > 0 ? retiredOutputs : undefined,
    replaced: job.ledger.state.replaced,
    run:
      run && run.kind !== 'revisit'
        ? { ...job.runs.summary(run), done: run.totals.settled ?? 0 }
        : undefined,
    lastRun: job.fault ?? lastRun,
    nextStart: Number.isFinite(next) ? new Date(next).toISOString() : undefined,
    leader: home.company.leads(name) ? home.company.name : undefined,
  }
}

/** A job that no daemon answers for, as it was last stored. */
export async function viewStored(name: string, home: Home): Promise<JobView> {
  return viewJob(new Job(await Ledger.open(home.store, home.clock, name), home), home)
}
