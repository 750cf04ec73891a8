import { messageOf } from '../../errors.ts'
import type { SearchDeps } from './targets.ts'

/** Starting a runner, and loading an index or a model into it, takes far longer than a search. */
const IDLE_MS = 600_000

export const SEARCH_MS = 30_000
/** A search goes on without an embedding, so it does not wait long for one. */
export const EMBED_MS = 10_000

export function callOptions({ definitions }: SearchDeps, job: string, timeout: number) {
  return { jobContext: definitions.jobContextFor(job), timeout, idleMs: IDLE_MS }
}

export const reasonOf = (error: unknown, { scrubber }: SearchDeps) =>
  scrubber.scrub(messageOf(error))
