import { Cron } from 'croner'
import type { JobSettings, RunMode, Schedule } from '../config/job-schema.ts'
import { digest } from '../digest.ts'

/** By schedule hash: the time up to which its starts have been dealt with. */
export type Marks = Record<string, number>

export interface DueStart {
  mode: RunMode
  closesAt?: number
}

const thoroughness: RunMode[] = ['minimal', 'normal', 'full']

export function isMoreThorough(a: RunMode, b: RunMode): boolean {
  return thoroughness.indexOf(a) > thoroughness.indexOf(b)
}

/** A continuous job's reseeding is one more schedule. */
export function schedulesOf({ schedule, continuous }: JobSettings): Schedule[] {
  return continuous ? [...schedule, { every: continuous.reseed, mode: 'normal' }] : schedule
}

function startAfter({ cron = '', timezone, every }: Schedule, time: number): number {
  if (every) return time + every
  return new Cron(cron, { timezone }).nextRun(new Date(time))?.getTime() ?? Number.POSITIVE_INFINITY
}

/** A new `cron` counts from now. A new `every` counts from the last run, so a new job starts at once. */
export function marksFor(
  schedules: Schedule[],
  known: Marks,
  lastStart: number | undefined,
  now: number,
): Marks {
  return Object.fromEntries(
    schedules.map((schedule) => {
      const first = schedule.every ? (lastStart ?? now - schedule.every) : now
      // A time that is yet to come was noted while the clock was wrong.
      return [digest(schedule), Math.min(known[digest(schedule)] ?? first, now)]
    }),
  )
}

export function nextStart(schedules: Schedule[], marks: Marks, now: number): number {
  return Math.min(
    ...schedules.map((schedule) => startAfter(schedule, marks[digest(schedule)] ?? now)),
  )
}

function dueStart(schedule: Schedule, mark: number, now: number): DueStart | undefined {
  const { window, mode, every } = schedule
  if (startAfter(schedule, mark) > now) return undefined
  if (!window) return { mode }
  // A start that was missed is made up only while its window is still open.
  const opened = every ? now : startAfter(schedule, Math.max(mark, now - window))
  return opened <= now ? { mode, closesAt: opened + window } : undefined
}

/**
 * However many starts are due, they make one run, in the most thorough of their modes. While a run
 * is going (`busyWith`) they are dropped, unless one is more thorough: that one waits its turn.
 */
export function takeDue(schedules: Schedule[], marks: Marks, now: number, busyWith?: RunMode) {
  const next = { ...marks }
  let start: DueStart | undefined
  for (const schedule of schedules) {
    const mark = marks[digest(schedule)] ?? now
    const waits = busyWith && isMoreThorough(schedule.mode, busyWith)
    if (startAfter(schedule, mark) > now || waits) continue
    next[digest(schedule)] = now
    const due = busyWith ? undefined : dueStart(schedule, mark, now)
    if (due && (!start || isMoreThorough(due.mode, start.mode))) start = due
  }
  return { marks: next, start }
}
