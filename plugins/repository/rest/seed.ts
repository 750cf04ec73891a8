import type { ItemSpec, Json, SeedCall, SeedResult } from 'trawld/sdk'
import { askForCursor, CursorReader } from './cursor.ts'
import { digest } from './digest.ts'
import type { Known } from './entries.ts'
import type { Page } from './listing.ts'
import type { Options } from './options.ts'
import type { Source } from './source.ts'

export const LARGE_ENTRIES = 'large entries'
/** An item's data may take 64 kB. */
const MAX_CARRIED_BYTES = 60_000
const MAX_PASSES = 4

/** What an entry that is too large carries down: a digest of what is known of it. */
export interface Large {
  large: string
}

function specOf(id: string, known: Known): ItemSpec {
  const { version } = known
  const fits = Buffer.byteLength(JSON.stringify(known)) <= MAX_CARRIED_BYTES
  if (fits) return { id, version, data: known as Json }
  return { id, version, data: { large: digest(known) }, bin: LARGE_ENTRIES }
}

async function listChanges(
  source: Source,
  changes: NonNullable<Options['changes']>,
  call: SeedCall,
) {
  const cursors = new CursorReader(changes.cursor)
  for await (const page of source.listing.since(call.cursor.since, changes, call.signal)) {
    // Deletions go first: if an id is among both, a wrong guess then deletes nothing.
    const gone = page.deletedIds.map((id) => ({ id, gone: true }))
    const changed = [...page.entries].map(([id, entry]) => specOf(id, source.reader.ofEntry(entry)))
    await call.queue.enqueue([...gone, ...changed])
    cursors.note(page.json)
  }
  cursors.check()
  return { cursor: { since: cursors.last ?? call.cursor.since } }
}

/** Lists everything once, and enqueues what is not among the `earlier` ids. */
async function listOnce(
  source: Source,
  call: SeedCall,
  earlier: Set<string>,
  note?: (page: Page) => void,
) {
  const ids = new Set<string>()
  let pages = 0
  for await (const page of source.listing.all(call.signal)) {
    const fresh = [...page.entries].filter(([id]) => !earlier.has(id) && !ids.has(id))
    await call.queue.enqueue(fresh.map(([id, entry]) => specOf(id, source.reader.ofEntry(entry))))
    for (const id of page.entries.keys()) ids.add(id)
    note?.(page)
    pages++
  }
  return { ids, pages }
}

/**
 * When an entry is removed from a page that has been read, another moves back unseen, and would be
 * deleted. So the listing is repeated until a pass still has all that the one before it had.
 */
async function confirm(source: Source, call: SeedCall, first: Set<string>) {
  let previous = first
  for (let pass = 2; pass <= MAX_PASSES; pass++) {
    const { ids } = await listOnce(source, call, previous)
    if ([...previous].every((id) => ids.has(id))) return ids
    previous = ids
  }
  return undefined
}

async function listAll(source: Source, call: SeedCall): Promise<SeedResult> {
  const { changes, paging } = source.options
  // The earliest cursor, so that what changes during the listing is listed next time.
  const started = changes?.start && (await askForCursor(source.api, changes.start, changes.cursor))
  const cursors = changes && !changes.start ? new CursorReader(changes.cursor) : undefined
  const { ids, pages } = await listOnce(source, call, new Set(), ({ json }) => cursors?.note(json))
  cursors?.check()

  const isAsBefore = digest([...ids]) === call.cursor?.ids
  const mayHaveShifted = pages > 1 && !paging?.cursor && !isAsBefore
  const listed = mayHaveShifted ? await confirm(source, call, ids) : ids
  if (!listed) {
    source.log.warn('entries kept leaving the listing while it was read, so this run deletes none')
    return { complete: false }
  }
  await call.queue.removeNotInQueue()
  return { cursor: { ids: digest([...listed]), since: started ?? cursors?.first } }
}

export function seed(source: Source, call: SeedCall): Promise<SeedResult> {
  const { changes } = source.options
  const hasCursor = call.cursor?.since !== undefined
  return changes && hasCursor ? listChanges(source, changes, call) : listAll(source, call)
}
