import { existingPath } from '../config/load.ts'
import { ConfigError } from '../config/problems.ts'
import type { Home } from '../context.ts'
import type { Definitions } from '../definitions/definitions.ts'
import {
  attachmentPaths,
  type Recipe,
  refreshRecipe,
  resolveNotifications,
  resolveRecipe,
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
  const setting = definitions.settingFor(job, catalog)
  if (!definitions.jobs.has(job)) throw definitions.missing('jobs', job)
  if (settings.renamedFrom === job) {
    const problem = { path: ['jobs', job, 'renamedFrom'], message: 'this is the name it has now' }
    throw new ConfigError([problem], setting.locate)
  }
  for (const [index, dir] of settings.pluginDirs.entries()) {
    existingPath(dir, 'folder', ['jobs', job, 'pluginDirs', index], setting)
  }
  for (const [name, path] of Object.entries(settings.attachments)) {
    existingPath(path, 'file or folder', ['jobs', job, 'attachments', name], setting)
  }
  for (const { use } of definitions.stepsOf(job)) {
    const { error } = definitions.connections.get(use) ?? {}
    if (error) throw error
  }
  const recipe = resolveRecipe(settings, setting)
  return { recipe, steps: [...stepsOf(recipe), ...resolveNotifications(settings, setting)] }
}

/** Throws the first job's mistakes. With `lenient`, a missing plugin is none: it may yet arrive. */
export async function validateJobs(
  jobs: string[],
  definitions: Definitions,
  home: Home,
  lenient = false,
) {
  const steps: ResolvedStep[] = []
  for (const job of jobs) {
    try {
      steps.push(...resolveJob(job, definitions, home.catalog).steps)
    } catch (error) {
      if (!lenient || !(error instanceof MissingPlugin)) throw error
    }
  }
  await home.errands.validate(steps, definitions.settingFor('', home.catalog).locate)
}

export async function withAttachments(recipe: Recipe, baseDir: string): Promise<Recipe> {
  const paths = Object.entries(attachmentPaths(recipe.settings, baseDir))
  if (paths.length === 0) return recipe
  const contents = paths.map(async ([name, path]) => [name, await attachmentDigest(path)])
  return { ...recipe, attached: digest(await Promise.all(contents)) }
}

/** A job's recipes: the one for its next run, and the one that its present run keeps. */
export class Cookbook {
  latest?: Recipe
  /** What `latest` was made from. */
  definitions!: Definitions
  kept?: Recipe
  /** Why the job cannot run. */
  problem?: TrawldError

  constructor(
    private readonly job: string,
    private readonly home: Home,
  ) {}

  /** Resolves both again, after a change to the definitions or the plugins. */
  update(deleting: boolean): void {
    const { definitions, catalog, company } = this.home
    this.definitions = definitions
    const setting = definitions.settingFor(this.job, catalog)
    this.problem = undefined
    if (definitions.retired.has(this.job) && !deleting) {
      this.latest = undefined
      this.kept = undefined
      return
    }
    this.latest = this.#attempt(() =>
      deleting
        ? resolveRecipe(definitions.settingsOf(this.job), setting, true)
        : resolveJob(this.job, definitions, catalog).recipe,
    )
    const { kept, latest } = this
    if (kept) {
      // A run is not held up by a mistake in a definition that it does not use.
      this.problem = undefined
      this.kept = this.#attempt(() => refreshRecipe(kept, latest, setting)) ?? kept
    }
    this.problem ??= company.obstacle(this.job)
  }

  #attempt(resolve: () => Recipe): Recipe | undefined {
    try {
      return resolve()
    } catch (error) {
      if (!(error instanceof TrawldError)) throw error
      this.problem = error
      return undefined
    }
  }
}
