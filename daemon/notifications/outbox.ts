import { setMaxListeners } from 'node:events'
import type { TrawldEvent } from 'trawld/sdk'
import { Condition, sleep } from '../async.ts'
import type { StepDefinition } from '../config/job-schema.ts'
import type { Needs } from '../context.ts'
import { messageOf } from '../errors.ts'
import { toFailure } from '../runner/failure.ts'
import { sortable } from '../store/indexes.ts'
import { type Row, rowsOf } from '../store/store.ts'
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
  readonly #queues = new Map<string, Row<Notice>[]>()
  readonly #progress = new Condition()
  readonly #stop = new AbortController()
  #serial = 0

  constructor(
    private readonly deps: Needs<'store' | 'clock' | 'log' | 'coordinator'>,
    private readonly send: (notice: Notice) => Promise<void>,
  ) {
    // Every target that is waiting to try again listens to it.
    setMaxListeners(0, this.#stop.signal)
  }

  rowFor(notice: Notice): Row<Notice> {
    const key = `${sortable(this.deps.clock.now())}${sortable(++this.#serial)}/${this.deps.coordinator.tag}`
    return { table: 'outbox', key, value: notice }
  }

  /** Takes up what was still owed by daemons that have ended. */
  async resume(): Promise<void> {
    this.resumed = true
    for await (const { key, value } of rowsOf<Notice>(this.deps.store, 'outbox')) {
      const [, tag = ''] = key.split('/')
      if (this.deps.coordinator.sendsNotice(tag, value.job))
        this.post([{ table: 'outbox', key, value }])
    }
  }

  /** Starts sending rows that have been stored. */
  post(rows: Row<Notice>[]): void {
    for (const row of rows) {
      const target = `${row.value?.job}/${row.value?.position}`
      const queue = this.#queues.get(target)
      if (!queue) void this.#sendAll(target, [row])
      else if (!queue.some(({ key }) => key === row.key) && queue.push(row) > MAX_OWED) {
        void this.#drop(queue.splice(1, 1)[0] as Row<Notice>, 'too many are waiting')
      }
    }
  }

  sent(): Promise<void> {
    return this.#progress.until(() => this.#queues.size === 0)
  }

  close(): void {
    this.#stop.abort()
  }

  async #sendAll(target: string, queue: Row<Notice>[]): Promise<void> {
    this.#queues.set(target, queue)
    try {
      for (let row = queue[0]; row; row = queue[0]) {
        await this.#deliver(row, row.value as Notice)
        queue.shift()
      }
    } catch (error) {
      if (!this.#stop.signal.aborted) {
        this.deps.log.error(`cannot send notifications: ${messageOf(error)}`)
      }
    }
    this.#queues.delete(target)
    this.#progress.changed()
  }

  async #deliver(row: Row<Notice>, notice: Notice): Promise<void> {
    const { signal } = this.#stop
    for (let tries = (notice.tries ?? 0) + 1; ; tries++) {
      signal.throwIfAborted()
      const failure = await this.send(notice).then(() => undefined, toFailure)
      if (!failure) return this.#save(row, undefined)
      signal.throwIfAborted()
      const due = nextTry(failure, tries, notice.retry, this.deps.clock.now())
      if (due === undefined) return this.#drop(row, failure.reason)
      this.deps.log.warn({ job: notice.job }, `${failure.reason}; trying again`)
      await this.#save(row, { ...notice, tries })
      await sleep(this.deps.clock, due - this.deps.clock.now(), signal)
    }
  }

  async #drop(row: Row<Notice>, reason: string): Promise<void> {
    this.deps.log.error(
      { job: row.value?.job },
      `gave up on sending ${row.value?.event.type}: ${reason}`,
    )
    await this.#save(row, undefined)
  }

  /** Notices go out while the store is down. At worst, one is sent again after a restart. */
  async #save(row: Row<Notice>, value: Notice | undefined): Promise<void> {
    await this.deps.store.write([{ ...row, value }]).catch(() => {})
  }
}
