import { z } from 'trawld/sdk'
import type { Needs } from '../context.ts'
import { shownDefinition } from '../definitions/masking.ts'
import { Job, type JobDeps } from '../jobs/job.ts'
import { allowedCommands, commands, jobStates, type State, stateOf } from '../jobs/states.ts'
import { runSummaryShape } from '../run/summary.ts'
import { isoTime, shape, type TypeOf } from '../shapes.ts'
import { countOf, HELD_INDEXES, QUEUE_INDEXES } from '../store/indexes.ts'
import { JobWriter } from '../store/job-writer.ts'
import { isBackground } from '../store/records.ts'
import { countWaiting } from '../sync/pushes.ts'

const countsShape = shape('JobCounts', 'What a job has now', () =>
  z.object({
    documents: z.int().describe('Documents that its outputs hold'),
    items: z.int().describe('Every item that it knows, with containers and skipped ones'),
    waiting: z.int().describe('Items in the queue'),
    active: z.int().describe('Items being processed'),
    failed: z.int(),
    accepted: z.int().describe('Accepted failures, which are not among the `failed`'),
    held: z.int().describe('Deletions and new texts that wait for approval'),
    heldChanges: z.int().describe('The new texts among those held'),
    deleting: z.int().describe('Deletions that wait for the end of a run'),
    unlinked: z.int().describe('Documents that are kept though nothing links to them'),
    warnings: z.int().describe('Items that could not be read in full'),
  }),
)
export type JobCounts = TypeOf<typeof countsShape>

/** The fields that a job and a connection share. */
export const definitionFields = () => ({
  origin: z.enum(['file', 'api']).optional().describe('Where it is defined'),
  definition: z.unknown().describe('As it was written, with its secrets masked'),
  version: z.string().describe('Give it with a PUT, so as not to undo a change made since'),
})

export const jobShape = shape('Job', 'A job, with its state and counts', () =>
  z.object({
    name: z.string(),
    state: z.enum(jobStates),
    reason: z
      .string()
      .optional()
      .describe(
        'Why it is paused (`manual`, `window` or `failure`), blocked, or making no progress',
      ),
    ...definitionFields(),
    commands: z.array(z.enum(commands)).describe('What its state allows'),
    counts: countsShape(),
    retiredOutputs: z
      .array(z.string())
      .optional()
      .describe('The outputs that were taken off it, and still hold its documents'),
    replaced: z.string().optional().describe('The job whose place it has taken, by `renamedFrom`'),
    run: runSummaryShape()
      .extend({ done: z.int().describe('The items that have settled so far') })
      .optional()
      .describe('The run that is unfinished'),
    lastRun: runSummaryShape().optional(),
    lastRefresh: runSummaryShape().optional().describe('How pushed items were last processed'),
    pushes: z.int().optional().describe('Pushes that are yet to be carried out'),
    nextStart: isoTime().optional().describe('When its schedule next starts a run'),
    leader: z.string().optional().describe('In a cluster, the daemon that keeps its queue'),
  }),
)
export type JobView = TypeOf<typeof jobShape>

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
    deleting: countOf(state, 'pending', 'approved'),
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
  return job.writer.state.paused ?? job.watcher.problem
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
    ...shownDefinition(deps, 'jobs', name),
    counts: countsOf(job),
    retiredOutputs: retiredOutputs.length > 0 ? retiredOutputs : undefined,
    replaced: job.writer.state.replaced,
    run:
      run && !isBackground(run.kind)
        ? { ...job.transitions.summary(run), done: run.totals.settled ?? 0 }
        : undefined,
    lastRun: job.fault ?? lastRun,
    lastRefresh: job.writer.state.lastRefresh,
    pushes: countWaiting(job.writer.state) || undefined,
    nextStart: Number.isFinite(next) ? new Date(next).toISOString() : undefined,
    leader: deps.coordinator.leads(name) ? deps.coordinator.name : undefined,
  }
}

/** A job that no daemon answers for, as it was last stored. */
export async function viewStored(name: string, deps: JobDeps): Promise<JobView> {
  const { store, clock } = deps
  const writer = new JobWriter(store, clock, name, await store.job(name).state())
  return viewJob(new Job(writer, deps), deps)
}
