import type { PluginContext } from '../context.ts'
import { type HttpClient, RedirectLimitError } from '../http/client.ts'
import { TooLargeError } from '../http/exchange.ts'
import { USER_AGENT } from '../http/options.ts'
import { parseRobots, type RobotsFile } from './robots-file.ts'

/** RFC 9309 has crawlers read at least 500 KiB, and keep a copy for at most a day. */
const MAX_SIZE = 512 * 1024
const FRESH_MS = 3_600_000
/** Long enough that a queue of items does not hammer a server that is down. */
const FAILURE_FRESH_MS = 1000
const MAX_ORIGINS = 5000
/** Four items may wait for their turns, and each must get one before it times out. */
const MAX_DELAY_SECONDS = 20

interface Copy {
  file: Promise<RobotsFile>
  expires: number
  /** The try that asked for it, once it has failed. A later try asks again. */
  failedAttempt?: number
}

/** Fetches and keeps each origin's robots.txt. */
export class Robots {
  private readonly copies = new Map<string, Copy>()

  constructor(
    private readonly client: HttpClient,
    private readonly throttle: PluginContext['throttle'],
  ) {}

  /** An origin's file. It throws while the file cannot be had, since then nothing is allowed. */
  fileFor(origin: string, attempt = 1): Promise<RobotsFile> {
    const kept = this.copies.get(origin)
    if (kept && kept.expires > Date.now() && attempt <= (kept.failedAttempt ?? attempt)) {
      return kept.file
    }

    const copy: Copy = { file: this.download(origin), expires: Date.now() + FRESH_MS }
    copy.file.catch(() => {
      copy.expires = Date.now() + FAILURE_FRESH_MS
      copy.failedAttempt = attempt
    })
    if (this.copies.size >= MAX_ORIGINS) this.forget()
    this.copies.set(origin, copy)
    return copy.file
  }

  /** Resolves to why a URL may not be fetched; or else to nothing, once its `Crawl-delay` is up. */
  async admit(url: URL, attempt?: number): Promise<string | undefined> {
    const { forbids, crawlDelay } = await this.fileFor(url.origin, attempt)
    const rule = forbids(url)
    if (rule) return `robots.txt forbids it (${rule})`
    if (crawlDelay) {
      await this.throttle(url.host, { rate: 1 / Math.min(crawlDelay, MAX_DELAY_SECONDS) })
    }
    return undefined
  }

  /** Drops every copy. */
  forget(): void {
    this.copies.clear()
  }

  private async download(origin: string): Promise<RobotsFile> {
    // Many items wait for this one request, so no item's signal may end it.
    const request = { signal: new AbortController().signal, maxSize: MAX_SIZE, truncate: true }
    let body: Buffer = Buffer.alloc(0)
    try {
      body = (await this.client.follow(new URL('/robots.txt', origin), request)).body
    } catch (error) {
      // Passed on as it is, this would be taken for the size of the page that is waiting.
      if (error instanceof TooLargeError) {
        throw new Error(`${origin}/robots.txt is ${error.message}`)
      }
      if (!(error instanceof RedirectLimitError)) throw error
    }
    // A line that was cut short could allow or forbid more than it was meant to.
    if (body.length > MAX_SIZE) body = body.subarray(0, body.lastIndexOf('\n', MAX_SIZE) + 1)
    return parseRobots(body, this.client.settings.userAgent ?? USER_AGENT)
  }
}
