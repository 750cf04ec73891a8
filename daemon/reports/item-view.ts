import { z } from 'trawld/sdk'
import { type ItemState, itemStates, itemStatuses } from '../lists.ts'
import { isoTime, shape, type TypeOf } from '../shapes.ts'
import { isUnlinked, isWithheld, partitionOf, warningOf } from '../store/indexes.ts'
import { type ItemRecord, UNCERTAIN } from '../store/records.ts'
import type { JobReader } from '../store/store.ts'
import type { Plan } from '../sync/plan.ts'
import { heldByOutputs, isCurrent } from '../sync/rules/delivery.ts'

export const itemShape = shape('Item', 'An item as reports show it', () =>
  z.object({
    id: z.string(),
    url: z.string().optional(),
    bin: z.string().describe('The group of items that it shares a throttle with'),
    state: z.enum(itemStates).describe('`absent` means that the outputs hold no document for it'),
    indexed: z.boolean().describe('The outputs hold a document for it'),
    status: z.enum(itemStatuses).optional().describe('Its last outcome'),
    code: z.number().optional().describe("The last outcome's code, such as an HTTP status"),
    reason: z.string().optional().describe('Why it failed, was skipped, or is to be deleted'),
    warning: z.string().optional().describe('What could not be read of it'),
    accepted: z.boolean().optional().describe('It failed in a way that an operator has accepted'),
    unlinkedSince: isoTime().optional().describe('When a run first found nothing linking to it'),
    time: isoTime().optional().describe('When it last settled or failed'),
    version: z.string().optional().describe('The version that was last fetched'),
    retries: z.int(),
    next: z
      .object({ action: z.string(), time: isoTime().optional() })
      .describe('What will be done with it, in words, and when'),
  }),
)
export type ItemView = TypeOf<typeof itemShape>

const MAX_ANCESTORS = 200
const iso = (time?: number) => (time === undefined ? undefined : new Date(time).toISOString())

function stateOfItem(record: ItemRecord, inFlight: boolean): ItemState {
  const { place, deletion, delivered } = record
  if (place) return inFlight ? 'active' : place.due ? 'retrying' : 'waiting'
  if (deletion) return deletion.state === 'held' ? 'held' : 'deleting'
  if (isWithheld(record)) return 'held'
  if (isUnlinked(record)) return 'unlinked'
  return delivered ? 'indexed' : 'absent'
}

function nextAction(record: ItemRecord): ItemView['next'] {
  const { place, deletion, outcome, revisit, lost } = record
  if (place?.parked) return { action: 'process it when the event that it waits for is released' }
  if (place) return { action: place.due ? 'try again' : 'process it', time: iso(place.due) }
  if (deletion?.state === 'held') {
    return { action: 'delete it if that is approved, or keep it if it is seen again' }
  }
  if (deletion) return { action: 'delete it at the end of a run' }
  if (isWithheld(record)) {
    return { action: 'take its new text if that is approved, and until then keep its copy' }
  }
  if (isUnlinked(record)) {
    return { action: 'keep it current until unlinkedFor has passed, and then delete it' }
  }
  if (lost) return { action: 'none, unless it is reached again' }
  if (revisit) return { action: 'revisit it', time: iso(revisit.due) }
  return {
    action: outcome?.status === 'failed' ? 'try again in the next run' : 'check it in the next run',
  }
}

function reasonOf({ outcome, beyond = 0, run, lost, adopted, unlinked, deletion }: ItemRecord) {
  if (beyond > run) return 'it is past the hop limit (maxHops)'
  if (adopted && (lost || !outcome)) return 'an output holds it, but no run has reached it'
  if (!lost) return outcome?.reason
  if (unlinked) return 'nothing has linked to it for longer than unlinkedFor'
  return deletion?.orphaned
    ? 'nothing links to it any more'
    : 'the last complete run did not reach it'
}

export function viewOf(record: ItemRecord, inFlight: boolean): ItemView {
  const { id, url, outcome } = record
  return {
    id,
    url,
    bin: partitionOf(record).bin,
    state: stateOfItem(record, inFlight),
    indexed: record.delivered === true,
    status: outcome?.status,
    code: outcome?.code,
    reason: reasonOf(record),
    warning: warningOf(record),
    accepted: outcome?.accepted,
    unlinkedSince: iso(record.unlinked?.since),
    time: iso(outcome?.time),
    version: record.fetched?.version,
    retries: record.tries ?? 0,
    next: nextAction(record),
  }
}

/** The ids by which a run reached an item, from its seed down to itself. None, if only a push did. */
export async function wayTo(reader: JobReader, record: ItemRecord): Promise<string[]> {
  if (record.refreshed && !record.seed && !record.pinned && record.via === undefined) return []
  const way = [record.id]
  for (let at: ItemRecord | undefined = record; at?.via !== undefined && !at.seed; ) {
    if (way.includes(at.via) || way.length >= MAX_ANCESTORS) break
    way.unshift(at.via)
    at = (await reader.items([at.via]))[0]
  }
  return way
}

export const holdingStates = ['current', 'outdated', 'uncertain', 'nothing'] as const
type Holding = (typeof holdingStates)[number]

/** What each output of the plan holds of an item, in the plan's order. */
export function holdings(record: ItemRecord, plan: Plan): { holds: Holding; records: number }[] {
  const held = heldByOutputs(record, plan) ?? {}
  return plan.outputs.map((output) => {
    const hashes = Object.values(held[output.id] ?? {})
    const current = isCurrent(record, { ...plan, outputs: [output] }) && !record.deletion
    const certain: Holding = current ? 'current' : 'outdated'
    const holds =
      hashes.length === 0 ? 'nothing' : hashes.includes(UNCERTAIN) ? 'uncertain' : certain
    return { holds, records: hashes.length }
  })
}
