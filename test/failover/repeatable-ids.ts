import crypto from 'node:crypto'
import { syncBuiltinESMExports } from 'node:module'
import { Random } from '../simulation/random.ts'

/** Notes of late writes are stored under random UUIDs, which decide the order of redoing them. */
export async function withRepeatableIds<T>(seed: number, work: () => Promise<T>): Promise<T> {
  const real = crypto.randomUUID
  const random = new Random(`ids ${seed}`)
  crypto.randomUUID = () => `${random.below(2 ** 32).toString(16)}-0-0-0-0`
  syncBuiltinESMExports()
  try {
    return await work()
  } finally {
    crypto.randomUUID = real
    syncBuiltinESMExports()
  }
}
