import { setTimeout as sleep } from 'node:timers/promises'
import { PermanentError, unlessAborted } from 'trawld/sdk'
import type { Options } from '../options.ts'
import { type Look, lookExpression } from './page-script.ts'
import type { Tab } from './tab.ts'
import type { Traffic } from './traffic.ts'

const FIRST_GAP_MS = 10
const MAX_GAP_MS = 200
/** A timer is waited for if it is due this soon after the page last got or showed something new. */
const QUIET_MS = 3000
/** After this long, more text is taken for a ticker's, and is no reason to wait. */
const MAX_GROWTH_MS = 10_000
/** A page with nothing to show or to wait for may have a worker busy. */
const GRACE_MS = 2000
/** How long past its time a page may take to answer, before it counts as stuck. */
const STUCK_MS = 3000

/** What a caller makes of the page as it is. */
export interface Reading {
  text: string
  /** Whether it is not yet what the caller waits for. */
  isPending: boolean
}

/** Watches a page until it is done, which no event says. */
export class Watcher<Read extends Reading> {
  private last: { look: Look; read: Read } | undefined
  private longestText = 0
  private grewAt = 0

  constructor(
    private readonly tab: Tab,
    private readonly traffic: Traffic,
    private readonly options: Pick<Options, 'maxSize' | 'renderTimeout'>,
    private readonly signal: AbortSignal,
    private readonly read: (html: string) => Read,
  ) {}

  get isOverdue(): boolean {
    return this.traffic.hasTimedOut || this.traffic.stopwatch.elapsed >= this.options.renderTimeout
  }

  /** Resolves to the page once it has been idle and the same for two looks, or its time is up. */
  async settle(isOver = () => false): Promise<{ look: Look; read: Read }> {
    const { traffic, signal } = this
    let idleText: string | undefined
    for (let gap = FIRST_GAP_MS; ; ) {
      const mustEnd = this.isOverdue || isOver()
      if (traffic.awaited.size > 0 && !mustEnd) {
        idleText = undefined
        gap = FIRST_GAP_MS
      } else {
        const seen = await this.look()
        const isIdle = seen !== undefined && this.isIdle(seen.look, seen.read)
        const isStill = idleText === seen?.read.text || this.quietFor > QUIET_MS
        if (seen && (mustEnd || (isIdle && isStill))) return seen
        idleText = isIdle ? seen.read.text : undefined
        gap = isIdle ? FIRST_GAP_MS : Math.min(gap * 1.5, MAX_GAP_MS)
      }
      await unlessAborted(sleep(gap), signal)
    }
  }

  /** Resolves to nothing while one document is giving way to another. */
  async look(): Promise<{ look: Look; read: Read } | undefined> {
    const { maxSize } = this.options
    const looking = this.tab.evaluate<Look>(lookExpression(maxSize))
    const look = await this.inTime(looking.catch(() => undefined))
    if (!look) return undefined
    if (look.html === undefined) {
      throw new PermanentError(`once rendered, it is larger than the limit of ${maxSize} bytes`)
    }
    const read = look.html === this.last?.look.html ? this.last.read : this.read(look.html)
    if (read.text.length > this.longestText) {
      this.longestText = read.text.length
      this.grewAt = Math.min(this.traffic.stopwatch.elapsed, MAX_GROWTH_MS)
    }
    this.last = { look, read }
    return this.last
  }

  /** Waits for the tab to do something, which it never will if a script has it in a loop. */
  async inTime<T>(work: Promise<T>): Promise<T> {
    const { renderTimeout } = this.options
    const stuck = new AbortController()
    const check = () => {
      if (this.traffic.stopwatch.elapsed < renderTimeout + STUCK_MS) return
      stuck.abort(new Error(`its scripts were still busy after ${renderTimeout / 1000}s`))
    }
    const timer = setInterval(check, MAX_GAP_MS)
    check()
    try {
      return await unlessAborted(unlessAborted(work, stuck.signal), this.signal)
    } finally {
      clearInterval(timer)
    }
  }

  private get quietFor(): number {
    return this.traffic.stopwatch.elapsed - Math.max(this.traffic.progressAt, this.grewAt)
  }

  private isIdle({ isLoaded, awaited, nextTimer }: Look, { isPending }: Read): boolean {
    const { traffic, quietFor } = this
    if (!isLoaded || traffic.awaited.size > 0) return false
    // The page may not yet have been handed a response, or have told of a request.
    if (awaited > traffic.polling && quietFor < QUIET_MS) return false
    const timerAt = nextTimer ?? Number.POSITIVE_INFINITY
    if (!isPending) return quietFor + Math.max(timerAt, 0) > QUIET_MS
    const isDueInTime = traffic.stopwatch.elapsed + timerAt < this.options.renderTimeout
    return !isDueInTime && traffic.polling === 0 && quietFor > GRACE_MS
  }
}
