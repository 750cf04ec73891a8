import { mkdir, mkdtemp, readFile, rm, symlink, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import type { Change, Upsert } from 'trawld/sdk'
import type { StepDefinition } from '../config/job-schema.ts'
import { type Config, configFrom } from '../config/load.ts'
import { ConfigError } from '../config/problems.ts'
import type { Scrubber } from '../config/secrets.ts'
import type { Daemon } from '../daemon.ts'
import { Definitions } from '../definitions/definitions.ts'
import { putDefinition } from '../definitions/editing.ts'
import { resolveStep, throughConnection } from '../definitions/resolve-step.ts'
import { TrawldError } from '../errors.ts'
import { counted, describeCounts } from '../format.ts'
import { runToEnd } from '../jobs/run-to-end.ts'
import type { Logger } from '../log.ts'
import { openDaemon } from '../open.ts'
import type { Registered } from '../registry/catalog.ts'
import type { DropIn } from '../registry/discover.ts'
import { listDocuments } from '../reports/listings.ts'
import { sampleRun } from '../run/sample-summary.ts'
import { openMemoryStore } from '../store/level/memory.ts'

export interface TrialOptions {
  config: Config
  /** These override the options of the first step in the configuration that uses the plugin. */
  options: Record<string, unknown>
  /** The repository to take documents from, in place of the samples. */
  source?: object
  limit: number
  log: Logger
  scrubber: Scrubber
  signal: AbortSignal
  /** Collects the files that the plugin imports. */
  imports: Set<string>
}

/** What trying a plugin produced. */
export interface Trial {
  ok: boolean
  records: Upsert[]
  remarks: string[]
}

/** No real job can have this name's records, so writing and deleting them harms nothing. */
const JOB = 'trawld-plugin-try'

const samples = {
  'guide.md':
    '# Getting started\n\nInstall it, and run it.\n\n## Next steps\n\nWrite a plugin of your own.\n',
  'page.html':
    '<title>A page</title><h1>A page</h1><p>Some text, and <a href="guide.md">a link</a>.</p>',
  'note.txt': 'A short note in plain text.\n',
}

function configuredOptions(config: Config, name: string): Record<string, unknown> {
  const definitions = new Definitions(config, { jobs: {}, connections: {}, lastUsed: new Map() })
  const { connectionSteps } = definitions
  const steps = [
    ...Object.keys(config.jobs).flatMap((job) => definitions.stepsOf(job)),
    ...Object.keys(connectionSteps).map((use) => ({ use })),
  ]
  return (
    steps.map((step) => throughConnection(step, connectionSteps)).find((step) => step.name === name)
      ?.options ?? {}
  )
}

async function tryNotification(daemon: Daemon, step: StepDefinition): Promise<Trial> {
  const { definitions, catalog, pluginCalls } = daemon
  const resolved = resolveStep(
    'notification',
    step,
    [step.use],
    definitions.resolveContextFor(JOB, catalog),
  )
  const time = new Date().toISOString()
  const run = sampleRun(JOB)
  const event = {
    type: 'run.succeeded' as const,
    time,
    job: JOB,
    run,
    message: 'This is a trial of a trawld notification',
  }
  await pluginCalls.invoke(resolved, 'notify', [event], {
    discardResult: true,
    jobContext: definitions.jobContextFor(JOB),
    timeout: 30_000,
  })
  return {
    ok: true,
    records: [],
    remarks: [`${step.use} sent this event: ${JSON.stringify(event)}`],
  }
}

async function tryInJob(
  daemon: Daemon,
  { kind }: Registered,
  step: StepDefinition,
  folder: string,
  options: TrialOptions,
): Promise<Trial> {
  const { limit, signal } = options
  const file = join(folder, 'changes.jsonl')
  await mkdir(join(folder, 'samples'))
  for (const [name, text] of Object.entries(samples)) {
    await writeFile(join(folder, 'samples', name), text)
  }
  await putDefinition(daemon, 'jobs', JOB, {
    repository:
      kind === 'repository'
        ? step
        : (options.source ?? { use: 'filesystem', path: join(folder, 'samples') }),
    transformations:
      kind === 'transformation' && step.use !== 'extract' ? ['extract', step] : ['extract'],
    outputs: [{ use: 'jsonl', path: file }, ...(kind === 'output' ? [step] : [])],
    workers: 1,
    concurrency: 1,
    batchSize: 1,
    retry: { attempts: 1 },
    itemTimeout: '30s',
    onFailure: 'abort',
  })

  const job = daemon.job(JOB)
  const stop = () => void job.abort().catch(() => {})
  job.writer.listeners.add(({ state }) => {
    const { added = 0, failed = 0 } = state?.run?.totals ?? {}
    if (added + failed >= limit && state?.run?.phase === 'crawling') stop()
  })
  signal.addEventListener('abort', stop)
  const summary = await runToEnd(job, {})
  signal.removeEventListener('abort', stop)

  const lines = (await readFile(file, 'utf8').catch(() => '')).split('\n').filter(Boolean)
  const upserts = lines
    .map((line): Change => JSON.parse(line))
    .filter((change) => change.op === 'upsert')
  const shown = new Set([...new Set(upserts.map(({ id }) => id))].slice(0, limit))
  const skipped = await listDocuments(job, { status: 'skipped', limit })
  const remarks = skipped.items.map(({ id, reason }) => `skipped ${id}: ${reason}`)
  remarks.push(
    summary.error ??
      (summary.result === 'aborted'
        ? `Stopped after ${counted(limit, 'item')}; --limit shows more.`
        : `${step.use}: ${describeCounts(summary)}`),
  )

  await job.delete(kind !== 'output')
  await job.progress.until(() => job.atRest)
  if (kind === 'output') {
    remarks.push(
      job.gone
        ? 'What it wrote has been deleted again.'
        : `It could not delete what it wrote: ${job.fault?.error}`,
    )
  }
  const ok = job.gone && summary.result !== 'failed' && summary.failed === 0
  return { ok, records: upserts.filter(({ id }) => shown.has(id)), remarks }
}

/** Runs each plugin of a drop-in in real runners, with its state in memory and a temporary data directory. */
export async function tryOut(dropIn: DropIn, options: TrialOptions): Promise<Trial> {
  const { config, log, scrubber } = options
  const folder = await mkdtemp(join(tmpdir(), 'trawld-try-'))
  const pluginDir = join(folder, 'plugins')
  await mkdir(pluginDir)
  await symlink(dropIn.folder ?? dropIn.entry, join(pluginDir, `plugin-${basename(dropIn.path)}`))
  const empty = configFrom(
    { data: join(folder, 'data'), pluginDirs: [pluginDir] },
    { baseDir: config.baseDir },
  )
  const store = await openMemoryStore()
  const { daemon, registry, close } = await openDaemon({
    config: { ...empty, network: config.network },
    store,
    log,
    scrubber,
  })
  try {
    for (const file of registry.imports()) options.imports.add(file)
    const error = registry.list().find((plugin) => plugin.error)?.error
    if (error) throw new TrawldError('plugin_failed', `${dropIn.path} did not load: ${error}`)

    const trials: Trial[] = []
    for (const plugin of registry.available().filter(({ source }) => source !== 'bundled')) {
      const step = {
        ...configuredOptions(config, plugin.name),
        ...options.options,
        use: plugin.name,
      }
      const scratch = await mkdtemp(join(folder, 'trial-'))
      const trial =
        plugin.kind === 'notification'
          ? tryNotification(daemon, step)
          : tryInJob(daemon, plugin, step, scratch, options)
      trials.push(await trial.catch((error) => Promise.reject(asOptionError(error))))
    }
    return {
      ok: trials.every(({ ok }) => ok),
      records: trials.flatMap(({ records }) => records),
      remarks: trials.flatMap(({ remarks }) => remarks),
    }
  } finally {
    await close(0)
    await rm(folder, { recursive: true, force: true })
  }
}

/** The job around the plugin is not the author's, so its path is no help to them. */
function asOptionError(error: unknown): unknown {
  if (!(error instanceof ConfigError)) return error
  const lines = error.problems.map(({ path, message }) => `option "${path.at(-1)}": ${message}`)
  return new TrawldError('bad_config', `${lines.join('\n')}\nGive options with --set key=value.`)
}
