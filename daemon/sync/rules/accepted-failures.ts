import { digest } from '../../digest.ts'
import { amend } from '../../store/amend.ts'
import type { ItemRecord, LastOutcome } from '../../store/records.ts'

/** The line of the plugin that threw is left out, since any edit may move it. */
export function causeOf({ code, reason }: Pick<LastOutcome, 'code' | 'reason'>): string {
  return digest([code, reason?.replace(/ \([^()]+:\d+\)$/, '')])
}

/** Accepts a failed item's present cause, or takes that back. */
export function setAccepted(record: ItemRecord, accepted: boolean): ItemRecord {
  const { outcome, countedAs } = record
  if (!outcome) return record
  const isCounted = countedAs === 'failed' || countedAs === 'accepted'
  return amend(record, {
    accepted: accepted ? causeOf(outcome) : undefined,
    outcome: { ...outcome, accepted: accepted || undefined },
    countedAs: isCounted ? (accepted ? 'accepted' : 'failed') : countedAs,
  })
}
