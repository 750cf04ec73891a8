import { Alarm } from '../async.ts'
import type { JobSettings } from '../config/job-schema.ts'
import type { Home } from '../context.ts'
import { digest } from '../digest.ts'
import type { RunRequest } from '../run/summary.ts'
import type { Ledger } from '../store/job-writer.ts'
import type { JobState } from '../store/records.ts'
import { dueTime } from '../sync/rules/revisit.ts'
import {
  isMoreThorough,
  type Marks,
  marksFor,
  nextStart,
  schedulesOf,
  takeDue,
} from './schedule.ts'
import type { Situation } from './states.ts'
import type { Runs } from './transitions.ts'

/** Timers stand still while a machine sleeps, so a far-off time is checked again this often. */
const LONGEST_WAIT = 600_000
/** If the store cannot be written, what was due is tried again this soon. */
const RETRY_MS = 30_000
const NEVER = Number.POSITIVE_INFINITY

/** What the timetable does to its job. It is called with the job's lock held. */
export interface Timed {
  readonly situation: Situation
  begin(request: RunRequest, more?: (state: JobState) => void): Promise<unknown>
  halt(): Promise<void>
}

/** Everything that a job does because of the time: schedules, windows, revisits and staleness. */
export class Timetable {
  readonly #alarm: Alarm
  /** Revisits that fall due close together share a runner. */
  #revisitsFrom = 0

  constructor(
    private readonly job: Timed,
    private readonly ledger: Ledger,
    private readonly runs: Runs,
    private readonly home: Home,
    ring: () => void,
  ) {
    this.#alarm = new Alarm(home.clock, ring)
  }

  nextStart(settings: JobSettings): number {
    const now = this.home.clock.now()
    return Math.max(nextStart(schedulesOf(settings), this.#marks(settings, now), now), now)
  }

  /** Does what is due, and sets the alarm for the next thing. */
  async act(settings: JobSettings): Promise<void> {
    this.#alarm.clear()
    const now = this.home.clock.now()
    this.#alarm.set(now + RETRY_MS)
    const times = [
      await this.#closeWindow(now),
      await this.#startDue(settings, now),
      await this.#revisit(settings, now),
      await this.#raiseStale(settings, now),
      this.ledger.state.paused ? NEVER : (this.ledger.state.run?.closesAt ?? NEVER),
    ]
    const next = Math.min(...times.filter((time) => time > now))
    this.#alarm.clear()
    if (next < NEVER) this.#alarm.set(Math.min(next, now + LONGEST_WAIT))
  }

  stop(): void {
    this.#alarm.clear()
  }

  #marks(settings: JobSettings, now: number): Marks {
    const { scheduled = {}, lastRun } = this.ledger.state
    return marksFor(schedulesOf(settings), scheduled, lastRun && Date.parse(lastRun.startedAt), now)
  }

  async #closeWindow(now: number): Promise<number> {
    const { run, paused } = this.ledger.state
    if (paused || !run?.closesAt || run.closesAt > now) return NEVER
    await this.job.halt()
    if (this.ledger.state.run && !this.ledger.state.paused) await this.runs.pause('window')
    return NEVER
  }

  async #startDue(settings: JobSettings, now: number): Promise<number> {
    const { situation } = this.job
    const { run, paused, scheduled = {} } = this.ledger.state
    const schedules = schedulesOf(settings)
    const known = this.#marks(settings, now)
    // What falls due while a job cannot run is made up, once, when it can.
    const isHeld = paused === 'manual' || situation === 'blocked' || situation === 'blocked-run'
    const isGoing = !paused && situation !== 'failed'
    const busyWith = run?.kind === 'crawl' && isGoing ? run.mode : undefined
    const { marks, start } =
      isHeld || (run?.kind === 'deletions' && isGoing)
        ? { marks: known, start: undefined }
        : takeDue(schedules, known, now, busyWith)
    const mark = (state: JobState) => {
      state.scheduled = marks
    }
    const resumes = start && paused === 'window' && !isMoreThorough(start.mode, run?.mode ?? 'full')
    if (resumes) await this.runs.resume(start.closesAt, mark)
    else if (start) await this.job.begin(start, mark)
    else if (digest(marks) !== digest(scheduled)) await this.runs.change(mark)
    const times = schedules.map((schedule) => nextStart([schedule], marks, now))
    return Math.min(...times.filter((time) => time > now))
  }

  async #revisit({ continuous }: JobSettings, now: number): Promise<number> {
    if (!continuous || this.job.situation !== 'resting' || this.ledger.state.run) return NEVER
    const [first] = await this.ledger.reader.indexed('revisit', { limit: 1 })
    const [record] = first ? await this.ledger.reader.items([first.id]) : []
    const gap = Math.min(continuous.recrawl / 4, 60_000)
    this.#revisitsFrom = Math.min(this.#revisitsFrom, now + gap)
    const due = Math.max(record?.revisit ? dueTime(record.revisit, now) : NEVER, this.#revisitsFrom)
    if (due > now) return due
    this.#revisitsFrom = now + gap
    await this.job.begin({ kind: 'revisit' })
    return NEVER
  }

  async #raiseStale({ staleAfter }: JobSettings, now: number): Promise<number> {
    const { state } = this.ledger
    // Times that are yet to come were noted while the clock was wrong.
    const [freshAt, staleAt = 0] = [state.freshAt, state.staleAt].map((time) =>
      time !== undefined && time <= now ? time : undefined,
    )
    if (!staleAfter || (freshAt !== undefined && staleAt > freshAt)) return NEVER
    if (freshAt !== undefined && freshAt + staleAfter > now) return freshAt + staleAfter
    const { job } = this.ledger
    await this.runs.change((state, news) => {
      if (freshAt === undefined) {
        state.freshAt = now
        state.staleAt = undefined
        return
      }
      state.staleAt = now
      news.push({
        type: 'job.stale',
        run: state.lastRun,
        message: `No run of ${job} has got through since ${new Date(freshAt).toISOString()}`,
        advice: `Its outputs may be out of date. To see why: trawld status ${job}`,
      })
    })
    return freshAt === undefined ? now + staleAfter : NEVER
  }
}
