import { hash, randomUUID } from 'node:crypto'
import type { PluginContext, PluginState } from 'trawld/sdk'

/** Solr gives a collection no id, so this document holds one, and goes when the others do. */
export const MARKER = 'trawld-generation'

export interface Marker {
  generation_s?: string
  [field: string]: unknown
}

/** An update that starts a new generation, in place of `found` if there is one. */
export function newMarker(found: Marker | undefined): string {
  // A version of -1 adds it only if it is absent: Solr answers 409 if another job was first.
  const doc = { id: MARKER, generation_s: randomUUID(), _version_: found ? undefined : -1 }
  return JSON.stringify({ add: { doc } })
}

/**
 * How many writes a job has made, counted both in the marker and in the job's state. A backup
 * brings the marker back with the records, so only a count that is too low shows a restore.
 */
export class WriteCount {
  readonly #state: PluginState
  /** One for each job, or another job's writes could make up the difference. */
  readonly #field: string

  constructor(
    { state, job }: Pick<PluginContext, 'state' | 'job'>,
    private readonly collection: string,
  ) {
    this.#state = state
    this.#field = `writes_${hash('sha256', job).slice(0, 16)}_l`
  }

  /** The command that counts a write in the marker. */
  get command(): string {
    return `"add":${JSON.stringify({ doc: { id: MARKER, [this.#field]: { inc: 1 } } })}`
  }

  /** Called once Solr has taken `command`, so a kill can only leave the state behind the marker. */
  async note(marker: Marker): Promise<void> {
    await this.#state.update<number>(this.#name(marker), (count = 0) => count + 1)
  }

  /** Whether the marker has every write that was noted. If it has more, the state catches up. */
  async isWhole(marker: Marker): Promise<boolean> {
    const counted = Number(marker[this.#field] ?? 0)
    const noted = (await this.#state.get<number>(this.#name(marker))) ?? 0
    if (counted > noted) await this.#state.update(this.#name(marker), () => counted)
    return counted >= noted
  }

  #name(marker: Marker): string {
    return `${this.#field}/${this.collection}/${marker.generation_s}`
  }
}
