import type { Cancel, Clock } from '../../clock.ts'
import { formatDuration } from '../../format.ts'
import type { Bag } from './bag.ts'

/** The time limit and abort signal of one call into a plugin. */
export class Deadline {
  #controller?: AbortController
  #cancel?: Cancel
  #reason?: Error
  #pauses = 0
  #ended = false

  constructor(
    private readonly clock: Clock,
    private readonly ms: number,
    private readonly open: Bag<Deadline>,
    private readonly onAbort: (reason: Error) => void,
  ) {
    open.add(this)
    this.#start()
  }

  /** Made on demand: many calls never look, and making one costs more than a small item does. */
  get signal(): AbortSignal {
    if (!this.#controller) {
      this.#controller = new AbortController()
      if (this.#reason) this.#controller.abort(this.#reason)
    }
    return this.#controller.signal
  }

  get ended(): boolean {
    return this.#ended
  }

  /** Stops the clock while the plugin waits for the host, and then starts it afresh. */
  async pauseDuring<T>(wait: () => T | Promise<T>): Promise<T> {
    if (this.#pauses++ === 0) this.#cancel?.()
    try {
      return await wait()
    } finally {
      if (--this.#pauses === 0 && !this.ended) this.#start()
    }
  }

  end(): void {
    this.#cancel?.()
    this.#ended = true
    this.open.delete(this)
  }

  abort(reason: Error): void {
    if (this.ended) return
    this.#reason = reason
    this.end()
    this.onAbort(reason)
    this.#controller?.abort(reason)
  }

  #start(): void {
    this.#cancel = this.clock.after(this.ms, () => {
      this.abort(new Error(`no answer within ${formatDuration(this.ms)}`))
    })
  }
}
