import type { RunSummary } from 'trawld/sdk'
import type { DaemonView } from '../../cluster/daemon-view.ts'
import { count, counted, describeCounts, elapsed, relativeTime } from '../../format.ts'
import type { JobView } from '../../reports/job-view.ts'
import { adviceFor } from '../../run/advice.ts'
import { type CommonFlags, type Result, type Session, withSession } from '../session.ts'
import { note, print, printable, printableLines, printJson, printTable } from '../terminal.ts'

function stateText({ state, reason }: JobView, serving: boolean): string {
  if (state === 'queued' && !serving) return 'interrupted'
  return state === 'paused' ? `paused (${reason})` : state
}

function runText(run?: RunSummary): string {
  return run?.endedAt
    ? `${run.result} ${relativeTime(run.endedAt)}: ${describeCounts(run)}`
    : 'never'
}

function remarksOnRetired({ name, state, retiredOutputs = [] }: JobView): string[] {
  const remove = `trawld job delete ${name}`
  if (state === 'retired')
    return [`it is no longer in the file; to remove its documents: ${remove}`]
  return retiredOutputs.map(
    (output) =>
      `the retired output ${output} still holds its documents; to remove them: ${remove} --output ${output}`,
  )
}

function remarksOn(job: JobView): string[] {
  const { name, state, reason, lastRun, lastRefresh, pushes, counts } = job
  const trouble = state === 'paused' ? undefined : reason
  const failure = lastRun?.result === 'failed' ? lastRun.error : undefined
  const held =
    lastRun &&
    counts.held > 0 &&
    adviceFor({
      ...lastRun,
      result: 'partial',
      failed: 0,
      unlinked: 0,
      warnings: 0,
      held: counts.held,
    })
  const cause =
    lastRefresh?.result === 'failed' ? `; the last refresh failed: ${lastRefresh.error}` : ''
  const pushed =
    pushes && `${count(pushes)} of its pushes ${pushes === 1 ? 'is' : 'are'} waiting${cause}`
  const ofRuns =
    state === 'retired' ? [] : [trouble, failure, pushed, ...(lastRun?.causes ?? []), held]
  return [...ofRuns, ...remarksOnRetired(job)].flatMap((remark) =>
    remark ? `${name}: ${remark}` : [],
  )
}

async function printDetails({ call }: Session, { name, counts }: JobView): Promise<void> {
  const runs = await call('listRuns', { name, limit: 5 })
  if (runs.items.length > 0) {
    print()
    const rows = runs.items.map((run) => [
      relativeTime(run.startedAt),
      run.mode,
      run.result,
      elapsed(run.elapsedMs),
      describeCounts(run),
    ])
    printTable(['STARTED', 'MODE', 'RESULT', 'TOOK', 'DOCUMENTS'], rows)
  }
  if (counts.failed > 0) {
    print()
    const { items } = await call('listFailures', { name, limit: 10 })
    printTable(
      ['FAILED', 'SUCH AS', 'CAUSE'],
      items.map((group) => [group.count, group.example, group.key]),
    )
    print(`If they are known and harmless: trawld job accept-failures ${name}`)
  }
  if (counts.accepted > 0) {
    print(
      `\n${counted(counts.accepted, 'failure')} accepted: trawld job documents ${name} --status failed`,
    )
  }
  if (counts.unlinked > 0) {
    print(`\n${count(counts.unlinked)} unlinked: trawld job documents ${name} --state unlinked`)
  }
  if (counts.warnings > 0) {
    print()
    const { items } = await call('listDocuments', { name, warned: true, limit: 10 })
    printTable(
      ['NOT READ IN FULL', 'WARNING'],
      items.map(({ id, warning }) => [id, warning]),
    )
    if (counts.warnings > items.length) {
      print(
        `and ${count(counts.warnings - items.length)} more: trawld job documents ${name} --warned`,
      )
    }
  }
  if (counts.held > 0) {
    print()
    const { items } = await call('listDocuments', { name, state: 'held', limit: 20 })
    printTable(
      ['HELD', 'WHY'],
      items.map(({ id, reason, status }) => [id, reason ?? status]),
    )
    if (counts.held > items.length) {
      print(
        `and ${count(counts.held - items.length)} more: trawld job documents ${name} --state held`,
      )
    }
  }
}

function printDaemons(daemons: DaemonView[]): void {
  print()
  printTable(
    ['DAEMON', 'VERSION', 'STARTED', 'LEADS', 'RUNNERS'],
    daemons.map((one) => [
      one.name,
      one.version,
      relativeTime(one.startedAt),
      one.leads,
      one.runners,
    ]),
  )
  for (const { name, notes } of daemons) {
    for (const remark of notes) note(printableLines(`${name}: ${remark}`))
  }
}

export function noteProblems({ storeError, configError, warnings = [] }: Result<'status'>): void {
  for (const warning of warnings) note(printable(warning))
  if (storeError)
    note(printable(`The daemon cannot use its store, and keeps trying: ${storeError}`))
  if (!configError) return
  note(
    `The configuration file is refused, and the last good one is in force:\n${printable(configError)}`,
  )
}

export function status(name: string | undefined, flags: CommonFlags): Promise<number> {
  return withSession(flags, { command: 'status', store: 'look' }, async (session) => {
    const { call } = session
    const jobs = name ? [await call('getJob', { name })] : await call('listJobs', {})
    const daemon = await call('status', {})
    const { serving, daemons = [] } = daemon
    if (flags.json) {
      printJson(name ? jobs[0] : jobs)
      return 0
    }
    if (jobs.length === 0) note('There are no jobs yet. Try: trawld run <url or folder>')
    else {
      const next = (job: JobView) => (job.nextStart && serving ? relativeTime(job.nextStart) : '-')
      printTable(
        ['JOB', 'STATE', 'DOCUMENTS', 'WAITING', 'FAILED', 'HELD', 'NEXT', 'LAST RUN'],
        jobs.map((job) => {
          const { documents, waiting, active, failed, held } = job.counts
          return [
            job.name,
            stateText(job, serving),
            documents,
            waiting + active,
            failed,
            held,
            next(job),
            runText(job.lastRun),
          ]
        }),
      )
    }
    if (!name && daemons.length > 0) printDaemons(daemons)
    if (name && jobs[0]) await printDetails(session, jobs[0])
    for (const remark of jobs.flatMap(remarksOn)) note(printableLines(remark))
    for (const { source, error } of await call('listPlugins', {})) {
      if (error) note(printable(`The plugin ${source} did not load: ${error}`))
    }
    noteProblems(daemon)
    if (!serving && jobs.some(({ nextStart }) => nextStart)) {
      note('Schedules run only under: trawld serve')
    }
    return 0
  })
}
