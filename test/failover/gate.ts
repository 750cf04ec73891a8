import type { Clock } from '../../daemon/clock.ts'

/** Holds events back while it is shut, as a frozen process or a silent network does. */
export class Gate {
  #held: (() => void)[] = []
  #isShut = false

  constructor(private readonly clock: Clock) {}

  get isShut(): boolean {
    return this.#isShut
  }

  pass(event: () => void): void {
    if (this.#isShut || this.#held.length > 0) this.#held.push(event)
    else event()
  }

  shut(): void {
    this.#isShut = true
  }

  open(): void {
    this.#isShut = false
    this.#letOneThrough()
  }

  /** One to a turn, so that the promises of each event settle before the next. */
  #letOneThrough(): void {
    this.clock.soon(() => {
      if (this.#isShut || this.#held.length === 0) return
      this.#held.shift()?.()
      this.#letOneThrough()
    })
  }
}

/** A clock whose timers wait at the gate, though its time goes on. */
export function clockBehind(gate: Gate, clock: Clock): Clock {
  return {
    now: () => clock.now(),
    elapsed: () => clock.elapsed(),
    soon: (action) => clock.soon(() => gate.pass(action)),
    after(ms, action) {
      let isCancelled = false
      const fire = () => {
        if (!isCancelled) action()
      }
      const cancel = clock.after(ms, () => gate.pass(fire))
      return () => {
        isCancelled = true
        cancel()
      }
    },
  }
}
