import type { Clock } from '../clock.ts'
import type { Runner } from '../runner/launcher.ts'
import type { WorkBatch } from '../runner/protocol.ts'
import type { Row, Store } from '../store/store.ts'
import { lateWritesRow } from '../sync/late-writes.ts'
import type { ItemResult, LateWrite, Removal, WriteIntent } from '../sync/results.ts'

/** A runner may end itself a moment before its daemon finds that its lease is lost. */
const KEPT_MS = 1000

/** What one runner may be writing, as its messages show. */
class Journal {
  readonly #ids = new Map<number, string>()
  readonly #writes = new Map<number, LateWrite>()
  #removals: LateWrite[] = []

  constructor(readonly job: string) {}

  get lateWrites(): LateWrite[] {
    return [...this.#writes.values(), ...this.#removals]
  }

  readonly observe = (method: string, input: unknown): void => {
    if (method === 'work') {
      for (const { seq, id } of (input as WorkBatch).items) this.#ids.set(seq, id)
    } else if (method === 'intend') {
      for (const { seq, ...intent } of input as WriteIntent[]) {
        const id = this.#ids.get(seq)
        if (id !== undefined) this.#writes.set(seq, { id, ...intent })
      }
    } else if (method === 'settle') {
      this.#forget((input as ItemResult[]).map(({ seq }) => seq))
    } else if (method === 'giveBack') {
      this.#forget((input as { seqs: number[] }).seqs)
    } else if (method === 'remove' || method === 'hide') {
      this.#removals = (input as Removal[]).map((removal) => ({ ...removal, removal: true }))
    }
  }

  #forget(seqs: number[]): void {
    for (const seq of seqs) {
      this.#ids.delete(seq)
      this.#writes.delete(seq)
    }
  }
}

/**
 * The writes that this daemon's runners have begun and not reported. If a lease is lost, another
 * daemon redoes those items, and the first write may yet land on top. So the next run redoes them.
 */
export class LateWriteTracker {
  readonly #journals = new Map<Runner, Journal>()
  readonly #endedAt = new Map<Runner, number>()
  readonly #owed: Row[] = []

  constructor(private readonly clock: Clock) {}

  watch(runner: Runner, job: string): void {
    const journal = new Journal(job)
    this.#journals.set(runner, journal)
    runner.rpc.observe(journal.observe)
    void runner.ended.then(() => this.#endedAt.set(runner, this.clock.now()))
    this.#forgetOld()
  }

  /** The jobs whose late writes are not stored yet. */
  get jobs(): string[] {
    return [...new Set(this.#owed.map(({ key }) => key.slice(0, key.indexOf('/'))))]
  }

  record(runners: Iterable<Runner> = this.#journals.keys()): void {
    this.#forgetOld()
    for (const runner of runners) {
      const { job, lateWrites = [] } = this.#journals.get(runner) ?? {}
      this.#journals.delete(runner)
      if (job && lateWrites.length > 0) this.#owed.push(lateWritesRow(job, lateWrites))
    }
  }

  async save(store: Store): Promise<void> {
    const rows = [...this.#owed]
    await store.write(rows)
    this.#owed.splice(0, rows.length)
  }

  #forgetOld(): void {
    for (const [runner, time] of this.#endedAt) {
      if (this.clock.now() - time < KEPT_MS) return
      this.#endedAt.delete(runner)
      this.#journals.delete(runner)
    }
  }
}
