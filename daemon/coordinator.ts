import { randomBytes } from 'node:crypto'
import { Locks, type Release } from './async.ts'
import type { ResolvedJob } from './definitions/resolve-job.ts'
import type { ResolvedStep } from './definitions/resolve-step.ts'
import type { TrawldError } from './errors.ts'
import { type Lanes, LocalLanes } from './jobs/lanes.ts'
import type { RunnerProvider } from './runner/launcher.ts'

/** All that depends on whether other daemons share the store. */
export interface Coordinator {
  /** What the others call this daemon. */
  readonly name?: string
  readonly lanes: Lanes
  /** Marks the notices that this daemon is sending. */
  readonly tag: string
  /** Whether this is the one daemon that keeps the job's queue, state and schedules. */
  leads(job: string): boolean
  /** Why the job, or these steps of it, must not run here, though its definition is in order. */
  obstacle(job: string, steps?: ResolvedStep[]): TrawldError | undefined
  /** The other daemons that can lend runners for exactly this version of the job. */
  remoteProviders(job: string, resolved: ResolvedJob): RunnerProvider[]
  /** Whether it falls to this daemon to send a stored notice. */
  sendsNotice(tag: string, job: string): boolean
  lock(name: string): Promise<Release>
  /** Runs an edit of the stored definitions alone, leading `jobs` meanwhile, and makes it known. */
  editing(edit: () => Promise<void>, jobs: string[]): Promise<void>
  /** Has every daemon read the stored definitions again. */
  broadcastChange(): void
  /** Hands back the work that it does for others. */
  leave(graceMs: number): Promise<void>
}

/** A daemon that has its store to itself. */
export function standalone(): Coordinator {
  const locks = new Locks()
  return {
    lanes: new LocalLanes(),
    tag: randomBytes(4).toString('hex'),
    leads: () => true,
    obstacle: () => undefined,
    remoteProviders: () => [],
    sendsNotice: () => true,
    lock: (name) => locks.take(name),
    editing: (edit) => edit(),
    broadcastChange() {},
    async leave() {},
  }
}
