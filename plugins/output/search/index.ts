import { statSync } from 'node:fs'
import { defineOutput } from 'trawld/sdk'
import { isOlderCopy, withGeneration } from './generation.ts'
import { listRecords } from './listing.ts'
import { findRecords } from './ranking.ts'
import { applyChanges, hideRecords, indexFile, toRow } from './records.ts'

export default defineOutput({
  name: 'search',
  description: 'A full-text index in the data directory, for trawld search',
  revision: 1,
  local: true,
  create(_config, { dataDir, log }) {
    const file = indexFile(dataDir)
    // Unlike `existsSync`, this does not take an unreadable folder for an empty one.
    const exists = () => statSync(file.path, { throwIfNoEntry: false }) !== undefined
    let hasWarned = false
    return {
      async write(changes, { signal }) {
        // Prepared before the lock is taken, so that other runners wait less.
        const keys = changes.map((change) => change.key)
        const upserts = changes.filter((change) => change.op === 'upsert')
        const unread = upserts.find(({ body, text }) => body && text === undefined)
        if (unread && !hasWarned) {
          hasWarned = true
          log.warn(`${unread.id} has no text to search; put extract first in the transformations`)
        }
        const rows = upserts.map(toRow)
        await withGeneration(file, signal, (prepare) => applyChanges(prepare, keys, rows))
      },

      async hide(records, { signal }) {
        const keys = records.map(({ key }) => key)
        await withGeneration(file, signal, (prepare) => hideRecords(prepare, keys))
      },

      generation: ({ signal }) => withGeneration(file, signal),

      list: (call) => (exists() ? listRecords(file, call) : []),

      async search(query, { signal }) {
        if (!exists()) return []
        return file.transaction({ signal }, (prepare) =>
          isOlderCopy(prepare, file) ? [] : findRecords(prepare, query),
        )
      },

      async check({ signal }) {
        if (!exists()) return
        await file.transaction({ signal }, (prepare) => prepare('SELECT 1 FROM words').get())
      },

      close: () => file.close(),
    }
  },
})
