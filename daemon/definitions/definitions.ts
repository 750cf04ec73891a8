import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { PluginKind } from 'trawld/sdk'
import { resolvePath } from '../../plugin-sdk/options.ts'
import {
  type JobSettings,
  jobSchema,
  type StepDefinition,
  stepObjectSchema,
} from '../config/job-schema.ts'
import { mapValues, withoutUndefined } from '../config/json-schema.ts'
import type { Config } from '../config/load.ts'
import { suggestion } from '../config/problems.ts'
import { readValue } from '../config/read-value.ts'
import { attempt, TrawldError } from '../errors.ts'
import type { Catalog } from '../registry/catalog.ts'
import type { JobContext } from '../runner/protocol.ts'
import type { LastUsed } from '../store/records.ts'
import { type Reader, rowsOf } from '../store/store.ts'
import { type ResolveContext, throughConnection } from './resolve-step.ts'

export type Collection = 'jobs' | 'connections'
export const singular = { jobs: 'job', connections: 'connection' } as const
export interface Stored extends Record<Collection, Record<string, unknown>> {
  lastUsed: Map<string, LastUsed>
}

/** A job or a connection. One that is stored may stop being readable, as when a variable is unset. */
export interface Defined<Value> {
  origin: 'file' | 'api'
  /** As it was written, with its placeholders. */
  written: unknown
  value?: Value
  error?: TrawldError
}

export async function readLastUsed(store: Reader): Promise<Stored['lastUsed']> {
  const lastUsed = new Map<string, LastUsed>()
  for await (const { key, value } of rowsOf<LastUsed>(store, 'lastUsed')) lastUsed.set(key, value)
  return lastUsed
}

export async function readStored(store: Reader): Promise<Stored> {
  const stored: Stored = { jobs: {}, connections: {}, lastUsed: await readLastUsed(store) }
  for (const table of ['jobs', 'connections'] as const) {
    for await (const { key, value } of rowsOf(store, table)) stored[table][key] = value
  }
  return stored
}

/** A job is not retired merely because the data directory is opened without its file. */
function belongsElsewhere({ file }: LastUsed, config: Config): boolean {
  if (file === undefined) return config.file === undefined
  const path = resolve(config.data, file)
  return path !== resolve(config.file ?? '') && existsSync(path)
}

/** Every job and connection at one moment: the file's, and beneath them the stored ones. */
export class Definitions {
  readonly jobs: Map<string, Defined<JobSettings>>
  readonly connections: Map<string, Defined<StepDefinition>>
  /** Jobs that have run and are no longer defined, with just the settings that deleting them needs. */
  readonly retired = new Map<string, Defined<JobSettings>>()
  /** The jobs that another names as `renamedFrom`. */
  readonly renamed: Set<string | undefined>
  /** The files that they were read from. */
  readonly files: Set<string>
  readonly connectionSteps: Record<string, StepDefinition>

