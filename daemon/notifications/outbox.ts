import { setMaxListeners } from 'node:events'
import type { TrawldEvent } from 'trawld/sdk'
import { Condition, sleep } from '../async.ts'
import type { Clock } from '../clock.ts'
import type { StepDefinition } from '../config/job-schema.ts'
import type { Coordinator } from '../coordinator.ts'
import { messageOf } from '../errors.ts'
import type { Logger } from '../log.ts'
import { toFailure } from '../runner/failure.ts'
import { sortable } from '../store/indexes.ts'
import { type Row, rowsOf, type Store } from '../store/store.ts'
import type { RetryPolicy } from '../sync/plan.ts'
import { nextTry } from '../sync/rules/retry.ts'

/** An event that is owed to one of a job's notifications. */
export interface Notice {
  event: TrawldEvent
  job: string
  /** Its place among the job's notifications, and its `use`. Credentials are looked up when it is sent. */
  position: number
  use: string
  /** The whole step, for a job that will be gone by then. */
  step?: StepDefinition
  retry: RetryPolicy
  tries?: number
}

/** An event, with the notices that must be stored before it is published. */
export interface PreparedEvent {
  event: TrawldEvent
  rows: Row<Notice>[]
}

/** Bounds what a dead target can pile up. */
const MAX_OWED = 1000

/** Notices, stored in the commit that gives rise to them, and sent in order for each target. */
export class Outbox {
  /** It has been asked to send what others left owing. */
  resumed = false
  readonly #lines = new Map<string, Row<Notice>[]>()
  readonly #progress = new Condition()
  readonly #stop = new AbortController()
  #serial = 0

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly log: Logger,
    private readonly coordinator: Coordinator,
    private readonly send: (notice: Notice) => Promise<void>,
  ) {
    // Every target that is waiting to try again listens to it.
    setMaxListeners(0, this.#stop.signal)
  }

  rowFor(notice: Notice): Row<Notice> {
    const key = `${sortable(this.clock.now())}${sortable(++this.#serial)}/${this.coordinator.tag}`
    return { table: 'outbox', key, value: notice }
  }

  /** Takes up what was still owed by daemons that have ended. */
  async resume(): Promise<void> {
    this.resumed = true
    for await (const { key, value } of rowsOf<Notice>(this.store, 'outbox')) {
      const [, tag = ''] = key.split('/')
      if (this.coordinator.inherits(tag, value.job)) this.post([{ table: 'outbox', key, value }])
    }
  }

  /** Starts sending rows that have been stored. */
  post(rows: Row<Notice>[]): void {
    for (const row of rows) {
      const target = `${row.value?.job}/${row.value?.position}`
      const line = this.#lines.get(target)
      if (!line) void this.#work(target, [row])
      else if (!line.some(({ key }) => key === row.key) && line.push(row) > MAX_OWED) {
        void this.#drop(line.splice(1, 1)[0] as Row<Notice>, 'too many are waiting')
      }
    }
  }

  sent(): Promise<void> {
    return this.#progress.until(() => this.#lines.size === 0)
  }

  close(): void {
    this.#stop.abort()
  }

  async #work(target: string, line: Row<Notice>[]): Promise<void> {
    this.#lines.set(target, line)
    try {
      for (let row = line[0]; row; row = line[0]) {
        await this.#deliver(row, row.value as Notice)
        line.shift()
      }
    } catch (error) {
      if (!this.#stop.signal.aborted) {
        this.log.error(`cannot send notifications: ${messageOf(error)}`)
      }
    }
    this.#lines.delete(target)
    this.#progress.changed()
  }

  async #deliver(row: Row<Notice>, notice: Notice): Promise<void> {
    const { signal } = this.#stop
    for (let tries = (notice.tries ?? 0) + 1; ; tries++) {
      signal.throwIfAborted()
      const failure = await this.send(notice).then(() => undefined, toFailure)
      if (!failure) return this.#save(row, undefined)
      signal.throwIfAborted()
      const due = nextTry(failure, tries, notice.retry, this.clock.now())
      if (due === undefined) return this.#drop(row, failure.reason)
      this.log.warn({ job: notice.job }, `${failure.reason}; trying again`)
      await this.#save(row, { ...notice, tries })
      await sleep(this.clock, due - this.clock.now(), signal)
    }
  }

  async #drop(row: Row<Notice>, reason: string): Promise<void> {
    this.log.error(
      { job: row.value?.job },
      `gave up on sending ${row.value?.event.type}: ${reason}`,
    )
    await this.#save(row, undefined)
  }

  /** Notices go out while the store is down. At worst, one is sent again after a restart. */
  async #save(row: Row<Notice>, value: Notice | undefined): Promise<void> {
    await this.store.write([{ ...row, value }]).catch(() => {})
  }
}
