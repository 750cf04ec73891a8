import { amend } from '../../store/amend.ts'
import { hasParts } from '../../store/indexes.ts'
import { type Delivery, type ItemRecord, type Parts, UNCERTAIN } from '../../store/records.ts'
import type { Plan } from '../plan.ts'
import type { ItemResult, WriteIntent } from '../results.ts'

export function uncertain(names: string[]): Parts {
  const parts: Parts = {}
  for (const name of names) parts[name] = UNCERTAIN
  return parts
}

/** What an output holds. Once it has been dropped or is to be refilled, no hash can be trusted. */
function heldParts(delivery: Delivery | undefined, epoch: number): Parts {
  if (!delivery) return {}
  return delivery.epoch === epoch ? delivery.parts : uncertain(Object.keys(delivery.parts))
}

/** What a new fetch may be compared with, to save a write. */
export function trustedParts(record: ItemRecord, plan: Plan) {
  const held = heldByOutputs(record, plan)
  for (const id in held) {
    if (record.deliveries?.[id]?.restored) held[id] = uncertain(Object.keys(held[id] ?? {}))
  }
  return held
}

export function heldByOutputs({ deliveries }: ItemRecord, plan: Plan) {
  if (!deliveries) return undefined
  const held: Record<string, Parts> = {}
  for (const { id, epoch } of plan.outputs) held[id] = heldParts(deliveries[id], epoch)
  return held
}

/** Whether every output holds what the last fetch would give under this plan and this data. */
export function isCurrent({ fetched, deliveries, dataHash }: ItemRecord, plan: Plan): boolean {
  if (!fetched || fetched.data !== dataHash) return false
  return plan.outputs.every(({ id, fingerprint, epoch }) => {
    const delivery = deliveries?.[id]
    return delivery?.fingerprint === fingerprint && delivery.epoch === epoch
  })
}

/** Before a write: forgets the version, and the hash of every part that the write will touch. */
export function markUncertain(
  record: ItemRecord,
  intent: Omit<WriteIntent, 'seq'>,
  plan: Plan,
): ItemRecord {
  const deliveries = { ...record.deliveries }
  for (const { id, epoch } of plan.outputs) {
    const touched = intent.parts[id]
    if (!touched) continue
    const before = deliveries[id]
    const mixed = hasParts(before?.parts) && before.acl !== intent.acl
    deliveries[id] = {
      parts: Object.assign({}, heldParts(before, epoch), uncertain(touched)),
      epoch,
      acl: mixed ? UNCERTAIN : intent.acl,
    }
  }
  return amend(record, { fetched: undefined, deliveries })
}

/**
 * After a fetch: what each output holds now. An output that is missing from `outputs` (its write
 * failed, or it is off the job) keeps its hashes, and loses the fingerprint that called it current.
 * With no `outputs`, there was no document for any.
 */
export function deliveriesAfter(
  record: ItemRecord,
  outputs: Record<string, Parts> | undefined,
  { acl }: ItemResult,
  plan: Plan,
): Record<string, Delivery> {
  const deliveries: Record<string, Delivery> = {}
  for (const id in record.deliveries) {
    const { parts, epoch, acl, restored } = record.deliveries[id] as Delivery
    if (!hasParts(parts)) continue
    deliveries[id] = { parts: restored ? uncertain(Object.keys(parts)) : parts, epoch, acl }
  }
  for (const { id, fingerprint, epoch } of plan.outputs) {
    const parts = outputs ? outputs[id] : {}
    if (!parts) continue
    const before = deliveries[id]
    deliveries[id] =
      before && !hasParts(parts)
        ? { parts: heldParts(before, epoch), epoch, fingerprint, acl: before.acl, obsolete: true }
        : { parts, epoch, fingerprint, acl }
  }
  return deliveries
}

/** Marks the copies that `test` picks as ones to delete. */
export function markObsolete(
  deliveries: Record<string, Delivery>,
  test: (delivery: Delivery) => boolean = () => true,
): Record<string, Delivery> {
  const marked = { ...deliveries }
  for (const id in marked) {
    const delivery = marked[id] as Delivery
    if (hasParts(delivery.parts) && test(delivery)) marked[id] = { ...delivery, obsolete: true }
  }
  return marked
}

export function hasObsolete(deliveries?: Record<string, Delivery>): boolean {
  for (const id in deliveries) if (deliveries[id]?.obsolete) return true
  return false
}
