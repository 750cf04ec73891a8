import { sleep } from '../async.ts'
import type { Clock } from '../clock.ts'
import { planOf, type ResolvedJob } from '../definitions/resolve-job.ts'
import type { Logger } from '../log.ts'
import type { RunQueue } from '../queue/queue.ts'
import { toFailure } from '../runner/failure.ts'
import type { JobWriter } from '../store/job-writer.ts'
import type { RunState } from '../store/records.ts'
import { markAllForDeletion } from '../sync/bulk.ts'
import {
  type DeletionOptions,
  decideDeletions,
  deleteApproved,
  hidePendingDeletions,
  removeUnusedRecords,
} from '../sync/deletions.ts'
import { redoLateWrites } from '../sync/late-writes.ts'
import { prepareQueue, redoRun, retryFailures } from '../sync/prepare.ts'
import { reconcile, storeListing } from '../sync/reconcile.ts'
import { failedSeeds, findMoreWork } from '../sync/review.ts'
import { bindCursors, cursorFor } from '../sync/rules/cursor.ts'
import { nextTry } from '../sync/rules/retry.ts'
import { listingOf, listingOutputs, needsListing, noteOutputs } from './output-checks.ts'
import type { RunnerHandle } from './runner-handle.ts'
import type { RunnerPool } from './runner-pool.ts'

export interface CourseOptions {
  writer: JobWriter
  clock: Clock
  log: Logger
  scrub(text: string): string
  /** Told of each document that is added, updated or deleted. */
  changed?(change: 'added' | 'updated' | 'deleted', id: string): void
  /** The recipe as it is now, after any reload. */
  resolved(): ResolvedJob
  signal: AbortSignal
}

/** The steps of a run, in order: prepare, seed, crawl, delete. It goes on from the stored phase. */
export class Course {
  /** While this is set, the run takes items that are enqueued through the API. */
  accepting = false

  constructor(
    private readonly queue: RunQueue,
    private readonly pool: RunnerPool,
    private readonly options: CourseOptions,
  ) {}

