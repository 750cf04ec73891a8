import type { Range } from '../store.ts'

/** Keys with their values, which are never empty; `undefined` deletes. The last for a key wins. */
export type Writes = [key: string, value: string | undefined][]

/** Sorts after any UTF-8 text that an id or a key can start with. */
export const LAST = '\u{10ffff}\u{10ffff}'

export interface KeyReader {
  getMany(keys: string[]): Promise<(string | undefined)[]>
  /** Entries in the order of their keys. */
  entries(range: Range): Promise<[key: string, value: string][]>
}

/**
 * All that a database must do to be a store. A change names the `job` that it belongs to, if any,
 * so that a database with several daemons can refuse all but that job's leader.
 */
export interface Keyspace extends KeyReader {
  /** Atomic and durable. After a failure, it may or may not have landed. */
  apply(writes: Writes, job?: string): Promise<void>
  /** Removes every key with this prefix, not necessarily at once. */
  clear(prefix: string, job: string): Promise<void>
  /** Throws if its disk has no room, though a small write might still fit. */
  checkRoom?(): Promise<void>
  snapshot<T>(read: (reader: KeyReader) => Promise<T>): Promise<T>
  close(): Promise<void>
}

/** Reads single keys as if `writes` had landed. A range may or may not show them. */
export function withWrites(source: KeyReader, writes: Writes): KeyReader {
  const written = new Map(writes)
  return {
    entries: (range) => source.entries(range),
    async getMany(keys) {
      const unknown = keys.filter((key) => !written.has(key))
      const read = unknown.length > 0 ? await source.getMany(unknown) : []
      if (read.length === keys.length) return read
      let next = 0
      return keys.map((key) => (written.has(key) ? written.get(key) : read[next++]))
    },
  }
}

/** The entries in a range below `base`, with `base` taken off their keys. */
export async function readRange(
  source: KeyReader,
  base: string,
  { prefix = '', after, ...rest }: Range,
): Promise<[string, string][]> {
  const start = after === undefined ? undefined : base + after
  const entries = await source.entries({ ...rest, prefix: base + prefix, after: start })
  return entries.map(([key, value]) => [key.slice(base.length), value])
}
