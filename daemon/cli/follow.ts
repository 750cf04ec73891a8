import type { RunSummary } from 'trawld/sdk'
import { TrawldError } from '../errors.ts'
import { count, describeCounts, elapsed } from '../format.ts'
import { JOB_EDITED } from '../jobs/states.ts'
import type { JobView } from '../reports/job-view.ts'
import { adviceFor } from '../run/advice.ts'
import { NEW_SEED_FAILED } from '../sync/rules/deletion.ts'
import type { CommonFlags, Session } from './session.ts'
import { stopSignal } from './stopping.ts'
import { live, note, print, printable, printableLines, printJson, styled } from './terminal.ts'

const REDRAW_MS = 200
/** How often progress is printed where it cannot be redrawn. */
const PLAIN_MS = 5000
const RATE_WINDOW_MS = 3000

/** The progress lines of the jobs that a command is waiting for. */
class Progress {
  readonly #jobs = new Map<string, { line: string; printed: number; samples: [number, number][] }>()

  update({ name, state, run, counts }: JobView, { json }: CommonFlags): void {
    const now = Date.now()
    const done = (run?.done ?? 0) + (run?.deleted ?? 0)
    const job = this.#jobs.get(name) ?? { line: '', printed: now, samples: [] }
    job.samples = [...job.samples.filter(([time]) => now - time < RATE_WINDOW_MS), [now, done]]
    const [since, before] = job.samples[0] as [number, number]
    const rate = now > since ? ((done - before) * 1000) / (now - since) : 0
    const figures = [
      `${count(done)} done`,
      `${count(counts.waiting + counts.active)} waiting`,
      `${rate < 10 ? rate.toFixed(1) : count(rate)}/s`,
      `${count(run?.failed ?? 0)} failed`,
      elapsed(run?.elapsedMs ?? 0),
    ]
    job.line = `${name}: ${state === 'queued' ? 'waiting for a slot' : figures.join(', ')}`
    this.#jobs.set(name, job)
    if (process.stderr.isTTY) {
      live.draw([...this.#jobs.values()].map(({ line }) => line))
    } else if (!json && now - job.printed >= PLAIN_MS) {
      job.printed = now
      note(job.line)
    }
  }

  remove(name: string): void {
    this.#jobs.delete(name)
    live.clear()
  }
}

const progress = new Progress()

/** Waits, showing progress, until a job comes to rest or leaves this run. Resolves to nothing if it is gone. */
export async function follow(
  session: Session,
  name: string,
  runId?: string,
): Promise<JobView | undefined> {
  await session.local?.carryOut(name)
  try {
    for (;;) {
      const job = await session.call('getJob', { name, wait: REDRAW_MS })
      const isBusy =
        job.state === 'running' ||
        job.state === 'queued' ||
        (job.state === 'deleting' && !job.reason)
      const hasEnded =
        runId !== undefined &&
        job.lastRun?.runId === runId &&
        job.run?.runId !== runId &&
        job.lastRun.error !== JOB_EDITED
      if (!isBusy || hasEnded || stopSignal().aborted) return job
      progress.update(job, session.flags)
    }
  } catch (error) {
    if (error instanceof TrawldError && error.code === 'not_found') return undefined
    throw error
  } finally {
    progress.remove(name)
  }
}

const colours = { succeeded: 'green', partial: 'yellow', failed: 'red', aborted: 'red' } as const

export function printSummary(summary: RunSummary, { json }: CommonFlags, advice?: string): void {
  if (json) return printJson(summary)
  const { job, result = 'aborted', error, pastHopLimit, elapsedMs } = summary
  print(
    `${job}: ${styled(colours[result], result)} in ${elapsed(elapsedMs)}: ${describeCounts(summary)}`,
  )
  const remarks = [
    error,
    ...(summary.causes ?? []),
    pastHopLimit &&
      `${count(pastHopLimit)} items lie past the hop limit (maxHops), and were not fetched.`,
    summary.incomplete === NEW_SEED_FAILED &&
      'Nothing was deleted for being unreached, since a new seed failed.',
    advice,
  ]
  for (const remark of remarks) if (remark) note(printableLines(remark).replace(/^/gm, '  '))
}

export function exitCodeFor(summaries: (RunSummary | undefined)[]): number {
  const results = summaries.map((summary) => summary?.result)
  if (results.every((result) => result === 'succeeded')) return 0
  return results.every((result) => result === 'succeeded' || result === 'partial') ? 3 : 1
}

export function adviceOn({ name, origin }: JobView, summary: RunSummary): string | undefined {
  const advice = adviceFor(summary)
  const isRemovable = summary.result === 'failed' && origin === 'api'
  return isRemovable ? `${advice}\nIf the job is not wanted: trawld job delete ${name}` : advice
}

/** With no daemon, the deletion of a job that was renamed is carried out here. */
async function followReplaced(session: Session, name: string, flags: CommonFlags): Promise<void> {
  const jobs = await session.call('listJobs', {})
  const state = jobs.find((job) => job.name === name)?.state
  if (state !== 'deleting' && state !== 'retired') return
  const left = await follow(session, name)
  if (left?.reason) note(printable(`${name} is not deleted yet: ${left.reason}`))
  else if (!left && !flags.json) note(`${name}: deleted, since it was renamed`)
}

/** Follows a run, prints how it ended, and resolves to its summary if it did end. */
export async function followRun(
  session: Session,
  name: string,
  runId: string | undefined,
  flags: CommonFlags,
  advise = adviceOn,
) {
  const job = await follow(session, name, runId)
  const summary = job?.lastRun
  const ended =
    job &&
    (job.state === 'idle' ||
      job.reason === 'failure' ||
      (summary?.runId === runId && job.run?.runId !== runId))
  if (!ended || !summary) {
    const stands = stopSignal().aborted
      ? 'was interrupted'
      : `is ${job?.state ?? 'deleted'}${job?.reason ? `: ${job.reason}` : ''}`
    note(printable(`${name} ${stands}.${job ? ` To go on: trawld run ${name}` : ''}`))
    return undefined
  }
  printSummary(summary, flags, advise(job, summary))
  if (job.replaced) await followReplaced(session, job.replaced, flags)
  if (flags.json && summary.error) note(printableLines(`${name}: ${summary.error}`))
  return summary
}
