import type { ListedRecord } from '../instances.ts'

const KEY = /^[0-9a-f]{32}$/

/**
 * What `list` yields for a row in a target that other programs may write to: nothing unless the
 * key has the form of trawld's, and the key alone unless the id is there.
 */
export function listedRecord(key: string, id: unknown, part: unknown): ListedRecord | undefined {
  if (!KEY.test(key)) return undefined
  if (typeof id !== 'string') return key
  return part === undefined || part === null ? { key, id } : { key, id, part: Number(part) }
}
