import { Alarm } from '../async.ts'
import type { ResolvedStep } from '../definitions/resolve-step.ts'
import { messageOf, TrawldError } from '../errors.ts'
import type { Ending, Run } from '../run/run.ts'
import type { JobWriter } from '../store/job-writer.ts'
import { eraseRows, type Row, type Store } from '../store/store.ts'
import { eraseListing } from '../sync/reconcile.ts'
import { type ClearingDeps, clearOutput } from './clear-output.ts'
import { trimHistory } from './history.ts'
import type { RetiredOutput, UsedOutputs } from './used-outputs.ts'

const MAX_RETRY_MS = 300_000

/** Deleting a job, or one of its retired outputs: the documents go first, and then the records. */
export class JobDeletion {
  readonly #retry: Alarm
  #tries = 0

  constructor(
    private readonly writer: JobWriter,
    private readonly used: UsedOutputs,
    private readonly deps: ClearingDeps,
    onRetry: () => void,
  ) {
    this.#retry = new Alarm(deps.clock, onRetry)
  }

  begin(keepDocuments: boolean): Promise<void> {
    return this.writer.commit(({ state }) => {
      if (keepDocuments || !state.counts.items) state.deleting = 'records'
      else state.deleting ??= 'documents'
    })
  }

  refuseMeanwhile(): void {
    const { job, state } = this.writer
    if (state.deleting) throw new TrawldError('wrong_state', `${job} is being deleted`)
  }

  /** `retired` is asked before each batch, since an output may be put back on the job. */
  async deleteOutput(
    name: string,
    keepDocuments: boolean,
    { inUse, retired }: { inUse: ResolvedStep[]; retired(): RetiredOutput[] },
  ): Promise<void> {
    const { writer, used, deps } = this
    const outputs = retired().filter((output) => output.name === name)
    if (outputs.length === 0) {
      throw new TrawldError('no_such_output', `${writer.job} has no retired output "${name}"`)
    }
    const settings = deps.definitions.settingsOf(writer.job)
    for (const output of outputs) {
      const check = () => {
        if (retired().some(({ id }) => id === output.id)) return
        const message = `${name} is back on ${writer.job}, or the daemon is stopping`
        throw new TrawldError('wrong_state', message)
      }
      await clearOutput({ writer, deps, used, settings, inUse, check }, output, keepDocuments)
    }
  }

  /** Goes on from a run that was not halted. Resolves to why it must be tried again, if it must. */
  async afterRun(run: Run, ending: Ending): Promise<string | undefined> {
    const refused = run.state.totals.failed
    let problem = refused ? `an output refused ${refused} deletions` : undefined
    if (ending.type === 'failed') problem = ending.reason
    problem ??= await this.#clearRetiredOutputs(run).catch((error) => run.scrub(messageOf(error)))
    if (problem && run.wasHalted) return undefined
    await this.writer.commit(({ state }) => {
      if (problem) delete state.run?.totals.failed
      else state.deleting = 'records'
    })
    if (problem) this.retryLater(run.job.settings.retry.delay)
    return problem
  }

  retryLater(firstDelay = 1000): void {
    const delay = Math.max(firstDelay, 100) * 2 ** this.#tries++
    this.#retry.set(this.deps.clock.now() + Math.min(delay, MAX_RETRY_MS))
  }

  stop(): void {
    this.#retry.clear()
  }

  async #clearRetiredOutputs(run: Run): Promise<undefined> {
    const { writer, used, deps } = this
    const check = () => {
      if (run.wasHalted) throw new Error('it was halted')
    }
    const clearing = { writer, deps, used, settings: run.job.settings, inUse: [], check }
    for (const id of used.idsOutside(run.job)) {
      const output = used.retired(id)
      if (output) await clearOutput(clearing, output)
      else run.log.warn('Its documents stay in a former output, whose options are no longer known')
    }
  }
}

/** Removes every trace of a job from the store, and stores `rows` with the last of it. */
export async function eraseJob(store: Store, job: string, rows: Row[]): Promise<void> {
  await trimHistory(store, job, 0)
  await eraseRows(store, 'pluginState', `job/${job}/`)
  await eraseRows(store, 'lateWrites', `${job}/`)
  await eraseRows(store, 'pushes', `${job}/`)
  await eraseListing({ store, job })
  const own = (['jobs', 'lastUsed', 'replaced'] as const).map((table) => ({ table, key: job }))
  await store.dropJob(job, [...own, ...rows])
}
