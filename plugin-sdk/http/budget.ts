/** A download that can wait for room. */
export interface Pausable {
  pause(): void
  resume(): void
}

/** A smaller body never waits, and is not counted. */
const SMALL_BODY = 256_000
/** So many of the oldest downloads always go on, or the budget could fill with unfinished ones. */
const ALWAYS_GOING = 4

/** Bounds the bytes that unfinished downloads hold between them. */
export class DownloadBudget {
  /** Oldest first. */
  private readonly sizes = new Map<Pausable, number>()
  private readonly paused = new Set<Pausable>()
  private total = 0

  constructor(private readonly limit = 128_000_000) {}

  /** Notes how much a download holds now, and pauses it if there is no room. */
  hold(download: Pausable, size: number): void {
    if (size <= SMALL_BODY) return
    this.total += size - (this.sizes.get(download) ?? 0)
    this.sizes.set(download, size)
    if (this.mayGo(download) || this.paused.has(download)) return
    this.paused.add(download)
    download.pause()
  }

  /** Gives back the share of a download that has ended in any way. */
  release(download: Pausable): void {
    const size = this.sizes.get(download)
    if (size === undefined) return
    this.total -= size
    this.sizes.delete(download)
    this.paused.delete(download)
    for (const waiting of [...this.paused]) {
      if (this.mayGo(waiting) && this.paused.delete(waiting)) waiting.resume()
    }
  }

  private mayGo(download: Pausable): boolean {
    return this.total <= this.limit || [...this.sizes.keys()].indexOf(download) < ALWAYS_GOING
  }
}