  /** Stored definitions that are as they were in `before` are not read again. */
  constructor(
    readonly config: Config,
    readonly stored: Stored,
    before?: Definitions,
  ) {
    this.files = new Set(before?.files ?? config.files)
    this.jobs = this.#gather('jobs', config.jobs, before?.jobs, (written, source) =>
      readValue(jobSchema, written, source),
    )
    this.connections = this.#gather(
      'connections',
      config.connections,
      before?.connections,
      (written, source) => readValue(stepObjectSchema, written, source),
    )
    this.connectionSteps = mapValues(Object.fromEntries(this.connections), ({ value }) => value)
    this.renamed = new Set([...this.jobs.values()].map(({ value }) => value?.renamedFrom))
    for (const [name, used] of stored.lastUsed) {
      if (this.jobs.has(name) || belongsElsewhere(used, config)) continue
      const source = { baseDir: config.baseDir, path: ['jobs', name] }
      const read = () => readValue(jobSchema, { ...used.settings, repository: 'none' }, source)
      const settings = attempt(() => ({ ...read(), outputs: [] }))
      this.retired.set(name, { origin: 'file', written: undefined, ...settings })
    }
  }

  /** The jobs that are defined, and then the retired ones. */
  get jobNames(): string[] {
    return [...this.jobs.keys(), ...this.retired.keys()]
  }

  knows(job: string): boolean {
    return this.jobs.has(job) || this.retired.has(job)
  }

  /** The same, once a job has been deleted. */
  without(job: string): Definitions {
    const { [job]: _, ...jobs } = this.stored.jobs
    const lastUsed = new Map([...this.stored.lastUsed].filter(([name]) => name !== job))
    return new Definitions(this.config, { ...this.stored, jobs, lastUsed }, this)
  }

  /** The same, with one stored definition replaced, or removed if `written` is undefined. */
  with(collection: Collection, name: string, written: unknown): Definitions {
    const changed = withoutUndefined({ ...this.stored[collection], [name]: written })
    return new Definitions(this.config, { ...this.stored, [collection]: changed }, this)
  }

  /** Whether a job, or a connection that it could use, is other than it was. */
  differsFrom(other: Definitions, job: string): boolean {
    return !(
      isDeepStrictEqual(this.jobs.get(job)?.value, other.jobs.get(job)?.value) &&
      this.#pathBaseOf(job) === other.#pathBaseOf(job) &&
      isDeepStrictEqual(this.connectionSteps, other.connectionSteps)
    )
  }

  /** A job's settings, or the reason why it has none. */
  settingsOf(job: string): JobSettings {
    const { value, error } = this.#known(job) ?? {}
    if (value) return value
    throw error ?? this.missing('jobs', job)
  }

  missing(collection: Collection, name: string): TrawldError {
    if (collection === 'jobs' && this.retired.has(name)) {
      return new TrawldError(
        'no_such_job',
        `the job "${name}" is retired: it is no longer in the file`,
      )
    }
    const hint = suggestion(name, [...this[collection].keys()])
    return new TrawldError(
      `no_such_${singular[collection]}`,
      `there is no ${singular[collection]} "${name}"; ${hint}`,
    )
  }

  privateDirs(job?: string): string[] {
    const jobs = job === undefined ? this.jobNames : [job]
    const dirs = jobs.flatMap((name) => this.#known(name)?.value?.pluginDirs ?? [])
    return [...new Set(dirs.map((dir) => resolvePath(this.config.baseDir, dir)))]
  }

  resolveContextFor(job: string, catalog: Catalog): ResolveContext {
    const { baseDir, locate } = this.config
    const dirs = this.privateDirs(job)
    const isInFile = ([collection, name]: (string | number)[]) =>
      this[collection as Collection]?.get(String(name))?.origin === 'file'
    const renamedFrom = this.jobs.get(job)?.value?.renamedFrom
    return {
      job,
      formerJob: renamedFrom && !this.jobs.has(renamedFrom) ? renamedFrom : undefined,
      baseDir,
      pathBase: this.#pathBaseOf(job),
      plugins: catalog.available(dirs),
      loadErrors: catalog.errors(dirs),
      connections: this.connectionSteps,
      locate: (path) => (isInFile(path) ? locate?.(path) : undefined),
    }
  }

  jobContextFor(job: string, settings = this.#known(job)?.value): JobContext {
    const { baseDir, data, network } = this.config
    const attachments = mapValues(settings?.attachments ?? {}, (path) => resolvePath(baseDir, path))
    return {
      job,
      arguments: settings?.arguments ?? {},
      attachments,
      dataDir: data,
      configFiles: [...this.files],
      network,
    }
  }

  /** Every step of a job as it was defined, with the transformations of its outputs. */
  stepsOf(job: string): StepDefinition[] {
    return this.stepsByKind(job).map(({ step }) => step)
  }

  stepsByKind(job: string): { kind: PluginKind; step: StepDefinition }[] {
    const settings = this.jobs.get(job)?.value
    if (!settings) return []
    const { repository, transformations, outputs, notifications, authority } = settings
    const branches = outputs
      .flatMap(
        (output) => throughConnection(output, this.connectionSteps).options.transformations ?? [],
      )
      .map((step) => (typeof step === 'string' ? { use: step } : Object(step)))
    const ofKind = (kind: PluginKind, steps: StepDefinition[]) =>
      steps.map((step) => ({ kind, step }))
    return [
      ...ofKind('repository', [repository]),
      ...ofKind('transformation', [...transformations, ...branches]),
      ...ofKind('output', outputs),
      ...ofKind('notification', notifications),
      ...ofKind('authority', authority ? [authority] : []),
    ]
  }

  jobsUsing(connection: string): string[] {
    return [...this.jobs.keys()].filter((job) =>
      this.stepsOf(job).some(({ use }) => use === connection),
    )
  }

  /** The kind of step that the first job to use a connection uses it as. */
  kindOf(connection: string): PluginKind | undefined {
    const [user = ''] = this.jobsUsing(connection)
    return this.stepsByKind(user).find(({ step }) => step.use === connection)?.kind
  }

  #known(job: string): Defined<JobSettings> | undefined {
    return this.jobs.get(job) ?? this.retired.get(job)
  }

  #pathBaseOf(job: string): string | undefined {
    const { pathBase } = this.stored.lastUsed.get(job) ?? {}
    return pathBase === true ? this.config.baseDir : pathBase
  }

  #gather<Value>(
    collection: Collection,
    fromFile: Record<string, Value>,
    before: Map<string, Defined<Value>> | undefined,
    read: (
      written: unknown,
      source: { baseDir: string; files: Set<string>; path: string[] },
    ) => Value,
  ): Map<string, Defined<Value>> {
    const all = new Map<string, Defined<Value>>()
    for (const [name, value] of Object.entries(fromFile)) {
      all.set(name, { origin: 'file', written: this.config.written[collection]?.[name], value })
    }
    for (const [name, written] of Object.entries(this.stored[collection])) {
      if (all.has(name)) continue
      const known = before?.get(name)
      if (known?.value && isDeepStrictEqual(known.written, written)) {
        all.set(name, known)
        continue
      }
      const source = { baseDir: this.config.baseDir, files: this.files, path: [collection, name] }
      all.set(name, { origin: 'api', written, ...attempt(() => read(written, source)) })
    }
    return all
  }
}
