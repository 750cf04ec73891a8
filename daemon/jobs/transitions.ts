import type { RunSummary } from 'trawld/sdk'
import type { Home } from '../context.ts'
import {
  beginRun,
  endRun,
  type News,
  newsOfEnd,
  type RunEnd,
  type RunRequest,
  summarize,
} from '../run/summary.ts'
import type { Ledger } from '../store/job-writer.ts'
import type { JobState, RunState } from '../store/records.ts'
import type { Row } from '../store/store.ts'
import { historyRow, trimHistory } from './history.ts'

/** Changes to a job's state, each stored together with the notices and history that it gives rise to. */
export class Runs {
  constructor(
    private readonly ledger: Ledger,
    private readonly home: Home,
  ) {}

  async change<T>(apply: (state: JobState, news: News[], rows: Row[]) => T): Promise<T> {
    const { herald } = this.home
    const [result, announcements] = await this.ledger.commit(({ state, rows }) => {
      const news: News[] = []
      const result = apply(state, news, rows)
      const announcements = news.map((one) => herald.prepare(one, this.ledger.job))
      rows.push(...announcements.flatMap((announcement) => announcement.rows))
      return [result, announcements] as const
    })
    for (const announcement of announcements) herald.publish(announcement)
    return result
  }

  summary(run: RunState, state = this.ledger.state): RunSummary {
    return summarize(this.ledger.job, state, run, this.home.clock.now())
  }

  /** Begins a run in place of any that is there. */
  begin(
    request: RunRequest,
    definition: string,
    more?: (state: JobState) => void,
    why = 'a new run took its place',
  ) {
    return this.change((state, news, rows) => {
      this.#end(state, news, rows, { result: 'aborted', error: why })
      more?.(state)
      return beginRun(state, request, definition, this.home.clock.now())
    })
  }

  async end(end: RunEnd): Promise<void> {
    await this.change((state, news, rows) => this.#end(state, news, rows, end))
    await trimHistory(this.home.store, this.ledger.job, this.home.definitions.config.keepRuns)
  }

  /** Announces that the run has its slot, the first time that it has. */
  async started(): Promise<void> {
    if (this.ledger.state.run?.begun) return
    await this.change((state, news) => {
      const { run } = state
      if (!run) return
      run.begun = true
      if (run.kind !== 'crawl') return
      news.push({
        type: 'run.started',
        run: this.summary(run, state),
        message: `A ${run.mode} run of ${this.ledger.job} started`,
      })
    })
  }

  pause(reason: 'manual' | 'window'): Promise<void> {
    return this.change((state, news) => {
      if (state.paused === reason) return
      state.paused = reason
      const { job } = this.ledger
      news.push({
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
    return this.change((state, news) => {
      more?.(state)
      state.paused = undefined
      if (state.run) state.run.closesAt = closesAt
      news.push({
        type: 'run.resumed',
        run: state.run && this.summary(state.run, state),
        message: `${this.ledger.job} is resumed`,
      })
    })
  }

  #end(state: JobState, news: News[], rows: Row[], end: RunEnd): void {
    const { run, paused } = state
    state.paused = undefined
    if (!run) return
    const summary = endRun(this.ledger.job, state, run, end, this.home.clock.now())
    // A suspended run has been reported already, and revisits are too many to report.
    const reported = paused === 'failure' || (run.kind === 'revisit' && end.result !== 'failed')
    if (reported || (state.deleting && run.kind === 'deletions')) return
    state.lastRun = summary
    rows.push(historyRow(run.number, summary))
    news.push(...newsOfEnd(summary))
  }
}
