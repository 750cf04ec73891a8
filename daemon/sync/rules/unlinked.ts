import { amend } from '../../store/amend.ts'
import { holdsParts, isStray } from '../../store/indexes.ts'
import type { ItemRecord } from '../../store/records.ts'
import type { RuleContext } from '../plan.ts'
import { isUnreached } from './deletion.ts'
import { pastLimit } from './hops.ts'
import { requeue } from './reach.ts'

/** Past the hop limit by its last known way, and not merely by a detour round a broken page. */
function isOutOfRange({ hops, formerHops = hops }: ItemRecord, { plan }: RuleContext): boolean {
  return plan.maxHops !== undefined && pastLimit(plan.maxHops, formerHops ?? {})
}

/** Whether a document that a complete run did not reach is to be asked about, and not deleted. */
export function mayStayUnlinked(record: ItemRecord, ctx: RuleContext): boolean {
  if (!isUnreached(record, ctx.run) || !holdsParts(record) || isStray(record)) return false
  if (record.lost && record.deletion?.state === 'approved') return false
  const unlinkedFor = ctx.now - (record.unlinked?.since ?? ctx.now)
  return unlinkedFor < (ctx.plan.unlinkedFor ?? 0) && !isOutOfRange(record, ctx)
}

export function askAbout(record: ItemRecord, ctx: RuleContext): ItemRecord {
  const { since = ctx.now, run = ctx.run.number } = record.unlinked ?? {}
  return requeue(amend(record, { unlinked: { since: Math.min(since, ctx.now), run } }), ctx)
}
