import { setTimeout as sleep } from 'node:timers/promises'
import { unlessAborted } from 'trawld/sdk'
import type { HttpRequest, Reply, ReplyHead } from 'trawld/sdk/http'
import type { Attempt, Site } from '../site.ts'
import { pace } from './pacing.ts'
import type { BrowserRequest } from './tab.ts'
import { Semaphore, type Stopwatch } from './waiting.ts'

/** How long a GET may first keep others waiting, and how long it then stands back. */
const FIRST_TURN_MS = 3000
const YIELD_MS = 1000

/** The client sets these, or they would only invite an answer with no body. */
const DROPPED_HEADERS = /^(?:user-agent|accept-encoding|content-length|host|connection|if-.*)$/

const isMedia = ({ mimeType }: ReplyHead) => /^(?:image|audio|video|font)\//.test(mimeType)

/** Thrown for a request that has outlasted the `timeout` option. */
export class Unanswered extends Error {}

/**
 * Sends a page's requests through the site's client, one at a time: the page's item holds one place
 * under its host's `concurrency`, and no more.
 */
export class Lane {
  private readonly turns = new Semaphore(1)

  constructor(
    private readonly site: Site,
    private readonly call: Attempt,
    private readonly stopwatch: Stopwatch,
  ) {}

  /** A long poll would hold the lane for ever, so a slow GET makes way, and gets longer next time. */
  async send(request: BrowserRequest, signal: AbortSignal): Promise<Reply> {
    for (let turnMs = FIRST_TURN_MS; ; turnMs *= 2) {
      const reply = await this.turns.run(() => this.takeTurn(request, signal, turnMs))
      if (reply) return reply
      await sleep(YIELD_MS, undefined, { signal })
    }
  }

  private async takeTurn(request: BrowserRequest, signal: AbortSignal, turnMs: number) {
    const { site } = this
    signal.throwIfAborted()
    const throttled = unlessAborted(pace(site, request.url, this.call), signal)
    await this.stopwatch.pauseDuring(throttled)

    const turn = new AbortController()
    const makeWay = () => request.method === 'GET' && this.turns.hasWaiters && turn.abort()
    const timer = setInterval(makeWay, turnMs)
    const started = Date.now()
    try {
      const either = AbortSignal.any([signal, turn.signal])
      return await site.client.request(request.url, this.translate(request, either))
    } catch (error) {
      if (turn.signal.aborted) return undefined
      // A timer may fire a millisecond early.
      const isLate = Date.now() - started >= site.options.timeout - 2
      throw isLate ? new Unanswered((error as Error).message) : error
    } finally {
      clearInterval(timer)
    }
  }

  private translate({ url, method, headers, body }: BrowserRequest, signal: AbortSignal) {
    const kept = Object.entries(headers).filter(
      ([name]) => !DROPPED_HEADERS.test(name) && !this.wouldLeak(name, url),
    )
    return {
      signal,
      method: method as HttpRequest['method'],
      headers: Object.fromEntries(kept),
      body,
      wants: (head) => !isMedia(head),
    } satisfies HttpRequest
  }

  /** The page holds the job's cookies and tokens, and may offer them to any origin. */
  private wouldLeak(header: string, url: URL): boolean {
    const { form, cookies } = this.site.options
    if (!(form || cookies) || this.site.mayHaveCredentials(url)) return false
    return header === 'cookie' || header === 'authorization'
  }
}
