import assert from 'node:assert/strict'
import type { Stage } from './plugins.ts'

const MAX_OVERWRITTEN = 3

/** Watches the outputs for harm to documents that were there at the last healthy run. */
export class Witness {
  #indexed = new Set<string>()
  #healthyAt = 0
  #mayLoseUnlinked = false
  #mayLoseAny = false
  #mayTakeErrors = false
  /** Documents that were deleted, each with whether that is still wrong. */
  #deletions: [what: string, isWrong: () => boolean][] = []
  /** The documents that each error page has overwritten or had deleted. */
  #victims = new Map<string, Set<string>>()

  constructor(
    private readonly stage: Stage,
    private readonly unlinkedFor: number,
  ) {}

  markHealthy(indexed: string[]): void {
    this.stage.world.markHealthy()
    this.#indexed = new Set(indexed)
    this.#healthyAt = this.stage.clock.now()
    this.#mayLoseUnlinked = this.#mayLoseAny = this.#mayTakeErrors = false
    this.#victims.clear()
  }

  /** Until the next healthy run, trawld cannot know better, or has been told to go ahead. */
  allow(harm: 'losing unlinked' | 'losing any' | 'taking errors'): void {
    this.#mayLoseUnlinked ||= harm === 'losing unlinked'
    this.#mayLoseAny ||= harm === 'losing any'
    this.#mayTakeErrors ||= harm !== 'losing unlinked'
  }

  deleted(id: string, which: string): void {
    const { world, clock, outage } = this.stage
    if (this.#mayLoseAny) return
    const isTooSoon = !this.#mayLoseUnlinked && clock.now() - this.#healthyAt < this.unlinkedFor
    const wasLive = () =>
      world.isProtected(id) || (isTooSoon && this.#indexed.has(id) && world.isSteady(id))
    if (!wasLive()) return
    if (outage?.noindex) this.overwritten(id)
    this.#deletions.push([`${id} from ${which}`, outage ? wasLive : () => true])
  }

  overwritten(id: string): void {
    const { outage, world } = this.stage
    if (!outage?.asked.has(id) || this.#mayTakeErrors) return
    const wasOwnText = this.#indexed.has(id) && !world.everAlike.has(id)
    if (!wasOwnText || !world.isProtected(id)) return
    this.#victims.set(outage.text, (this.#victims.get(outage.text) ?? new Set()).add(id))
  }

  check(): void {
    const wrong = this.#deletions.splice(0).filter(([, isWrong]) => isWrong())
    assert.deepEqual(
      wrong.map(([what]) => what),
      [],
      'live documents were deleted',
    )
    for (const ids of this.#victims.values()) {
      assert.ok(ids.size <= MAX_OVERWRITTEN, `an error page took the place of ${[...ids]}`)
    }
  }
}
