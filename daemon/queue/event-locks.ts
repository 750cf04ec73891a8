import { amend } from '../store/amend.ts'
import type { JobWriter } from '../store/job-writer.ts'
import type { ItemRecord } from '../store/records.ts'
import { NEW_SEQ } from '../store/records.ts'
import type { QueuedItem } from './buffers.ts'

/** The runner that took a lock, and the item that it took it for, if any. */
export interface Holder {
  runner: object
  seq?: number
}

/** Named locks, and the parking of items that wait for them. They end with the run's runners. */
export class EventLocks {
  readonly #holders = new Map<string, Holder>()
  /** The locks that have turned an item away. Releasing any other frees nothing. */
  readonly #awaited = new Set<string>()

  constructor(
    private readonly writer: JobWriter,
    private readonly failed: (error: unknown) => void,
  ) {}

  begin(name: string, holder: Holder): boolean {
    if (this.#holders.has(name)) return false
    this.#holders.set(name, holder)
    return true
  }

  release(test: (holder: Holder, name: string) => boolean): void {
    let frees = false
    for (const [name, holder] of this.#holders) {
      if (!test(holder, name)) continue
      this.#holders.delete(name)
      frees = this.#awaited.delete(name) || frees
    }
    if (frees) this.unpark().catch(this.failed)
  }

  blocks({ after }: ItemRecord): boolean {
    const held = after?.find((name) => this.#holders.has(name))
    if (held !== undefined) this.#awaited.add(held)
    return held !== undefined
  }

  /** Returns an item to the store, so that any number can wait in flat memory. */
  park({ seq, record: { id } }: QueuedItem): void {
    this.writer
      .commit(
        (tx) => {
          const record = tx.get(id)
          if (record?.place?.seq !== seq) return
          // The lock may have been released since the item was turned away.
          tx.put(amend(record, { place: { seq: NEW_SEQ, parked: this.blocks(record) } }))
        },
        [id],
      )
      .catch(this.failed)
  }

  async unpark(): Promise<void> {
    await this.writer.flush()
    await this.writer.revise('parked', (record) =>
      this.blocks(record) ? undefined : amend(record, { place: { seq: NEW_SEQ } }),
    )
  }
}
