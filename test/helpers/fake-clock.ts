import { setImmediate as nextTurn } from 'node:timers/promises'
import { Mutex } from '../../daemon/async.ts'

/** Time that moves only when nothing else can happen, so that hours pass at once and in one order. */
export class FakeClock {
  #now: number
  readonly #outside = new Mutex()
  #jumped = 0
  #waits = 0
  #soon: (() => void)[] = []
  #timers: { at: number; action: () => void }[] = []

  constructor(start = '2026-01-01T00:00:00Z') {
    this.#now = Date.parse(start)
  }

  now() {
    return this.#now
  }

  elapsed() {
    return this.#now - this.#jumped
  }

  /** Sets the time, as an operator or a time server does. Timers go by the time that passes. */
  jump(ms: number) {
    this.#now += ms
    this.#jumped += ms
    for (const timer of this.#timers) timer.at += ms
  }

  soon(action: () => void) {
    this.#soon.push(action)
  }

  after(ms: number, action: () => void) {
    const timer = { at: this.#now + Math.max(ms, 0), action }
    this.#timers.splice(this.#timers.findLastIndex(({ at }) => at <= timer.at) + 1, 0, timer)
    return () => {
      const index = this.#timers.indexOf(timer)
      if (index >= 0) this.#timers.splice(index, 1)
    }
  }

  sleep(ms: number) {
    return new Promise<void>((resolve) => this.after(ms, resolve))
  }

  /** Does real input or output, one at a time, while this clock stands still. */
  waitFor<T>(work: () => Promise<T>): Promise<T> {
    this.#waits++
    return this.#outside.run(work).finally(() => this.#waits--)
  }

  /** Lets everything run until `test` passes. Throws if nothing is left that could make it. */
  async until(test: () => boolean, mostSteps = 2_000_000) {
    for (let steps = 0; steps < mostSteps; steps++) {
      await nextTurn()
      while (this.#waits > 0) await this.#outside.run(() => {}).then(() => nextTurn())
      if (test()) return
      if (this.#soon.length > 0) {
        for (const action of this.#soon.splice(0)) action()
        continue
      }
      const timer = this.#timers.shift()
      if (!timer) throw new Error('stuck: nothing is left to happen')
      this.#now = timer.at
      timer.action()
    }
    throw new Error('stuck: it goes round without end')
  }

  /** Lets everything run until `work` has ended, and follows it. */
  async drive<T>(work: Promise<T>): Promise<T> {
    let ended = false
    const end = () => {
      ended = true
    }
    work.then(end, end)
    await this.until(() => ended)
    return work
  }

  pass(ms: number) {
    return this.drive(this.sleep(ms))
  }
}

/** A new promise each time, since a shared one would keep all that ever waited on it in memory. */
export const never = () => new Promise<never>(() => {})
