import { Alarm, coalesced, endsWithin } from './async.ts'
import type { Clock } from './clock.ts'
import { messageOf } from './errors.ts'
import type { Store } from './store/store.ts'

/** Anyone may ask how the daemon is, so the answer is kept for this long. */
const FRESH_MS = 1000
const TIMEOUT_MS = 10_000
const RETRY_MS = 1000
/** A disk that fills again as soon as the runs go on is tried less and less often, down to this. */
const MAX_RETRY_MS = 300_000

/** Whether the store can be used. While it cannot, it is tried again until it can. */
export class Health {
  /** Why the store cannot be used. */
  problem?: string
  #onChange?: (problem: string | undefined) => void
  #checkedAt = Number.NEGATIVE_INFINITY
  #recoveredAt = Number.NEGATIVE_INFINITY
  #relapses = 0
  readonly #retry: Alarm

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly scrub: (text: string) => string,
  ) {
    this.#retry = new Alarm(clock, () => void this.#probe())
  }

  /** A command that fails just ends, so only a serving daemon watches. */
  watch(onChange: (problem: string | undefined) => void): void {
    this.#onChange = onChange
    this.store.errorListeners.add(() => void this.check())
  }

  stop(): void {
    this.#onChange = undefined
    this.#retry.clear()
  }

  /** Tries the store, unless it is known to be failing, and resolves to whether it works. */
  async check(): Promise<boolean> {
    if (!this.problem) await this.#probe()
    return !this.problem
  }

  isWell(): Promise<boolean> | boolean {
    const isFresh = Math.abs(this.clock.now() - this.#checkedAt) < FRESH_MS
    return isFresh ? !this.problem : this.check()
  }

  readonly #probe = coalesced(async () => {
    if (!this.#onChange) return
    const probing = this.store.probe().then(() => undefined, messageOf)
    const problem = (await endsWithin(this.clock, TIMEOUT_MS, probing))
      ? await probing
      : `the store did not answer within ${TIMEOUT_MS / 1000}s`
    this.#note(problem && this.scrub(problem))
  })

  #note(problem: string | undefined): void {
    const now = this.clock.now()
    const hasChanged = Boolean(problem) !== Boolean(this.problem)
    this.problem = problem
    this.#checkedAt = now
    if (!this.#onChange) return
    if (hasChanged && !problem) this.#recoveredAt = now
    if (hasChanged && problem) {
      this.#relapses = now - this.#recoveredAt < MAX_RETRY_MS ? this.#relapses + 1 : 0
    }
    if (problem) this.#retry.set(now + Math.min(RETRY_MS * 2 ** this.#relapses, MAX_RETRY_MS))
    if (hasChanged) this.#onChange(problem)
  }
}
