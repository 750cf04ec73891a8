import type { Cancel, Clock } from '../../clock.ts'
import { formatDuration } from '../../format.ts'
import { Bag } from './bag.ts'

/** The time limit and abort signal of one call into a plugin. */
export class Deadline {
  #controller?: AbortController
  #reason?: Error
  #due: number
  #pauses = 0
  #ended = false

  constructor(
    private readonly group: Deadlines,
    private readonly onAbort: (reason: Error) => void,
  ) {
    this.#due = group.dueFromNow()
  }

  /** Made on demand: many calls never look, and making one costs more than a small item does. */
  get signal(): AbortSignal {
    if (!this.#controller) {
      this.#controller = new AbortController()
      if (this.#reason) this.#controller.abort(this.#reason)
    }
    return this.#controller.signal
  }

  get due(): number {
    return this.#pauses > 0 ? Number.POSITIVE_INFINITY : this.#due
  }

  get ended(): boolean {
    return this.#ended
  }

  /** Stops the clock while the plugin waits for the host, and then starts it afresh. */
  async pauseDuring<T>(wait: () => T | Promise<T>): Promise<T> {
    this.#pauses++
    try {
      return await wait()
    } finally {
      if (--this.#pauses === 0) this.#due = this.group.dueFromNow()
    }
  }

  /** Starts the clock afresh, for a call that is making progress. */
  restart(): void {
    if (!this.#ended) this.#due = this.group.dueFromNow()
  }

  end(): void {
    this.#ended = true
    this.group.remove(this)
  }

  abort(reason: Error): void {
    if (this.ended) return
    this.#reason = reason
    this.end()
    this.onAbort(reason)
    this.#controller?.abort(reason)
  }
}

/** The deadlines of one plugin's open calls. They are equally long, so one timer serves them all. */
export class Deadlines {
  readonly #open = new Bag<Deadline>()
  #timer?: Cancel

  constructor(
    private readonly clock: Clock,
    private readonly ms: number,
  ) {}

  start(onAbort: (reason: Error) => void): Deadline {
    const deadline = new Deadline(this, onAbort)
    this.#open.add(deadline)
    return deadline
  }

  remove(deadline: Deadline): void {
    this.#open.delete(deadline)
  }

  abortAll(reason: Error): void {
    for (const deadline of [...this.#open]) deadline.abort(reason)
  }

  dueFromNow(): number {
    this.#timer ??= this.clock.after(this.ms, this.#abortOverdue)
    return this.clock.elapsed() + this.ms
  }

  readonly #abortOverdue = (): void => {
    const now = this.clock.elapsed()
    for (const deadline of [...this.#open].filter(({ due }) => due <= now)) {
      deadline.abort(new Error(`no answer within ${formatDuration(this.ms)}`))
    }
    const wait = Math.min(...Array.from(this.#open, ({ due }) => due)) - now
    this.#timer = Number.isFinite(wait) ? this.clock.after(wait, this.#abortOverdue) : undefined
  }
}
