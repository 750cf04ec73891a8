/** Lets a number of tasks run at once. The others wait in order. */
export class Semaphore {
  private readonly queue: (() => void)[] = []

  constructor(private free: number) {}

  get hasWaiters(): boolean {
    return this.queue.length > 0
  }

  async run<T>(task: () => Promise<T>): Promise<T> {
    if (this.free > 0) this.free--
    else await new Promise<void>((resolve) => this.queue.push(resolve))
    try {
      return await task()
    } finally {
      const next = this.queue.shift()
      if (next) next()
      else this.free++
    }
  }
}

/** How long a page has been rendering. It stands still while a throttle holds the page back. */
export class Stopwatch {
  private start = performance.now()
  private pausedAt: number | undefined

  get elapsed(): number {
    return (this.pausedAt ?? performance.now()) - this.start
  }

  /** Pauses do not overlap, since a page makes one request at a time. */
  async pauseDuring<T>(wait: Promise<T>): Promise<T> {
    const pausedAt = performance.now()
    this.pausedAt = pausedAt
    try {
      return await wait
    } finally {
      this.start += performance.now() - pausedAt
      this.pausedAt = undefined
    }
  }
}
