import { PermanentError } from 'trawld/sdk'
import { askForCursor } from './cursor.ts'
import type { Source } from './source.ts'

const SAMPLE = 5

/** Tries the requests, and every path on the first few items. */
export async function check({ api, options, listing, reader }: Source, signal: AbortSignal) {
  const { changes } = options
  const pages = listing.all(signal)
  const first = await pages.next()
  const entries = first.done ? [] : [...first.value.entries].slice(0, SAMPLE)
  for (const [id, entry] of entries) {
    let known = reader.ofEntry(entry)
    if (known.request && !known.fault) known = reader.ofReply(await api.get(known.request))
    if (known.fault) throw new PermanentError(`item ${id}: ${known.fault}`)
    await reader.attachments?.list(known.attached ?? [])
  }
  // A page that repeats shows that the API ignores the paging's parameter.
  await pages.next()
  if (!changes?.start) return
  const cursor = await askForCursor(api, changes.start, changes.cursor)
  if (cursor !== undefined) await listing.since(cursor, changes, signal).next()
}
