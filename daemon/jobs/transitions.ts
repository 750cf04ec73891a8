import type { RunSummary } from 'trawld/sdk'
import type { Needs } from '../context.ts'
import type { EventDraft } from '../notifications/event-bus.ts'
import { eventsOfEnd } from '../run/advice.ts'
import { beginRun, endRun, type RunEnd, type RunRequest, summarize } from '../run/summary.ts'
import type { JobWriter } from '../store/job-writer.ts'
import type { JobState, RunState } from '../store/records.ts'
import type { Row } from '../store/store.ts'
import { removePushes } from '../sync/pushes.ts'
import { historyRow, trimHistory } from './history.ts'

/** Changes to a job's state, each stored together with the notices and history that it gives rise to. */
export class Transitions {
  constructor(
    private readonly writer: JobWriter,
    private readonly deps: Needs<'store' | 'clock' | 'events' | 'definitions'>,
  ) {}

  async change<T>(apply: (state: JobState, drafts: EventDraft[], rows: Row[]) => T): Promise<T> {
    const { events } = this.deps
    const [result, preparedEvents] = await this.writer.commit(({ state, rows }) => {
      const drafts: EventDraft[] = []
      const result = apply(state, drafts, rows)
      const preparedEvents = drafts.map((one) => events.prepare(one, this.writer.job))
      rows.push(...preparedEvents.flatMap((prepared) => prepared.rows))
      return [result, preparedEvents] as const
    })
    for (const prepared of preparedEvents) events.publish(prepared)
    return result
  }

  summary(run: RunState, state = this.writer.state): RunSummary {
    return summarize(this.writer.job, state, run, this.deps.clock.now())
  }

  /** Begins a run in place of any that is there. */
  begin(
    request: RunRequest,
    definition: string,
    more?: (state: JobState) => void,
    why = 'a new run took its place',
  ) {
    return this.change((state, drafts, rows) => {
      this.#end(state, drafts, rows, { result: 'aborted', error: why })
      more?.(state)
      return beginRun(state, request, definition, this.deps.clock.now())
    })
  }

  async end(end: RunEnd): Promise<void> {
    await this.change((state, drafts, rows) => this.#end(state, drafts, rows, end))
    await trimHistory(this.deps.store, this.writer.job, this.deps.definitions.config.keepRuns)
  }

  /** Announces that the run has its slot, the first time that it has. */
  async started(): Promise<void> {
    if (this.writer.state.run?.begun) return
    await this.change((state, drafts) => {
      const { run } = state
      if (!run) return
      run.begun = true
      if (run.kind !== 'crawl') return
      drafts.push({
        type: 'run.started',
        run: this.summary(run, state),
        message: `A ${run.mode} run of ${this.writer.job} started`,
      })
    })
  }

  pause(reason: 'manual' | 'window'): Promise<void> {
    return this.change((state, drafts) => {
      if (state.paused === reason) return
      state.paused = reason
      const { job } = this.writer
      drafts.push({
        type: 'run.paused',
        run: state.run && this.summary(state.run, state),
        message: `${job} is paused${reason === 'window' ? ', since its window has closed' : ''}`,
        advice:
          reason === 'window'
            ? 'It goes on when the next window opens.'
            : `To go on: trawld job resume ${job}`,
      })
    })
  }

  resume(closesAt?: number, more?: (state: JobState) => void): Promise<void> {
    return this.change((state, drafts) => {
      more?.(state)
      state.paused = undefined
      if (state.run) state.run.closesAt = closesAt
      drafts.push({
        type: 'run.resumed',
        run: state.run && this.summary(state.run, state),
        message: `${this.writer.job} is resumed`,
      })
    })
  }

  /** Refreshes are too many to report, unless one brings bad news. */
  #endRefresh(
    state: JobState,
    drafts: EventDraft[],
    rows: Row[],
    run: RunState,
    summary: RunSummary,
  ) {
    const { result, held } = summary
    if (result === 'aborted') return
    const before = state.lastRefresh
    state.lastRefresh = summary
    if (result !== 'failed' && !run.stopped) removePushes(this.writer.job, state, rows, run.pushed)
    const isNews =
      result === 'failed'
        ? before?.result !== 'failed'
        : held > 0 && !before?.held && !state.lastRun?.held
    if (!isNews) return
    rows.push(historyRow(run.number, summary))
    drafts.push(...eventsOfEnd(summary))
  }

  #end(state: JobState, drafts: EventDraft[], rows: Row[], end: RunEnd): void {
    const { run, paused } = state
    state.paused = undefined
    if (!run) return
    const summary = endRun(this.writer.job, state, run, end, this.deps.clock.now())
    if (run.kind === 'refresh') return this.#endRefresh(state, drafts, rows, run, summary)
    // A suspended run has been reported already, and revisits are too many to report.
    const reported = paused === 'failure' || (run.kind === 'revisit' && end.result !== 'failed')
    if (reported || (state.deleting && run.kind === 'deletions')) return
    state.lastRun = summary
    rows.push(historyRow(run.number, summary))
    drafts.push(...eventsOfEnd(summary))
  }
}
