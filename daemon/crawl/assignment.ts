import { holdsParts } from '../store/labels.ts'
import type { Circumstances } from './plan.ts'
import type { Assignment } from './report.ts'
import { heldByOutputs, isCurrent } from './rules/delivery.ts'
import { hasExpired } from './rules/revisit.ts'
import type { Lease } from './supply.ts'

/** What a runner is told of an item. It sees a version only if that version can be trusted. */
export function assignmentOf({ turn, record }: Lease, at: Circumstances): Assignment {
  const trusted = at.run.mode !== 'full' && isCurrent(record, at.plan)
  return {
    turn,
    id: record.id,
    url: record.url,
    version: trusted ? record.fetched?.version : undefined,
    data: record.carried?.[0]?.data,
    indexed: holdsParts(record),
    hadLinks: record.links && true,
    attempt: (record.tries ?? 0) + 1,
    held: heldByOutputs(record, at.plan),
    expired: hasExpired(record, at) ? record.dated?.hash : undefined,
  }
}
