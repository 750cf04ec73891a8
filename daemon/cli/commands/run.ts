import type { RunMode } from '../../config/job-schema.ts'
import { validateJobs } from '../../definitions/resolve-job.ts'
import {
  jobFor,
  type KnownJob,
  type SourceJob,
  withEmbedding,
} from '../../definitions/source-job.ts'
import { TrawldError } from '../../errors.ts'
import type { WouldChange } from '../../jobs/dry-run.ts'
import { adviceOn, exitCodeFor, follow, followRun, printSummary } from '../follow.ts'
import { type CommonFlags, type Session, withSession } from '../session.ts'
import { note, print, printable, printJson } from '../terminal.ts'
import { noteProblems } from './status.ts'

export interface RunFlags extends CommonFlags {
  full?: boolean
  minimal?: boolean
  approveDeletions?: boolean
  dryRun?: boolean
  semantic?: boolean
}

const verbs = { added: 'add   ', updated: 'update', deleted: 'delete', held: 'hold  ' }

export function modeOf({ full, minimal }: RunFlags): RunMode | undefined {
  return full ? 'full' : minimal ? 'minimal' : undefined
}

async function jobsFor(session: Session, sources: string[], flags: RunFlags): Promise<SourceJob[]> {
  const known: (KnownJob & { state?: string })[] = await session.call('listJobs', {})
  if (sources.length === 0 && flags.semantic) {
    throw new TrawldError('bad_request', '--semantic needs a URL, a folder or a job')
  }
  if (sources.length === 0) {
    const runnable = known.filter(({ state }) => state !== 'deleting' && state !== 'retired')
    if (known.length > 0) return runnable.map(({ name }) => ({ name }))
    throw new TrawldError('no_jobs', 'there are no jobs yet; try: trawld run <url or folder>')
  }
  const connections = (await session.call('listConnections', {})).map(({ name }) => name)
  const jobs = new Map<string, SourceJob>()
  for (const source of sources) {
    const job = jobFor(source, known, connections)
    if (job.definition) known.push({ name: job.name, definition: job.definition })
    if (!jobs.has(job.name)) jobs.set(job.name, flags.semantic ? withEmbedding(job, known) : job)
  }
  return [...jobs.values()]
}

async function dryRun(session: Session, { name, definition }: SourceJob, flags: RunFlags) {
  const input = { name, definition, mode: modeOf(flags), approveDeletions: flags.approveDeletions }
  const summary = await session.call('dryRun', input, (line: WouldChange) =>
    flags.json ? printJson(line) : print(`would ${verbs[line.change]} ${printable(line.id)}`),
  )
  printSummary(summary, flags)
  return summary
}

/** A new job that fails before it stores anything is likely a typo, and would fail every later run. */
async function runJob(session: Session, { name, isNew }: SourceJob, flags: RunFlags) {
  const input = { name, mode: modeOf(flags), approveDeletions: flags.approveDeletions }
  const { runId } = await session.call('run', input)
  let isDiscarded = false
  const summary = await followRun(session, name, runId, flags, (job, ended) => {
    isDiscarded = Boolean(isNew) && ended.result === 'failed' && job.counts.documents === 0
    return isDiscarded
      ? 'The job was not kept. Mend the cause, and give the address or folder again.'
      : adviceOn(job, ended)
  })
  if (isDiscarded) {
    await session.call('deleteJob', { name, keepDocuments: true })
    await follow(session, name)
  }
  return summary
}

export function run(sources: string[], flags: RunFlags): Promise<number> {
  const options = { command: 'run', store: flags.dryRun ? 'look' : 'change', warmUp: true } as const
  return withSession(flags, options, async (session) => {
    const { local } = session
    noteProblems(await session.call('status', {}))
    const jobs = await jobsFor(session, sources, flags)
    const defined = jobs.filter(({ definition }) => !definition).map(({ name }) => name)
    if (local && !session.attended) await validateJobs(defined, local.definitions, local)

    if (flags.dryRun) {
      const summaries = []
      for (const job of jobs) summaries.push(await dryRun(session, job, flags))
      note('This was a dry run: nothing was written or stored.')
      return exitCodeFor(summaries)
    }
    for (const { name, definition } of jobs) {
      if (definition) await session.call('putJob', { name, definition })
    }
    await local?.events.outbox.resume()
    const summaries = await Promise.all(jobs.map((job) => runJob(session, job, flags)))
    const isFirst = jobs.some(({ isNew }) => isNew) && summaries.some((summary) => summary?.added)
    if (isFirst && !flags.json) note('Next: trawld search <words>')
    return exitCodeFor(summaries)
  })
}