  get #run(): RunState {
    return this.options.writer.state.run as RunState
  }

  async follow(): Promise<void> {
    const { writer, signal } = this.options
    const listing = this.#run.kind === 'deletions' ? [] : await this.#checkOutputs()
    if (this.#run.phase === 'preparing') {
      if (this.#run.kind === 'crawl') {
        await redoLateWrites(writer, this.queue.ruleContext())
        await this.#reconcile(listing)
      }
      await prepareQueue(writer, this.queue.ruleContext())
      await writer.commit(({ run, state }) => {
        run.phase = 'crawling'
        state.handOver = undefined
      })
    }
    if (this.#run.phase === 'crawling') await this.#crawl()
    if (this.#run.kind === 'revisit') return hidePendingDeletions(writer, this.#removing('hide'))

    if (writer.state.deleting) await markAllForDeletion(writer, signal)
    if (this.#run.kind === 'crawl') {
      await decideDeletions(writer, this.queue.ruleContext(), signal)
    }
    await deleteApproved(writer, this.#removing('remove'))
    await hidePendingDeletions(writer, this.#removing('hide'))
    if (!writer.state.deleting) await removeUnusedRecords(writer, this.#run.number)
  }

  /** Asks a runner to do something, with the job's retries, on another runner if that one dies. */
  async #persist<T>(
    task: (member: RunnerHandle) => Promise<T>,
    apartAfterCrash = false,
  ): Promise<T> {
    const { clock, log } = this.options
    let [tries, apart] = [0, false]
    for (;;) {
      const member = await this.pool.any(apart)
      this.options.signal.throwIfAborted()
      try {
        return await (member as RunnerHandle).perform(task(member as RunnerHandle))
      } catch (error) {
        this.options.signal.throwIfAborted()
        // An item may have killed the runner, so the task gets a free try in one that has none.
        if (apartAfterCrash && !apart && member?.runner.rpc.closed) {
          apart = true
          continue
        }
        const failure = toFailure(error)
        const due = nextTry(failure, ++tries, this.options.resolved().settings.retry, clock.now())
        if (due === undefined) throw error
        log.warn(`${failure.reason}; trying again`)
        await sleep(clock, due - clock.now(), this.options.signal)
      } finally {
        if (member?.seedsOnly) this.pool.retire(member)
      }
    }
  }

  /** An output whose generation has changed is filled again. Resolves to those that can list. */
  async #checkOutputs(): Promise<string[]> {
    const { writer, log, resolved } = this.options
    const found = await this.#persist(({ runner }) => runner.rpc.call('inspectOutputs'))
    const replaced = await writer.commit(({ state, run }) => {
      const any = noteOutputs(state, resolved(), found)
      this.queue.plan = planOf(resolved(), state)
      bindCursors(state, run, this.queue.plan)
      return any
    })
    if (replaced) log.info('an output was emptied or replaced, so it is being filled again')
    if (replaced && this.#run.phase === 'crawling') {
      await redoRun(writer, this.queue.ruleContext())
    }
    return listingOutputs(resolved(), found)
  }

  /** An output that cannot be listed now is still written to, and the next run asks it again. */
  async #reconcile(listing: string[]): Promise<void> {
    const { writer, signal, scrub } = this.options
    const causes: string[] = []
    for (const output of this.queue.plan.outputs) {
      if (!listing.includes(output.id) || !needsListing(output, writer.state, this.#run)) continue
      try {
        await this.#persist(({ runner }) => storeListing(writer, listingOf(runner.rpc, output.id)))
      } catch (error) {
        signal.throwIfAborted()
        const reason = scrub(toFailure(error).reason)
        causes.push(`An output could not be listed, and may hold the wrong records: ${reason}`)
        await writer.commit(({ state }) => void delete state.outputs[output.id]?.reconciled)
        continue
      }
      await reconcile(writer, output, signal)
    }
    if (causes.length > 0) await writer.commit(({ run }) => void Object.assign(run, { causes }))
  }

  async #crawl(): Promise<void> {
    const { writer, signal } = this.options
    const { queue } = this
    if (this.#run.retrying) {
      await retryFailures(writer, queue.ruleContext())
      await writer.commit(({ run }) => void delete run.retrying)
    }
    signal.throwIfAborted()
    if (this.#run.stopped) await queue.stop()
    await queue.start()
    signal.throwIfAborted()
    this.accepting = true
    this.pool.startWork()
    if (this.#run.kind === 'crawl' && !this.#run.seeded) await this.#seed()

    const isDrained = () => queue.drained && this.pool.quiet
    for (;;) {
      await queue.progress.until(() => signal.aborted || isDrained())
      await writer.flush()
      signal.throwIfAborted()
      if (!isDrained()) continue
      if (this.#run.kind === 'crawl') await this.#judgeSeeds()
      if (queue.stopped && (this.#run.stopped || queue.hasWorkLeft)) break
      if (!(await findMoreWork(writer, this.#run, queue.ruleContext())) && isDrained()) break
    }

    this.accepting = false
    await queue.stop()
    await this.pool.endWork()
    await writer.flush()
    signal.throwIfAborted()
    await writer.commit(({ run }) => {
      run.phase = 'deleting'
      run.stopped ||= queue.hasWorkLeft
    })
  }

  async #seed(): Promise<void> {
    const { writer } = this.options
    const result = await this.#persist(async (member) => {
      member.seeding = true
      try {
        const cursor = await writer.commit(({ state, run }) => {
          const given = cursorFor(state, run, this.queue.plan)
          run.givenCursor = given !== undefined
          this.queue.run.givenCursor = run.givenCursor
          run.listedAll = undefined
          // What an earlier try listed may have changed since, and this one cannot be sure to say so.
          if (!run.givenCursor && run.totals.seeds && !run.listedNothing) run.relisted = true
          return given
        })
        return await member.runner.rpc.call('seed', { cursor })
      } finally {
        member.seeding = false
        this.queue.locks.release((holder) => holder.runner === member && holder.seq === undefined)
        this.queue.dispatcher.wake()
      }
    }, true)
    // A failed enqueue ends the run before this, so a listing with a hole is never called whole.
    await writer.flush()
    this.options.signal.throwIfAborted()
    await writer.commit(({ run }) => {
      run.seeded = true
      run.cursor = run.relisted ? undefined : result.cursor
      run.partialListing = result.complete === false
    })
  }

  async #judgeSeeds(): Promise<void> {
    const { writer } = this.options
    const { count, anyNew, example } = await failedSeeds(writer, this.#run.number)
    if (count > 0 && count === this.#run.totals.seeds) {
      throw new Error(
        count === 1
          ? `its only seed failed: ${example}`
          : `all ${count} seeds failed, such as ${example}`,
      )
    }
    await writer.commit(({ run }) => {
      run.newSeedFailed = anyNew || undefined
    })
  }

  #removing(method: 'remove' | 'hide'): DeletionOptions {
    const { log, scrub, changed, signal } = this.options
    return {
      plan: this.queue.plan,
      signal,
      remove: (removals) => this.#persist(({ runner }) => runner.rpc.call(method, removals)),
      done(id, failure) {
        if (failure !== undefined) log.warn({ id }, `cannot delete it: ${scrub(failure)}`)
        else if (method === 'remove') changed?.('deleted', id)
      },
    }
  }
}
