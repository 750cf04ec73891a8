import type { ItemRecord, JobState, LastUsed } from './records.ts'
import { PAGE, type Reader, type Row } from './store.ts'

// Format 2 adds a row for each job, and renames some fields. A record or a state of format 1 is
// converted whenever it is read, so a large store opens at once. Only waiting items move, in
// `kv/ready-pages.ts`.

/** Indexes and tables that keep the names of format 1 in their keys. */
export const storedNames: Record<string, string> = {
  pinned: 'standing',
  unused: 'litter',
  staleData: 'doubtful',
  lateWrites: 'doubts',
  placements: 'anchors',
}

// biome-ignore lint/suspicious/noExplicitAny: as from JSON.parse
type Stored = any

export function upgradedRecord(stored: Stored): ItemRecord {
  if (stored.born === undefined) return stored
  const { born, standing, tally, doom, place, outcome, ...same } = stored
  const { turn, ...wait } = place ?? {}
  const { blind, ...ending } = outcome ?? {}
  return {
    ...same,
    firstRun: born,
    pinned: standing,
    countedAs: tally,
    deletion: doom,
    place: place && { ...wait, seq: turn },
    outcome: outcome && { ...ending, linksUnknown: blind },
  }
}

export function upgradedState(stored: Stored): JobState {
  if (stored.turns === undefined) return stored
  const { turns, counts, ...same } = stored
  const { standing: pinned, litter: unused, doubtful: staleData, ...rest } = counts
  return { ...same, lastSeq: turns, counts: { ...rest, pinned, unused, staleData } }
}

/** `records` are any of the job's, to find outputs that have no generation and so are not in its state. */
export function upgradedJobRow(job: string, state: JobState, records: ItemRecord[]): Row<LastUsed> {
  const ids = [state.outputs, ...records.map(({ deliveries = {} }) => deliveries)].flatMap(
    Object.keys,
  )
  const outputs = Object.fromEntries(ids.map((id) => [id, {}]))
  return { table: 'lastUsed', key: job, value: { outputs, pathBase: true } }
}

/** The rows that take a store from format 1 to format 2. */
export async function upgradeRows(reader: Reader): Promise<Row[]> {
  const rows: Row[] = []
  for (const name of await reader.jobNames()) {
    const job = reader.job(name)
    rows.push(upgradedJobRow(name, await job.state(), await job.scan({ limit: PAGE })))
  }
  return rows
}
