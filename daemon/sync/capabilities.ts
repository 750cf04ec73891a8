import { amend } from '../store/amend.ts'
import type { JobWriter } from '../store/job-writer.ts'
import type { ItemRecord } from '../store/records.ts'

function wasNotReadInFull({ fetched }: ItemRecord): boolean {
  return fetched?.status === 'skipped' || fetched?.warning !== undefined
}

/**
 * When the transformations can read other things than in the last run, has this run fetch again
 * what was skipped or only partly read. It is safe to repeat after a kill.
 */
export async function noteCapabilities(
  writer: JobWriter,
  capabilities: string | undefined,
  signal: AbortSignal,
): Promise<void> {
  if (capabilities === writer.state.capabilities) return
  // With no last fetch an item has no version, and `interrupted` brings back a run with a cursor.
  const forgetFetch = (record: ItemRecord) =>
    amend(record, { fetched: undefined, interrupted: true })
  await writer.revise(wasNotReadInFull, forgetFetch, signal)
  await writer.commit(({ state }) => {
    state.capabilities = capabilities
  })
}
