import type { ItemInput } from 'trawld/sdk'
import type { ToDaemon } from '../protocol.ts'
import { checkItems } from './validate.ts'

const MAX_PER_MESSAGE = 1000
/** How many messages of one long enqueue may be unanswered, which bounds the daemon's memory. */
const WINDOW = 3

/** Sends the enqueues of one item, or of seeding. */
export class EnqueueSender {
  /** Long enqueues that are still being sent. Whatever ends the caller's work must wait for them. */
  sending?: Promise<unknown>

  constructor(
    private readonly daemon: ToDaemon,
    private readonly seq?: number,
  ) {}

  enqueue(input: unknown): Promise<number> {
    const items = checkItems(input)
    if (items.length === 0) return Promise.resolve(0)
    return items.length <= MAX_PER_MESSAGE ? this.#send(items) : this.#sendLong(items)
  }

  /** For a caller that does not wait. If the daemon fails to store them, it fails the run itself. */
  link(input: unknown): void {
    const items = checkItems(input)
    if (items.length > MAX_PER_MESSAGE) void this.#sendLong(items)
    else if (items.length > 0) this.daemon.notify('link', { items, seq: this.seq })
  }

  #sendLong(items: ItemInput[]): Promise<number> {
    const sent = this.#sendInChunks(items)
    this.sending = Promise.allSettled([this.sending, sent])
    return sent
  }

  #send(items: ItemInput[]): Promise<number> {
    return this.daemon.call('enqueue', { items, seq: this.seq })
  }

  async #sendInChunks(items: ItemInput[]): Promise<number> {
    let [next, queued] = [0, 0]
    const sendChunks = async () => {
      while (next < items.length) {
        const chunk = items.slice(next, next + MAX_PER_MESSAGE)
        next += MAX_PER_MESSAGE
        const added = await this.#send(chunk)
        queued += added
      }
    }
    await Promise.all(Array.from({ length: WINDOW }, sendChunks))
    return queued
  }
}
