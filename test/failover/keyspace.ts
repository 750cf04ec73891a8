import type { Keyspace, Writes } from '../../daemon/store/kv/keyspace.ts'
import type { Range } from '../../daemon/store/store.ts'
import type { MemoryLease } from './lease.ts'

function entriesIn(entries: Map<string, string>, { prefix = '', after, limit, reverse }: Range) {
  const isPastStart = (key: string) => after === undefined || (reverse ? key < after : key > after)
  const keys = [...entries.keys()].filter((key) => key.startsWith(prefix) && isPastStart(key))
  keys.sort()
  if (reverse) keys.reverse()
  return keys.slice(0, limit).map((key) => [key, entries.get(key)] as [string, string])
}

/** The shared entries, reached through whichever lease the daemon has at the time. */
export function sharedKeyspace(current: () => MemoryLease, close: () => Promise<void>): Keyspace {
  const read = <T>(statement: (entries: Map<string, string>) => T) => {
    const lease = current()
    return lease.askForStore(() => statement(lease.database.entries))
  }
  const apply = async (writes: Writes, job?: string) => {
    const hasLanded = await current().commit(writes, job)
    if (!hasLanded) throw new Error('this daemon no longer leads the job')
  }
  return {
    async getMany(keys) {
      if (keys.length === 0) return []
      return read((entries) => keys.map((key) => entries.get(key)))
    },
    entries: (range) => read((entries) => entriesIn(entries, range)),
    apply,
    clear: () => Promise.reject(new Error('deleting a job is not simulated')),
    snapshot: () => Promise.reject(new Error('backups are not simulated')),
    close,
  }
}
