import { Alarm } from '../async.ts'
import type { Clock } from '../clock.ts'
import type { JobSettings } from '../config/job-schema.ts'
import { digest } from '../digest.ts'
import type { RunRequest } from '../run/summary.ts'
import type { JobWriter } from '../store/job-writer.ts'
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
import type { InternalState } from './states.ts'
import type { Transitions } from './transitions.ts'

/** Timers stand still while a machine sleeps, so a far-off time is checked again this often. */
const MAX_WAIT_MS = 600_000
/** If the store cannot be written, what was due is tried again this soon. */
const RETRY_MS = 30_000
const NEVER = Number.POSITIVE_INFINITY

/** What the scheduler does to its job. All but `update` are called with the job's lock held. */
export interface ScheduledJob {
  internalState(): InternalState
  begin(request: RunRequest, more?: (state: JobState) => void): Promise<unknown>
  halt(): Promise<void>
  update(): void
}

/** Everything that a job does because of the time: schedules, windows, revisits and staleness. */
export class Scheduler {
  readonly #alarm: Alarm
  /** Revisits that fall due close together share a runner. */
  #revisitsFrom = 0

  constructor(
    private readonly writer: JobWriter,
    private readonly transitions: Transitions,
    private readonly clock: Clock,
    private readonly job: ScheduledJob,
  ) {
    this.#alarm = new Alarm(clock, job.update)
  }

  nextStart(settings: JobSettings): number {
    const now = this.clock.now()
    return Math.max(nextStart(schedulesOf(settings), this.#marks(settings, now), now), now)
  }

  /** Does what is due, and sets the alarm for the next thing. */
  async act(settings: JobSettings): Promise<void> {
    this.#alarm.clear()
    const now = this.clock.now()
    this.#alarm.set(now + RETRY_MS)
    const times = [
      await this.#closeWindow(now),
      await this.#startDue(settings, now),
      await this.#revisit(settings, now),
      await this.#raiseStale(settings, now),
      this.writer.state.paused ? NEVER : (this.writer.state.run?.closesAt ?? NEVER),
    ]
    const next = Math.min(...times.filter((time) => time > now))
    this.#alarm.clear()
    if (next < NEVER) this.#alarm.set(Math.min(next, now + MAX_WAIT_MS))
  }

  stop(): void {
    this.#alarm.clear()
  }

  #marks(settings: JobSettings, now: number): Marks {
    const { scheduled = {}, lastRun } = this.writer.state
    return marksFor(schedulesOf(settings), scheduled, lastRun && Date.parse(lastRun.startedAt), now)
  }

  async #closeWindow(now: number): Promise<number> {
    const { run, paused } = this.writer.state
    if (paused || !run?.closesAt || run.closesAt > now) return NEVER
    await this.job.halt()
    if (this.writer.state.run && !this.writer.state.paused) await this.transitions.pause('window')
    return NEVER
  }

  async #startDue(settings: JobSettings, now: number): Promise<number> {
    const internalState = this.job.internalState()
    const { run, paused, scheduled = {} } = this.writer.state
    const schedules = schedulesOf(settings)
    const known = this.#marks(settings, now)
    // What falls due while a job cannot run is made up, once, when it can.
    const isHeld =
      paused === 'manual' || internalState === 'blocked' || internalState === 'blocked-run'
    const isGoing = !paused && internalState !== 'failed'
    const busyWith = run?.kind === 'crawl' && isGoing ? run.mode : undefined
    const { marks, start } =
      isHeld || (run?.kind === 'deletions' && isGoing)
        ? { marks: known, start: undefined }
        : takeDue(schedules, known, now, busyWith)
    const mark = (state: JobState) => {
      state.scheduled = marks
    }
    const resumes = start && paused === 'window' && !isMoreThorough(start.mode, run?.mode ?? 'full')
    if (resumes) await this.transitions.resume(start.closesAt, mark)
    else if (start) await this.job.begin(start, mark)
    else if (digest(marks) !== digest(scheduled)) await this.transitions.change(mark)
    const times = schedules.map((schedule) => nextStart([schedule], marks, now))
    return Math.min(...times.filter((time) => time > now))
  }

  async #revisit({ continuous }: JobSettings, now: number): Promise<number> {
    if (!continuous || this.job.internalState() !== 'resting' || this.writer.state.run) return NEVER
    const [first] = await this.writer.reader.indexed('revisit', { limit: 1 })
    const [record] = first ? await this.writer.reader.items([first.id]) : []
    const gap = Math.min(continuous.recrawl / 4, 60_000)
    this.#revisitsFrom = Math.min(this.#revisitsFrom, now + gap)
    const due = Math.max(record?.revisit ? dueTime(record.revisit, now) : NEVER, this.#revisitsFrom)
    if (due > now) return due
    this.#revisitsFrom = now + gap
    await this.job.begin({ kind: 'revisit' })
    return NEVER
  }

  async #raiseStale({ staleAfter }: JobSettings, now: number): Promise<number> {
    const { state } = this.writer
    // Times that are yet to come were noted while the clock was wrong.
    const [freshAt, staleAt = 0] = [state.freshAt, state.staleAt].map((time) =>
      time !== undefined && time <= now ? time : undefined,
    )
    if (!staleAfter || (freshAt !== undefined && staleAt > freshAt)) return NEVER
    if (freshAt !== undefined && freshAt + staleAfter > now) return freshAt + staleAfter
    const { job } = this.writer
    await this.transitions.change((state, drafts) => {
      if (freshAt === undefined) {
        state.freshAt = now
        state.staleAt = undefined
        return
      }
      state.staleAt = now
      drafts.push({
        type: 'job.stale',
        run: state.lastRun,
        message: `No run of ${job} has got through since ${new Date(freshAt).toISOString()}`,
        advice: `Its outputs may be out of date. To see why: trawld status ${job}`,
      })
    })
    return freshAt === undefined ? now + staleAfter : NEVER
  }
}
