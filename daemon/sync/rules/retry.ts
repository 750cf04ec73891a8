import type { RetryPolicy } from '../plan.ts'
import type { Failure } from '../results.ts'

/** A longer wait would hold the run open; the next run tries again anyway. */
export const MAX_WAIT_MS = 3_600_000

/** When to try again after this many failed tries, or nothing if it is time to give up. */
export function nextTry(
  failure: Failure,
  tries: number,
  { attempts, delay }: RetryPolicy,
  now: number,
): number | undefined {
  if (failure.verdict !== 'retry' || tries >= attempts) return undefined
  if (failure.at === undefined) return now + Math.min(delay * 2 ** (tries - 1), MAX_WAIT_MS)
  return failure.at - now <= MAX_WAIT_MS ? Math.max(failure.at, now) : undefined
}
