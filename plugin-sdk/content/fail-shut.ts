import type { AclLevel } from '../document.ts'
import type { Item, Outcome } from '../item.ts'

/**
 * Reads an item whose permissions are known beforehand. If reading fails and those have changed, its
 * copy is deleted, where a thrown error would leave it open to its former readers.
 */
export async function failShut(
  item: Item,
  acl: AclLevel[] | undefined,
  read: () => Promise<Outcome>,
): Promise<Outcome> {
  try {
    return await read()
  } catch (error) {
    const { name, message: reason, code, pauseBin } = Object(error)
    if (!acl || !item.indexed || name === 'StopRun') throw error
    // Only a thrown error pauses the job, so a rate limit is thrown too. The exception is the first
    // try of an item with no version, whose copy may have the wrong permissions.
    if (pauseBin && (item.version !== undefined || item.attempt > 1)) throw error
    return { status: 'failed', reason, code: Number(code) || undefined, acl }
  }
}
