import { hash } from 'node:crypto'
import type { PluginContext, PluginState } from '../context.ts'
import type { Change } from '../document.ts'
import type { Output } from '../instances.ts'

type Written = Awaited<ReturnType<Output['write']>>

interface Watch {
  /** A record that was written, and that trawld has not deleted. */
  key?: string
  identity?: string
  /** How often such a record was found missing from the target with that identity. */
  losses: number
}

/**
 * Notices that a target was emptied in a way that keeps its identity, such as `DELETE FROM`. It
 * remembers one of the job's records, since looking one up is cheap and counting them is not.
 */
export class Sentinel {
  readonly #state: PluginState
  readonly #name: string

  /** `target` is any JSON that tells this target from the job's others. */
  constructor({ state, job }: Pick<PluginContext, 'state' | 'job'>, target: unknown) {
    this.#state = state
    this.#name = `sentinel/${hash('sha256', JSON.stringify([job, target]))}`
  }

  /** Runs `write`, which applies `changes`, and keeps watch on a record that it leaves there. */
  async around<Result extends Written>(
    changes: Change[],
    write: () => Promise<Result>,
  ): Promise<Result> {
    const watched = (await this.#state.get<Watch>(this.#name))?.key
    const isDeleted = changes.some(({ op, key }) => op === 'delete' && key === watched)
    // Forgotten first, so that a kill cannot make this deletion look like a loss.
    if (isDeleted) await this.#watch(undefined)
    const result = await write()
    if (watched && !isDeleted) return result

    const refused = new Set(result?.failures?.map(({ key }) => key))
    const written = changes.find(({ op, key }) => op === 'upsert' && !refused.has(key))
    if (written) await this.#watch(written.key)
    return result
  }

  /** The target's `identity`, with an ending that changes each time that the record is lost. */
  async generation(identity: string, holds: (key: string) => Promise<boolean>): Promise<string> {
    const watch = await this.#state.update<Watch>(this.#name, async (old = { losses: 0 }) => {
      const isLost = old.key !== undefined && !(await holds(old.key))
      // A new identity is a new generation already.
      const losses = old.identity === identity ? old.losses + Number(isLost) : 0
      return { identity, losses, key: isLost ? undefined : old.key }
    })
    return watch.losses === 0 ? identity : `${identity}#${watch.losses}`
  }

  #watch(key: string | undefined): Promise<Watch> {
    return this.#state.update<Watch>(this.#name, (old = { losses: 0 }) => ({ ...old, key }))
  }
}
