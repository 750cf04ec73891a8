import { Alarm, type Deferred, deferred, endsWithin } from '../async.ts'
import type { Clock } from '../clock.ts'
import { type Index, labelsOf } from './indexes.ts'
import type { ItemRecord, JobState } from './records.ts'
import { type Commit, type JobReader, paged, type Range, type Store } from './store.ts'
import { Transaction } from './transaction.ts'

/** Bounds the memory of one commit, and how long anyone waits for it. */
const MAX_IDS = 1500
/** After this many, a commit lets the daemon answer whoever is asking. */
const MAX_UNBROKEN = 200
const MAX_BREAK_MS = 15
const LINGER_MS = 25

interface Operation {
  ids: string[]
  apply(tx: Transaction): unknown
  result: Deferred<unknown>
  deferrable: boolean
}

const sizeOf = ({ ids }: Operation) => ids.length || 1

/** A new record, `null` to remove it, or nothing to leave it. */
type Revision = (record: ItemRecord, tx: Transaction) => ItemRecord | null | undefined

/**
 * The one way to change a job. Operations apply in the order given, and those that arrive during
 * one commit share the next: one read, one write and one fsync for them all. That one is worked out
 * while the one ahead is being written.
 */
export class JobWriter {
  /** Told of each commit before any operation in it resolves. */
  readonly listeners = new Set<(commit: Commit) => void>()
  /** Run after the operations of each commit, for work that is cheaper done for them all at once. */
  readonly beforeCommit = new Set<(tx: Transaction) => Promise<void>>()
  readonly reader: JobReader
  #waiting: Operation[] = []
  /** A transaction has been asked for, and has yet to take its operations. */
  #asked = false
  #lastEnded: Promise<void> = Promise.resolve()
  readonly #linger: Alarm
  #awaited?: Promise<unknown>

  constructor(
    readonly store: Store,
    private readonly clock: Clock,
    readonly job: string,
    /** As last committed. */
    public state: JobState,
  ) {
    this.reader = store.job(job)
    this.#linger = new Alarm(clock, () => this.#schedule(false))
  }

  /** For the job's leader, since it may convert what is stored. */
  static async open(store: Store, clock: Clock, job: string): Promise<JobWriter> {
    const state = await store.job(job).state()
    if (state.counts.ready) await store.upgradeJob(job)
    return new JobWriter(store, clock, job, state)
  }

  /**
   * Applies `apply` with `ids` loaded, and resolves once its changes are durable. If no one is
   * waiting on it (`deferrable`), it lingers a moment for others to share its commit.
   */
  commit<T>(
    apply: (tx: Transaction) => T | Promise<T>,
    ids: string[] = [],
    deferrable = false,
  ): Promise<T> {
    const result = deferred<unknown>()
    this.#waiting.push({ ids, apply, result, deferrable })
    this.#schedule(deferrable)
    return result.promise as Promise<T>
  }

  /** Resolves once every operation given so far is durable. */
  flush(): Promise<void> {
    return this.commit(() => {})
  }

  /** Has commits make way for reads that a user waits for, each step of which would wait for one. */
  yieldTo<T>(reads: Promise<T>): Promise<T> {
    this.#awaited = reads
    return reads.finally(() => {
      if (this.#awaited === reads) this.#awaited = undefined
    })
  }

  /** The ids in an index, or all ids, a page at a time. `wanted` spares the rest a second read. */
  async *pages(index: Index | 'all', wanted = (_: ItemRecord) => true): AsyncGenerator<string[]> {
    if (index === 'all') {
      for await (const records of paged(this.reader.scan, ({ id }) => id)) {
        const ids = records.filter(wanted).map(({ id }) => id)
        if (ids.length > 0) yield ids
      }
    } else if (this.state.counts[index]) {
      const read = (range: Range) => this.reader.indexed(index, range)
      for await (const entries of paged(read, ({ position }) => position)) {
        yield entries.map(({ id }) => id)
      }
    }
  }

  /**
   * Applies a rule to every record in an index, or to all that a test picks, one commit to a page.
   * Resolves to how many it changed.
   */
  async revise(
    which: Index | ((record: ItemRecord) => boolean),
    revision: Revision,
    signal?: AbortSignal,
  ): Promise<number> {
    const byIndex = typeof which === 'string'
    const belongs = byIndex ? (record: ItemRecord) => labelsOf(record).includes(which) : which
    let changed = 0
    for await (const ids of this.pages(byIndex ? which : 'all', belongs)) {
      signal?.throwIfAborted()
      await this.commit((tx) => {
        for (const id of ids) {
          const record = tx.get(id)
          const next = record && belongs(record) ? revision(record, tx) : undefined
          if (next === undefined || next === record) continue
          changed++
          if (next) tx.put(next)
          else tx.remove(id)
        }
      }, ids)
    }
    return changed
  }

  #schedule(deferrable: boolean): void {
    if (this.#asked) return
    if (deferrable) return this.#linger.set(this.clock.now() + LINGER_MS)
    this.#linger.clear()
    this.#asked = true
    this.clock.soon(() => {
      this.#lastEnded = this.#commitTogether(this.#lastEnded)
    })
  }

  #take(): Operation[] {
    let size = 0
    const end = this.#waiting.findIndex((operation) => {
      const full = size >= MAX_IDS
      size += sizeOf(operation)
      return full
    })
    const taken = this.#waiting.splice(0, end < 0 ? this.#waiting.length : end)
    this.#asked = false
    if (this.#waiting.length > 0) this.#schedule(false)
    return taken
  }

  async #applyAll(operations: Operation[], tx: Transaction): Promise<unknown[]> {
    const results: unknown[] = []
    let unbroken = 0
    for (const operation of operations) {
      results.push(await operation.apply(tx))
      unbroken += sizeOf(operation)
      if (unbroken < MAX_UNBROKEN) continue
      unbroken = 0
      await this.#takeBreak()
    }
    return results
  }

  #takeBreak(): Promise<unknown> {
    if (this.#awaited) return endsWithin(this.clock, MAX_BREAK_MS, this.#awaited)
    return new Promise<void>((resume) => this.clock.soon(resume))
  }

  async #commitTogether(ahead: Promise<void>): Promise<void> {
    let operations: Operation[] = []
    let results: unknown[] = []
    let commit!: Commit
    try {
      await this.store.transact(this.job, async (transaction) => {
        operations = this.#take()
        if (this.#awaited) await this.#takeBreak()
        const tx = new Transaction(transaction, await transaction.state())
        await tx.load(operations.flatMap(({ ids }) => ids))
        results = await this.#applyAll(operations, tx)
        for (const finish of this.beforeCommit) await finish(tx)
        commit = tx.toCommit()
        return commit
      })
    } catch (error) {
      for (const { result } of operations) result.reject(error)
      return
    }
    await ahead
    this.state = commit.state ?? this.state
    for (const listener of this.listeners) listener(commit)
    for (const [index, { result }] of operations.entries()) result.resolve(results[index])
  }
}
