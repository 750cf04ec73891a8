import { Locks, type Release, sleep } from '../async.ts'
import { digest } from '../digest.ts'
import type { Membership } from './membership.ts'

const MAX_WAIT_MS = 50

/** Locks that hold across the cluster. A dead daemon's locks end with its lease. */
export function clusterLocks(membership: Membership): (name: string) => Promise<Release> {
  const local = new Locks()
  return async (name) => {
    const releaseHere = await local.take(name)
    const { lease } = membership
    const key = `lock/${digest(name)}`
    try {
      while ((await lease.claim({ [key]: true })).length === 0) {
        await sleep(membership.clock, Math.random() * MAX_WAIT_MS)
      }
    } catch (error) {
      releaseHere()
      throw error
    }
    return () => void lease.release([key]).then(releaseHere, releaseHere)
  }
}
