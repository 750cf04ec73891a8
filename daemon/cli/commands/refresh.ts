import { setTimeout as sleep } from 'node:timers/promises'
import type { RunSummary } from 'trawld/sdk'
import { TrawldError } from '../../errors.ts'
import { adviceFor } from '../../run/advice.ts'
import { exitCodeFor, printSummary } from '../follow.ts'
import { locate } from '../locate.ts'
import { type CommonFlags, type Session, withSession } from '../session.ts'
import { stopSignal } from '../stopping.ts'
import { note, printable } from '../terminal.ts'

type RefreshFlags = CommonFlags & { job?: string }

const POLL_MS = 200
const MAX_EXPLAINED = 20

async function idsByJob(session: Session, targets: string[], flags: RefreshFlags) {
  const byJob = new Map<string, string[]>()
  for (const target of targets) {
    const located = await locate(session, target, flags)
    if (located.length > 1 && !located.some(({ known }) => known)) {
      const jobs = located.map(({ job }) => job).join(', ')
      throw new TrawldError(
        'bad_request',
        `no job has "${target}" yet; add --job with one of ${jobs}`,
      )
    }
    for (const { job, id } of located) byJob.set(job, [...(byJob.get(job) ?? []), id])
  }
  return byJob
}

/** Resolves to nothing if the job cannot get to it now. */
async function refreshIn(
  session: Session,
  name: string,
  ids: string[],
): Promise<RunSummary | undefined> {
  const before = (await session.call('getJob', { name })).lastRefresh?.runId
  await session.call('refresh', { name, ids })
  await session.local?.carryOut(name)
  while (!stopSignal().aborted) {
    const { state, pushes, lastRefresh } = await session.call('getJob', { name, wait: POLL_MS })
    const isNew = lastRefresh?.runId !== before
    if (isNew && (!pushes || lastRefresh?.result === 'failed')) return lastRefresh
    if (state !== 'idle') {
      note(
        printable(
          `${name} is ${state}. The items are stored, and will be processed when it is free.`,
        ),
      )
      break
    }
    // The job is at rest while an earlier failure waits for its next try.
    await sleep(POLL_MS / 10)
  }
  return undefined
}

/** A count alone would not say why an item that was asked for is not in the outputs. */
async function explainSkipped({ call }: Session, name: string, ids: string[]): Promise<void> {
  for (const id of ids.slice(0, MAX_EXPLAINED)) {
    const { indexed, reason, status } = await call('explain', { name, id })
    const why = reason ?? (status === 'gone' && 'the source says that it does not exist')
    if (!indexed && why) note(printable(`  ${id}: ${why}`))
  }
}

export function refresh(targets: string[], flags: RefreshFlags): Promise<number> {
  return withSession(
    flags,
    { command: 'refresh', store: 'change', warmUp: true },
    async (session) => {
      const summaries: RunSummary[] = []
      for (const [name, ids] of await idsByJob(session, targets, flags)) {
        const summary = await refreshIn(session, name, ids)
        if (!summary) continue
        printSummary(summary, flags, adviceFor(summary))
        if (summary.skipped > 0) await explainSkipped(session, name, ids)
        summaries.push(summary)
      }
      return exitCodeFor(summaries)
    },
  )
}
