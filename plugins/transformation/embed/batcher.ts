import { setMaxListeners } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { PermanentError, RetryLater, StopRun } from 'trawld/sdk'
import { halvesOf } from 'trawld/sdk/output'
import { PROBE } from './endpoint.ts'
import type { RemoteOptions } from './options.ts'

/** OpenAI takes 300,000 tokens in a request, and no token is shorter than a byte. */
const MAX_BATCH_BYTES = 300_000
/** How long a batch that is not full waits for more texts. */
const LINGER_MS = 20
/** A rate limit that outlasts these is left to the host's retries. */
const MAX_PAUSES = 5
const MAX_PAUSE_MS = 60_000
const FIRST_PAUSE_MS = 1000

type Request = (texts: string[], signal: AbortSignal) => Promise<number[][]>

interface Wanted {
  text: string
  /** One for each caller. The text is not sent once all of them have given up. */
  signals: AbortSignal[]
  vector: Promise<number[]>
  resolve(vector: number[]): void
  reject(error: unknown): void
}

/** Gathers the texts of concurrent callers into requests, and asks for each text once. */
export class Batcher {
  readonly #wanted = new Map<string, Wanted>()
  readonly #waiting: Wanted[] = []
  readonly #closing = new AbortController()
  #senders = 0
  #pausedUntil = 0

  constructor(
    private readonly options: Pick<RemoteOptions, 'batchSize' | 'concurrency'> & {
      linger?: number
    },
    private readonly request: Request,
  ) {
    // Every request that is under way listens to it.
    setMaxListeners(0, this.#closing.signal)
  }

  embed(text: string, signal: AbortSignal): Promise<number[]> {
    const wanted = this.#wanted.get(text) ?? this.#enqueue(text)
    wanted.signals.push(signal)
    // Only now, since a full batch goes at once, and a text with no signal counts as abandoned.
    if (this.#senders < this.options.concurrency) void this.#sendWhileWaiting()
    return wanted.vector
  }

  close(): void {
    this.#closing.abort()
  }

  #enqueue(text: string): Wanted {
    const wanted = { text, signals: [] as AbortSignal[] } as Wanted
    const vector = new Promise<number[]>((resolve, reject) => {
      Object.assign(wanted, { resolve, reject })
    })
    wanted.vector = vector.finally(() => this.#wanted.delete(text))
    this.#wanted.set(text, wanted)
    this.#waiting.push(wanted)
    return wanted
  }

  async #sendWhileWaiting() {
    const { batchSize, linger = LINGER_MS } = this.options
    this.#senders++
    while (this.#waiting.length > 0) {
      if (this.#waiting.length < batchSize) await sleep(linger)
      await this.#send(this.#takeBatch())
    }
    this.#senders--
  }

  #takeBatch(): Wanted[] {
    const batch: Wanted[] = []
    let bytes = 0
    for (const wanted of this.#waiting) {
      bytes += Buffer.byteLength(wanted.text)
      if (batch.length === this.options.batchSize) break
      if (batch.length > 0 && bytes > MAX_BATCH_BYTES) break
      batch.push(wanted)
    }
    this.#waiting.splice(0, batch.length)
    return batch
  }

  /** Settles every text of the batch, and never rejects. */
  async #send(taken: Wanted[], { isHalf = false } = {}): Promise<void> {
    const batch = taken.filter(({ signals, reject }) => {
      const abandoned = signals.every((signal) => signal.aborted)
      if (abandoned) reject(signals[0]?.reason)
      return !abandoned
    })
    if (batch.length === 0) return
    try {
      const vectors = await this.#requestWithPauses(batch.map(({ text }) => text))
      for (const [index, vector] of vectors.entries()) batch[index]?.resolve(vector)
    } catch (caught) {
      const needsProbe = caught instanceof PermanentError && !isHalf
      const error = needsProbe ? ((await this.#probeFailure()) ?? caught) : caught
      if (error instanceof PermanentError && batch.length > 1) {
        // One bad text must not fail the other documents that share its request.
        for (const half of halvesOf(batch)) await this.#send(half, { isHalf: true })
      } else {
        for (const wanted of batch) wanted.reject(error)
      }
    }
  }

  /** Some servers answer a bad key or model as they do a bad text. A harmless text tells which. */
  async #probeFailure(): Promise<unknown> {
    try {
      await this.#requestWithPauses([PROBE])
      return undefined
    } catch (error) {
      return error instanceof PermanentError ? new StopRun(error.message) : error
    }
  }

  /** A rate limit holds back every request, and is waited out without using up documents' tries. */
  async #requestWithPauses(texts: string[]): Promise<number[][]> {
    for (let pauses = 0; ; pauses++) {
      await this.#endOfPause()
      try {
        // No caller's signal ends a request, since others share it and its vectors are paid for.
        return await this.request(texts, this.#closing.signal)
      } catch (error) {
        if (!(error instanceof RetryLater && error.pauseBin)) throw error
        const pause = error.after ?? (error.at ? error.at - Date.now() : FIRST_PAUSE_MS << pauses)
        this.#pausedUntil = Math.max(this.#pausedUntil, Date.now() + pause)
        if (pauses === MAX_PAUSES) throw error
      }
    }
  }

  async #endOfPause() {
    for (;;) {
      const left = this.#pausedUntil - Date.now()
      if (left <= 0) return
      if (left > MAX_PAUSE_MS) {
        const message = 'The embeddings endpoint asked for a long pause'
        throw new RetryLater(message, { after: left, pauseBin: true })
      }
      await sleep(left, undefined, { signal: this.#closing.signal })
    }
  }
}
