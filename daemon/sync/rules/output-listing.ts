import { amend } from '../../store/amend.ts'
import { isStray } from '../../store/indexes.ts'
import { type ItemRecord, STRAY, UNCERTAIN } from '../../store/records.ts'
import type { PlannedOutput } from '../plan.ts'
import type { Listed } from '../results.ts'
import { uncertain } from './delivery.ts'

// What an output's listing does to records.

/** The item and the part that a listed record belongs to. A bare key stands for both. */
export function ownerOf({ key, id, part }: Listed): { id: string; part: string } {
  return id !== undefined && part !== undefined
    ? { id, part }
    : { id: STRAY + key, part: STRAY + key }
}

/** The output may hold anything under these parts, so the item must be fetched and written again. */
export function distrustParts(
  record: ItemRecord,
  { id, epoch }: Pick<PlannedOutput, 'id' | 'epoch'>,
  names: string[],
): ItemRecord {
  const before = record.deliveries?.[id] ?? { parts: {}, epoch }
  const parts = { ...before.parts, ...uncertain(names) }
  return amend(record, {
    deliveries: { ...record.deliveries, [id]: { ...before, parts, fingerprint: undefined } },
  })
}

/** The same for an output that is in use, where even a run that lists only changes must mend it. */
export function redeliverPart(record: ItemRecord, output: PlannedOutput, part: string): ItemRecord {
  const interrupted = (record.delivered && !record.lost) || record.interrupted
  return amend(distrustParts(record, output, [part]), { interrupted })
}

/** Takes in a listed copy that the job did not know of. A run then writes over it, or deletes it. */
export function adopt(record: ItemRecord, output: PlannedOutput, part: string): ItemRecord {
  if (isStray(record) && record.deliveries?.[output.id]?.parts[part] === UNCERTAIN) return record
  return amend(redeliverPart(record, output, part), { adopted: !record.delivered || undefined })
}
