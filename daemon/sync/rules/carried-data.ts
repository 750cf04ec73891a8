import type { Json } from 'trawld/sdk'
import { digest } from '../../digest.ts'
import { amend } from '../../store/amend.ts'
import type { ItemRecord } from '../../store/records.ts'

/** The parent id of data that comes from seeding. It sorts first. */
export const SEEDING = ''

/** Keeping the lowest ids bounds a record, and gives the same result in any order. */
const MAX_PARENTS = 100

type Carried = NonNullable<ItemRecord['carried']>

function withCarried(record: ItemRecord, carried: Carried): ItemRecord {
  if (carried.length === 0) return amend(record, { carried: undefined, dataHash: undefined })
  return amend(record, { carried, dataHash: digest(carried.map(({ from, data }) => [from, data])) })
}

/** Sets what one parent carries down. With no data, it takes back what that parent gave before. */
export function carry(
  record: ItemRecord,
  from: string,
  data: Json | undefined,
  run: number,
): ItemRecord {
  const { carried = [] } = record
  const others = carried.filter((entry) => entry.from !== from)
  if (data === undefined) {
    return others.length === carried.length ? record : withCarried(record, others)
  }
  const all = [...others, { from, data, run }].sort((a, b) => (a.from < b.from ? -1 : 1))
  const kept = all.slice(0, MAX_PARENTS)
  return kept.some((entry) => entry.from === from) ? withCarried(record, kept) : record
}

/** Drops data that this run did not confirm, from parents that are known to have stopped giving it. */
export function dropStaleData(
  record: ItemRecord,
  hasStopped: (parent: string) => boolean,
): ItemRecord {
  const { carried = [] } = record
  const kept = carried.filter(({ from, run }) => run >= record.run || !hasStopped(from))
  return kept.length === carried.length ? record : withCarried(record, kept)
}
