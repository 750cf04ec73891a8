import { setTimeout as sleep } from 'node:timers/promises'
import { Locks, type Release } from '../async.ts'
import { digest } from '../digest.ts'
import type { Membership } from './membership.ts'
import { claim, release } from './postgres/claims.ts'

const MAX_WAIT_MS = 50

/** Locks that hold across the cluster. One whose daemon dies goes with that daemon's seat. */
export function clusterLocks(membership: Membership): (name: string) => Promise<Release> {
  const local = new Locks()
  return async (name) => {
    const releaseHere = await local.take(name)
    const { lease } = membership
    const key = `lock/${digest(name)}`
    try {
      while ((await claim(lease, { [key]: true })).length === 0) {
        await sleep(Math.random() * MAX_WAIT_MS)
      }
    } catch (error) {
      releaseHere()
      throw error
    }
    return () => void release(lease, [key]).then(releaseHere, releaseHere)
  }
}
