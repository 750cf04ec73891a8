import picomatch from 'picomatch'
import type { Throttle } from 'trawld/sdk'

export interface BinLimit {
  rate?: number
  concurrency?: number
}

const MAX_CACHED = 10_000

/** For each of `rate` and `concurrency`, the first rule that matches the bin and sets it wins. */
export function limitsFrom(rules: Throttle[]): (bin: string) => BinLimit {
  // A bin is not a path: `*` must match slashes, and the empty default bin too.
  const matchers = rules.map((rule) => ({
    ...rule,
    matches: rule.bin === '*' ? () => true : picomatch(rule.bin || '\0', { bash: true, dot: true }),
  }))
  const known = new Map<string, BinLimit>()
  return (bin) => {
    const cached = known.get(bin)
    if (cached) return cached
    const matching = matchers.filter((rule) => rule.bin === bin || rule.matches(bin))
    const limit = {
      rate: matching.find(({ rate }) => rate !== undefined)?.rate,
      concurrency: matching.find(({ concurrency }) => concurrency !== undefined)?.concurrency,
    }
    if (known.size >= MAX_CACHED) known.clear()
    known.set(bin, limit)
    return limit
  }
}

interface Traffic {
  active: number
  /** Items and `throttle()` calls are spaced apart separately, or an item would pay twice. */
  nextItem: number
  nextRequest: number
}

/** Timers fire late, so a rate whose gaps are shorter than this may catch up by this much. */
const TIMER_SLACK = 20

function spaced(next: number, now: number, rate: number): number {
  const gap = 1000 / rate
  return Math.max(next, gap < TIMER_SLACK ? now - TIMER_SLACK : now) + gap
}

/** The traffic in each bin of one connection, across all its jobs and runners. */
export class Bins {
  /** Called when a slot frees. */
  readonly listeners = new Set<() => void>()
  readonly #traffic = new Map<string, Traffic>()
  #sweepAt = 1000
  #lastNow = 0

  freeSlots(bin: string, { concurrency = Number.POSITIVE_INFINITY }: BinLimit): number {
    return concurrency - (this.#traffic.get(bin)?.active ?? 0)
  }

  /** The earliest time at which the bin's next item may start. */
  opensAt(bin: string, now: number): number {
    this.#followClock(now)
    return this.#traffic.get(bin)?.nextItem ?? 0
  }

  enter(bin: string, { rate }: BinLimit, now: number): void {
    const traffic = this.#of(bin, now)
    traffic.active++
    if (rate) traffic.nextItem = spaced(traffic.nextItem, now, rate)
  }

  leave(bin: string, now: number): void {
    this.#of(bin, now).active--
    for (const listener of this.listeners) listener()
    // Whoever was told first takes the slot, so jobs take turns at being first.
    const [first] = this.listeners
    if (first && this.listeners.delete(first)) this.listeners.add(first)
  }

  pause(bin: string, until: number, now: number): void {
    const traffic = this.#of(bin, now)
    traffic.nextItem = Math.max(traffic.nextItem, until)
    traffic.nextRequest = Math.max(traffic.nextRequest, until)
  }

  /** Books a time for a `throttle()` call, and returns it. */
  bookRequest(bin: string, rate: number | undefined, now: number): number {
    const traffic = this.#of(bin, now)
    const time = Math.max(traffic.nextRequest, now)
    if (rate) traffic.nextRequest = spaced(traffic.nextRequest, now, rate)
    return time
  }

  /** When the clock is put back, so are the times that were worked out from it. */
  #followClock(now: number): void {
    const jump = now - this.#lastNow
    this.#lastNow = now
    if (jump >= 0) return
    for (const traffic of this.#traffic.values()) {
      traffic.nextItem += jump
      traffic.nextRequest += jump
    }
  }

  #of(bin: string, now: number): Traffic {
    this.#followClock(now)
    let traffic = this.#traffic.get(bin)
    if (!traffic) {
      if (this.#traffic.size >= this.#sweepAt) this.#forgetQuietBins(now)
      traffic = { active: 0, nextItem: 0, nextRequest: 0 }
      this.#traffic.set(bin, traffic)
    }
    return traffic
  }

  #forgetQuietBins(now: number): void {
    for (const [bin, { active, nextItem, nextRequest }] of this.#traffic) {
      if (active === 0 && Math.max(nextItem, nextRequest) <= now) this.#traffic.delete(bin)
    }
    this.#sweepAt = Math.max(1000, this.#traffic.size * 2)
  }
}
