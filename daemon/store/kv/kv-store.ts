import { TrawldError } from '../../errors.ts'
import { FORMAT_VERSION } from '../records.ts'
import type { Commit, Reader, Row, Store, TransactionReader } from '../store.ts'
import { upgradeRows } from '../upgrade.ts'
import { JobCache } from './job-cache.ts'
import { keys } from './keys.ts'
import { type Keyspace, type Writes, withWrites } from './keyspace.ts'
import { KvReader } from './kv-reader.ts'
import { readyPageUpgrade } from './ready-pages.ts'
import { rowEntry, writesOf } from './writes.ts'

const UPGRADED_AT_ONCE = 20_000

export function tooNew(found: number, known: number): TrawldError {
  const message = `the store has format ${found}, and this trawld reads up to ${known}`
  return new TrawldError('store_too_new', `${message}; upgrade trawld`)
}

/** The store, laid out as ordered keys, so that every database holds the same thing. */
export class KvStore extends KvReader implements Store {
  readonly #jobs = new Map<string, JobCache>()
  readonly errorListeners = new Set<() => void>()

  private constructor(private readonly keyspace: Keyspace) {
    super(keyspace)
  }

  static async open(keyspace: Keyspace): Promise<KvStore> {
    const store = new KvStore(keyspace)
    try {
      const [format] = await keyspace.getMany([keys.format])
      if (Number(format) > FORMAT_VERSION) throw tooNew(Number(format), FORMAT_VERSION)
      if (Number(format) !== FORMAT_VERSION) {
        // One write, so a kill leaves the store in one format or the other.
        const rows = format === '1' ? await upgradeRows(store) : []
        await store.#apply([...rows.map(rowEntry), [keys.format, String(FORMAT_VERSION)]])
      }
      return store
    } catch (error) {
      await keyspace.close()
      throw error
    }
  }

  async transact(name: string, work: (transaction: TransactionReader) => Promise<Commit>) {
    const job = this.#open(name)
    const { done } = await job.lock.run(async () => {
      const ahead = job.writing
      const source = ahead ? withWrites(this.keyspace, ahead.writes) : this.keyspace
      let commit: Commit
      let writes: Writes
      try {
        commit = await work(job.transaction(new KvReader(source).job(name)))
        writes = await writesOf(source, name, commit)
      } finally {
        await ahead?.done.catch((error) => {
          job.distrust()
          throw error
        })
      }
      return job.track(commit, writes, this.#apply(writes, name))
    })
    await done
  }

  write(rows: Row[]): Promise<void> {
    return this.#apply(rows.map(rowEntry))
  }

  snapshot<T>(read: (reader: Reader) => Promise<T>): Promise<T> {
    return this.keyspace.snapshot((source) => read(new KvReader(source)))
  }

  dropJob(name: string, rows: Row[]): Promise<void> {
    const job = this.#open(name)
    return job.lock.run(async () => {
      await job.written()
      job.forget()
      await this.keyspace.clear(keys.job(name), name)
      await this.#apply([[keys.states + name, undefined], ...rows.map(rowEntry)], name)
    })
  }

  upgradeJob(name: string): Promise<void> {
    return this.#open(name).lock.run(async () => {
      for (;;) {
        const writes = await readyPageUpgrade(this.keyspace, name, UPGRADED_AT_ONCE)
        if (writes.length === 0) return
        await this.#apply(writes, name)
      }
    })
  }

  reopenJob(name: string): void {
    this.#jobs.get(name)?.forget()
  }

  async probe(): Promise<void> {
    await this.keyspace.checkRoom?.()
    await this.keyspace.apply([[keys.probe, undefined]])
  }

  async close(): Promise<void> {
    await Promise.all([...this.#jobs.values()].map((job) => job.lock.run(() => job.written())))
    await this.keyspace.close()
  }

  #open(job: string): JobCache {
    const open = this.#jobs.get(job) ?? new JobCache()
    this.#jobs.set(job, open)
    return open
  }

  async #apply(writes: Writes, job?: string): Promise<void> {
    if (writes.length === 0) return
    try {
      await this.keyspace.apply(writes, job)
    } catch (cause) {
      // The write may have landed all the same, so nothing that is remembered can be trusted.
      if (job !== undefined) this.#open(job).distrust()
      for (const listener of this.errorListeners) listener()
      throw new TrawldError('store_unavailable', 'cannot write to the store', { cause })
    }
  }
}
