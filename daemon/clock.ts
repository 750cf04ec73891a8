export type Cancel = () => void

/** Time, injected so that schedules and retries can be tested without sleeping. */
export interface Clock {
  now(): number
  /** Milliseconds from some start. Unlike `now`, it never jumps. */
  elapsed(): number
  after(ms: number, action: () => void): Cancel
  /** Runs once the work at hand is done, which lets it be gathered into one batch. */
  soon(action: () => void): void
}

/** Node fires a longer timeout at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1

export const systemClock: Clock = {
  now: Date.now,
  elapsed: () => performance.now(),
  after(ms, action) {
    let timer: NodeJS.Timeout
    const arm = (left: number) => {
      timer =
        left > MAX_TIMER_MS
          ? setTimeout(arm, MAX_TIMER_MS, left - MAX_TIMER_MS)
          : setTimeout(action, Math.max(left, 0))
    }
    arm(ms)
    return () => clearTimeout(timer)
  },
  soon: (action) => void setImmediate(action),
}
