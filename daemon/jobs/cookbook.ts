import { existingPath } from '../config/load.ts'
import { ConfigError } from '../config/problems.ts'
import type { DaemonContext } from '../context.ts'
import type { Definitions } from '../definitions/definitions.ts'
import {
  attachmentPaths,
  type ResolvedJob,
  refreshJob,
  resolveNotifications,
  resolveSteps,
  stepsOf,
} from '../definitions/resolve-job.ts'
import { MissingPlugin, type ResolvedStep } from '../definitions/resolve-step.ts'
import { digest } from '../digest.ts'
import { TrawldError } from '../errors.ts'
import { attachmentDigest } from '../registry/attachment-digest.ts'
import type { Catalog } from '../registry/catalog.ts'

/** Resolves every step of a job, and checks the paths that it names. */
export function resolveJob(job: string, definitions: Definitions, catalog: Catalog) {
  const settings = definitions.settingsOf(job)
  const context = definitions.resolveContextFor(job, catalog)
  if (!definitions.jobs.has(job)) throw definitions.missing('jobs', job)
  if (settings.renamedFrom === job) {
    const problem = { path: ['jobs', job, 'renamedFrom'], message: 'this is the name it has now' }
    throw new ConfigError([problem], context.locate)
  }
  for (const [index, dir] of settings.pluginDirs.entries()) {
    existingPath(dir, 'folder', ['jobs', job, 'pluginDirs', index], context)
  }
  for (const [name, path] of Object.entries(settings.attachments)) {
    existingPath(path, 'file or folder', ['jobs', job, 'attachments', name], context)
  }
  for (const { use } of definitions.stepsOf(job)) {
    const { error } = definitions.connections.get(use) ?? {}
    if (error) throw error
  }
  const resolved = resolveSteps(settings, context)
  return { resolved, steps: [...stepsOf(resolved), ...resolveNotifications(settings, context)] }
}

/** Throws the first job's mistakes. With `lenient`, a missing plugin is none: it may yet arrive. */
export async function validateJobs(
  jobs: string[],
  definitions: Definitions,
  deps: DaemonContext,
  lenient = false,
) {
  const steps: ResolvedStep[] = []
  for (const job of jobs) {
    try {
      steps.push(...resolveJob(job, definitions, deps.catalog).steps)
    } catch (error) {
      if (!lenient || !(error instanceof MissingPlugin)) throw error
    }
  }
  await deps.pluginCalls.validate(steps, definitions.resolveContextFor('', deps.catalog).locate)
}

export async function withAttachments(
  resolved: ResolvedJob,
  baseDir: string,
): Promise<ResolvedJob> {
  const paths = Object.entries(attachmentPaths(resolved.settings, baseDir))
  if (paths.length === 0) return resolved
  const contents = paths.map(async ([name, path]) => [name, await attachmentDigest(path)])
  return { ...resolved, attached: digest(await Promise.all(contents)) }
}

/** A job's recipes: the one for its next run, and the one that its present run keeps. */
export class Cookbook {
  latest?: ResolvedJob
  /** What `latest` was made from. */
  definitions!: Definitions
  kept?: ResolvedJob
  /** Why the job cannot run. */
  problem?: TrawldError

  constructor(
    private readonly job: string,
    private readonly deps: DaemonContext,
  ) {}

  /** Resolves both again, after a change to the definitions or the plugins. */
  update(deleting: boolean): void {
    const { definitions, catalog, coordinator } = this.deps
    this.definitions = definitions
    const context = definitions.resolveContextFor(this.job, catalog)
    this.problem = undefined
    if (definitions.retired.has(this.job) && !deleting) {
      this.latest = undefined
      this.kept = undefined
      return
    }
    this.latest = this.#attempt(() =>
      deleting
        ? resolveSteps(definitions.settingsOf(this.job), context, true)
        : resolveJob(this.job, definitions, catalog).resolved,
    )
    const { kept, latest } = this
    if (kept) {
      // A run is not held up by a mistake in a definition that it does not use.
      this.problem = undefined
      this.kept = this.#attempt(() => refreshJob(kept, latest, context)) ?? kept
    }
    this.problem ??= coordinator.obstacle(this.job)
  }

  #attempt(resolve: () => ResolvedJob): ResolvedJob | undefined {
    try {
      return resolve()
    } catch (error) {
      if (!(error instanceof TrawldError)) throw error
      this.problem = error
      return undefined
    }
  }
}
