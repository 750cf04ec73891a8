import type { ItemInput, OutcomeFilter } from 'trawld/sdk'
import { amend } from '../store/amend.ts'
import { holdsParts, QUEUE_INDEXES } from '../store/indexes.ts'
import type { JobWriter } from '../store/job-writer.ts'
import type { ItemRecord } from '../store/records.ts'
import type { Transaction } from '../store/transaction.ts'
import { setAccepted } from './rules/accepted-failures.ts'
import { approve } from './rules/guard.ts'
import { failedWithLinksUnknown } from './rules/links.ts'
import { approveText } from './rules/outage.ts'
import { pinSeed, specOf, unqueue } from './rules/reach.ts'
import { settleGone } from './rules/settle.ts'

// Changes to many of a job's records that make sense with or without a run.

export function matches({ outcome }: ItemRecord, { status, code }: OutcomeFilter): boolean {
  const among = <T>(wanted: T | T[] | undefined, value: T | undefined) =>
    wanted === undefined || [wanted].flat().some((one) => one === value)
  return among(status, outcome?.status) && among(code, outcome?.code)
}

export async function reviseQueue(
  writer: JobWriter,
  revision: (record: ItemRecord, tx: Transaction) => ItemRecord | undefined,
): Promise<number> {
  await writer.flush()
  let changed = 0
  for (const index of QUEUE_INDEXES) changed += await writer.revise(index, revision)
  return changed
}

/** The cursor has moved past a failed item, so something else must bring a run back to it. */
function clearOutcome(record: ItemRecord, { state }: Transaction): ItemRecord {
  const cleared = amend(record, { outcome: undefined, pinned: undefined })
  if (record.outcome?.status !== 'failed') return cleared
  // The run can no longer tell that this failure may hide the way to other items.
  if (state.run && failedWithLinksUnknown(record, state.run.number)) state.run.purged = true
  if (!record.pinned) return amend(cleared, { interrupted: true })
  // Trying it again would undo the purge, and only a whole listing shows if the source has it too.
  delete state.cursor
  delete state.run?.fingerprint
  return cleared
}

/** Unqueues what is waiting or, given a filter, clears the matching outcomes. */
export async function purge(
  writer: JobWriter,
  filter: OutcomeFilter = {},
  isInFlight: (record: ItemRecord) => boolean = () => false,
): Promise<number> {
  if (filter.status !== undefined || filter.code !== undefined) {
    await writer.flush()
    return writer.revise((record) => !record.place && matches(record, filter), clearOutcome)
  }
  return reviseQueue(writer, (record, { state }) => {
    if (isInFlight(record)) return undefined
    if (state.run && record.run === state.run.number) state.run.purged = true
    return amend(unqueue(record), { pinned: undefined })
  })
}

/** Adds pinned seeds for the next run, and resolves to how many were not waiting already. */
export function addPinnedSeeds(
  writer: JobWriter,
  inputs: ItemInput[],
  now: number,
): Promise<number> {
  const specs = inputs.map(specOf)
  return writer.commit(
    (tx) => {
      let queued = 0
      for (const spec of specs) {
        const known = tx.get(spec.id)
        if (spec.gone) {
          if (known) tx.put(settleGone(known, { run: { number: tx.state.runs }, now }))
          continue
        }
        if (!known?.place) queued++
        tx.put(pinSeed(known, spec, tx.state.runs + 1))
      }
      return queued
    },
    specs.map(({ id }) => id),
  )
}

export function dropPinnedSeeds(writer: JobWriter): Promise<number> {
  return writer.revise('pinned', (record) => amend(record, { pinned: undefined }))
}

/** Approves the held deletions and the held texts, and resolves to how many of each. */
export async function approveHeld(
  writer: JobWriter,
): Promise<{ deletions: number; texts: number }> {
  const deletions = await writer.revise('held', approve)
  return { deletions, texts: await writer.revise('withheld', approveText) }
}

export interface FailureFilter {
  ids?: string[]
  prefix?: string
  code?: number
}

/** Accepts the failures that match, or takes that back. Resolves to how many. */
export function acceptFailures(writer: JobWriter, filter: FailureFilter, accepted: boolean) {
  const { prefix = '', code } = filter
  const ids = filter.ids && new Set(filter.ids)
  const isMeant = (record: ItemRecord) =>
    (ids?.has(record.id) ?? true) && record.id.startsWith(prefix) && matches(record, { code })
  return writer.revise(accepted ? 'failed' : 'accepted', (record) =>
    isMeant(record) ? setAccepted(record, accepted) : undefined,
  )
}

/** Deleting a job removes all its documents, and no guard applies. */
export function markAllForDeletion(writer: JobWriter, signal: AbortSignal): Promise<number> {
  return writer.revise(
    (record) =>
      holdsParts(record) &&
      !(record.deletion?.state === 'approved' && record.deletion.whole && !record.place),
    (record) => amend(unqueue(record), { deletion: { state: 'approved', whole: true } }),
    signal,
  )
}
