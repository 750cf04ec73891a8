import { keys } from '../../daemon/store/kv/keys.ts'
import type { Writes } from '../../daemon/store/kv/keyspace.ts'
import type { JobState } from '../../daemon/store/records.ts'
import type { DatabaseWatcher } from './database.ts'
import type { Story } from './story.ts'

/** Follows one job through the commits that land, and so takes no daemon's word for anything. */
export class Referee implements DatabaseWatcher {
  /** The first rule that was broken. Throwing it here would only fail some daemon's statement. */
  foul?: string
  state?: JobState
  readonly endedRuns = new Set<string>()
  #lastCommitter?: string

  constructor(
    private readonly job: string,
    private readonly story: Story,
    private readonly holderOfClaim: () => string | undefined,
  ) {}

  note(line: string): void {
    this.story.note(line)
  }

  object(foul: string): void {
    this.foul ??= foul
    this.note(`WRONG: ${foul}`)
  }

  refused(daemon: string): void {
    this.note(`a commit of ${daemon} is refused`)
    this.story.count('commit refused')
  }

  /** Goes by the keys, since a commit that failed to name its job would get past the fence. */
  committed(daemon: string, writes: Writes): void {
    const stateKey = keys.states + this.job
    const isOfJob = ([key]: Writes[number]) =>
      key === stateKey || key.startsWith(keys.job(this.job))
    if (!writes.some(isOfJob)) return
    const holder = this.holderOfClaim()
    if (holder !== daemon) {
      this.object(`two leaders: ${daemon} committed, but the claim is with ${holder ?? 'no one'}`)
    }
    if (this.state?.run && daemon !== this.#lastCommitter) {
      this.note(`${daemon} takes over ${this.state.run.runId} in its phase ${this.state.run.phase}`)
      this.story.count('run taken over')
    }
    this.#lastCommitter = daemon

    const state = new Map(writes).get(stateKey)
    if (state) this.#follow(JSON.parse(state))
  }

  #follow(state: JobState): void {
    const before = this.state?.run?.runId
    const { run, lastRun, paused } = state
    this.state = state
    if (paused) this.object(`the job is paused: ${lastRun?.error}`)
    if (run?.runId === before) return

    if (before) {
      const result = lastRun?.runId === before ? lastRun.result : 'lost'
      this.note(`${before} ends: ${result}`)
      this.endedRuns.add(before)
      if (result !== 'succeeded' && result !== 'partial') this.object(`${before} was ${result}`)
    }
    if (run) {
      this.note(`${run.runId} begins`)
      if (this.endedRuns.has(run.runId)) this.object(`${run.runId} is back after it had ended`)
    }
  }
}
