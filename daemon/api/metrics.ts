import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client'
import type { Daemon } from '../daemon.ts'
import type { Job } from '../jobs/job.ts'
import { jobStates } from '../jobs/states.ts'
import { countsOf, shownState } from '../reports/job-view.ts'
import { type Access, allowsJob } from './access.ts'

/** Not `job`, which Prometheus gives to every target itself. */
const JOB = 'job_name'
const jobLabel = new RegExp(`[{,]${JOB}="([^"]*)"`)

/** Gauges are read from the jobs at each scrape; counters follow the ends of runs. */
export function createMetrics(daemon: Daemon): (access: Access) => Promise<string> {
  const registry = new Registry()
  const registers = [registry]
  const gauge = (
    name: string,
    help: string,
    label: string | undefined,
    read: (job: Job) => Record<string, number>,
  ) =>
    new Gauge({
      name,
      help,
      registers,
      labelNames: label ? [JOB, label] : [JOB],
      collect() {
        this.reset()
        for (const job of daemon.jobs.values()) {
          for (const [key, value] of Object.entries(read(job))) {
            this.set({ [JOB]: job.name, ...(label && { [label]: key }) }, value)
          }
        }
      },
    })

  gauge('trawld_job_state', '1 for the state that the job is in', 'state', (job) =>
    Object.fromEntries(
      jobStates.map((state) => [state, Number(shownState(job, daemon) === state)]),
    ),
  )
  const helps = {
    documents: 'Documents in the outputs',
    waiting: 'Items in the queue',
    active: 'Items in flight',
    failed: 'Items whose last outcome is a failure',
    accepted: 'Items whose failure is accepted',
    held: 'Deletions and changes that wait for approval',
    warnings: 'Items that could not be read in full',
    unlinked: 'Documents that are kept though nothing links to them',
  }
  for (const [count, help] of Object.entries(helps)) {
    gauge(`trawld_job_${count}`, help, undefined, (job) => ({
      count: countsOf(job)[count as keyof typeof helps],
    }))
  }
  gauge(
    'trawld_job_last_success_timestamp_seconds',
    'When a run last got through',
    undefined,
    ({ writer: { state } }): Record<string, number> =>
      state.lastRun && state.freshAt ? { time: state.freshAt / 1000 } : {},
  )

  new Gauge({
    name: 'trawld_store_up',
    help: '1 while the store can be used',
    registers,
    collect() {
      this.set(Number(!daemon.health.problem))
    },
  })

  const runs = new Counter({
    name: 'trawld_runs_total',
    help: 'Runs that have ended',
    labelNames: [JOB, 'result'],
    registers,
  })
  const documents = new Counter({
    name: 'trawld_documents_total',
    help: 'What ended runs did with documents',
    labelNames: [JOB, 'change'],
    registers,
  })
  const buckets = [1, 10, 60, 600, 3600, 21_600, 86_400]
  const seconds = new Histogram({
    name: 'trawld_run_duration_seconds',
    help: 'How long runs took',
    labelNames: [JOB],
    buckets,
    registers,
  })
  daemon.events.listeners.add(({ type, run }) => {
    if (!run?.result || type !== `run.${run.result}`) return
    const job = { [JOB]: run.job }
    runs.inc({ ...job, result: run.result })
    seconds.observe(job, run.elapsedMs / 1000)
    for (const change of [
      'added',
      'updated',
      'unchanged',
      'deleted',
      'skipped',
      'failed',
    ] as const) {
      documents.inc({ ...job, change }, run[change])
    }
  })

  let scraped = false
  return async (access) => {
    // These sample the event loop all the time, which only a scraped daemon should pay for.
    if (!scraped) collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 100 })
    scraped = true
    const lines = (await registry.metrics()).split('\n')
    const isAllowed = (line: string) => {
      const job = jobLabel.exec(line)?.[1]
      return job === undefined || allowsJob(access, job)
    }
    return lines.filter(isAllowed).join('\n')
  }
}
