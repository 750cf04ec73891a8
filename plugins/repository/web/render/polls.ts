import { createHash } from 'node:crypto'
import { placeOf } from 'trawld/sdk/http'
import type { BrowserRequest } from './tab.ts'
import type { Stopwatch } from './waiting.ts'

/** Parts of a page may each ask for the same thing, but not this often. */
const REPEATS = 3
/** After this long, a request that differs from earlier ones only in its query is a poll too. */
const LATE_MS = 10_000
const MAX_LONG_POLLS = 1000
/** A time or a random fraction, put there to get past caches. */
const cacheBuster = /(?<=[?&=])(?:1\d{12}|0\.\d{6,})(?=&|$)/g

/** Tells the requests that a page makes for ever from those that it needs. */
export class Polls {
  /** How often each key, and each path, has been answered. */
  private readonly answers = new Map<string, number>()

  constructor(
    private readonly endless: Set<string>,
    private readonly stopwatch: Stopwatch,
  ) {}

  /** What is the same for requests that ask the same thing. */
  static keyOf({ method, url, body }: BrowserRequest): string {
    const hash = body ? createHash('sha256').update(body).digest('base64url') : ''
    return `${method} ${placeOf(url)}${url.search.replace(cacheBuster, '')} ${hash}`
  }

  includes(request: BrowserRequest): boolean {
    if (request.type === 'Document') return false
    const key = Polls.keyOf(request)
    const isLate = this.stopwatch.elapsed > LATE_MS
    const answers = this.answers.get(isLate ? request.url.pathname : key) ?? 0
    return answers >= REPEATS || this.endless.has(key)
  }

  /** Returns how often the same thing has now been answered. */
  noteAnswer(request: BrowserRequest): number {
    this.count(request.url.pathname)
    return this.count(Polls.keyOf(request))
  }

  noteEndless(request: BrowserRequest): void {
    if (this.endless.size < MAX_LONG_POLLS) this.endless.add(Polls.keyOf(request))
  }

  private count(name: string): number {
    const count = (this.answers.get(name) ?? 0) + 1
    this.answers.set(name, count)
    return count
  }
}
