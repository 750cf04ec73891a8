import { amend } from '../../store/amend.ts'
import { hasParts } from '../../store/indexes.ts'
import type { Delivery, ItemRecord, JobState } from '../../store/records.ts'
import type { Plan } from '../plan.ts'
import type { Removal } from '../results.ts'
import { uncertain } from './delivery.ts'

// What is deleted from the outputs, or hidden there, and the records before and after.

function copiesOf(record: ItemRecord, plan: Plan, test = (_: Delivery) => true) {
  const { id, deletion, deliveries = {}, place } = record
  if (!deletion || place) return undefined
  const parts: Removal['parts'] = {}
  for (const output of plan.outputs) {
    const delivery = deliveries[output.id]
    if (hasParts(delivery?.parts) && (deletion.whole || delivery.obsolete) && test(delivery)) {
      parts[output.id] = Object.keys(delivery.parts)
    }
  }
  return Object.keys(parts).length > 0 ? { id, parts } : undefined
}

/** What to delete now. Copies in an output that is off the job wait until it is back. */
export function removalOf(record: ItemRecord, plan: Plan): Removal | undefined {
  return record.deletion?.state === 'approved' ? copiesOf(record, plan) : undefined
}

/**
 * What to hide while its deletion waits. In a job with permissions, a document that has vanished
 * may have moved to where fewer can read it, and its copy would go on showing it to the others.
 */
export function copiesToHide(record: ItemRecord, plan: Plan, { restrictedUnder }: JobState) {
  const hasPermissions = plan.outputs.some(({ fingerprint }) => fingerprint === restrictedUnder)
  return copiesOf(
    record,
    plan,
    ({ hidden, acl }) => !hidden && (hasPermissions || acl !== undefined),
  )
}

export function markHidden(record: ItemRecord, { parts }: Removal): ItemRecord {
  const deliveries = { ...record.deliveries }
  for (const output of Object.keys(parts)) {
    const delivery = deliveries[output]
    if (delivery) deliveries[output] = { ...delivery, hidden: true }
  }
  return amend(record, { deliveries })
}

/** Before a delete. A dropped document keeps its version: its copies stay marked as obsolete. */
export function markRemoving(record: ItemRecord, { parts }: Removal): ItemRecord {
  const deliveries = { ...record.deliveries }
  for (const [output, names] of Object.entries(parts)) {
    const delivery = deliveries[output]
    if (delivery) deliveries[output] = { ...delivery, parts: uncertain(names) }
  }
  return amend(record, { deliveries, fetched: record.deletion?.whole ? undefined : record.fetched })
}

/** The output is off the job for good, so nothing more is owed to it. */
export function forgetOutput(record: ItemRecord, output: string): ItemRecord {
  const { [output]: _, ...deliveries } = record.deliveries ?? {}
  return markRemoved(amend(record, { deliveries }), { id: record.id, parts: {} })
}

export function markRemoved(record: ItemRecord, { parts }: Removal): ItemRecord {
  const deliveries = { ...record.deliveries }
  for (const output of Object.keys(parts)) {
    const delivery = deliveries[output]
    if (delivery)
      deliveries[output] = { ...delivery, parts: {}, obsolete: undefined, hidden: undefined }
  }
  const left = Object.values(deliveries).filter((delivery) => hasParts(delivery.parts))
  const owed = left.filter(({ obsolete }) => obsolete || record.deletion?.whole)
  return amend(record, {
    deliveries,
    deletion: owed.length > 0 ? record.deletion : undefined,
    delivered: (record.delivered && left.length > owed.length) || undefined,
  })
}
