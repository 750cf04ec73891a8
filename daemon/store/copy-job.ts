import { digest } from '../digest.ts'
import { amend } from './amend.ts'
import { pagesOf } from './indexes.ts'
import type { JobWriter } from './job-writer.ts'
import type { ItemRecord, JobState, Link } from './records.ts'
import { NEW_SEQ } from './records.ts'
import { type JobReader, recordPages } from './store.ts'

/** Some of a job's records with the link pages that they name, so that it stands on its own. */
export interface Slice {
  records: ItemRecord[]
  links: Record<string, Link[]>
}

const PAGES_PER_SLICE = 200

async function sliceOf(reader: JobReader, records: ItemRecord[]): Promise<Slice> {
  const keys = records.flatMap(pagesOf)
  const pages = await reader.linkPages(keys)
  return { records, links: Object.fromEntries(keys.map((key, index) => [key, pages[index] ?? []])) }
}

export async function* slicesOf(reader: JobReader): AsyncGenerator<Slice> {
  for await (const records of recordPages(reader)) {
    let [start, pages] = [0, 0]
    for (const [index, record] of records.entries()) {
      pages += pagesOf(record).length
      if (pages < PAGES_PER_SLICE && index < records.length - 1) continue
      yield await sliceOf(reader, records.slice(start, index + 1))
      start = index + 1
      pages = 0
    }
  }
}

/** Where a job has run here, its own records are the truth about what its outputs hold. */
function overExisting(record: ItemRecord, existing: ItemRecord | undefined): ItemRecord {
  const { deliveries, delivered } = existing ?? {}
  const isSame =
    digest(asRestored(record).deliveries) === digest(existing && asRestored(existing).deliveries)
  if (isSame) return amend(record, { deliveries })
  return amend(record, {
    deliveries,
    delivered,
    fetched: undefined,
    deletion: undefined,
    interrupted: true,
  })
}

/** With no records here to compare it to, a backup may be behind what the outputs hold. */
function asRestored(record: ItemRecord): ItemRecord {
  const copies = Object.entries(record.deliveries ?? {})
  if (copies.length === 0) return record
  const deliveries = copies.map(([output, copy]) => [output, { ...copy, restored: true }])
  return amend(record, { deliveries: Object.fromEntries(deliveries) })
}

/** Loads a copy of a job. Cut short, it leaves a job that lacks some records, and can be repeated. */
export async function loadJob(
  writer: JobWriter,
  saved: JobState,
  slices: AsyncIterable<Slice>,
  source: 'backup' | 'live',
): Promise<void> {
  const hasRun = writer.state.runs > 0 && !writer.state.restoring
  const isBehind = source === 'backup' && !hasRun
  const loaded = (record: ItemRecord, existing: ItemRecord | undefined) => {
    if (hasRun) return overExisting(record, existing)
    return isBehind ? asRestored(record) : record
  }
  await writer.commit(({ state }) => {
    Object.assign(state, {
      run: undefined,
      paused: undefined,
      cursor: undefined,
      restoring: !hasRun,
    })
    state.runs = Math.max(state.runs, saved.runs)
    state.outputs = { ...saved.outputs, ...state.outputs }
    for (const output of Object.values(state.outputs)) output.reconciled = undefined
    if (isBehind) state.restores = (saved.restores ?? 0) + 1
  })
  for await (const { records, links } of slices) {
    await writer.commit(
      (tx) => {
        for (const [key, page] of Object.entries(links)) {
          tx.linkPages.set(key, JSON.stringify(page))
        }
        for (const record of records) {
          const place = record.place && { ...record.place, seq: NEW_SEQ }
          tx.put({ ...loaded(record, tx.get(record.id)), place })
        }
      },
      records.map(({ id }) => id),
    )
  }
  await writer.commit(({ state }) => {
    const { runs, lastSeq, counts, outputs, restores } = state
    // A job that has run here gets no cursor: only a whole listing shows what became of its newer items.
    if (!hasRun) Object.assign(state, saved, { runs, lastSeq, counts, outputs, restores })
    state.restoring = undefined
  })
}
