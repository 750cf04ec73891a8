import type { PluginKind } from 'trawld/sdk'
import { ConfigError, type Problem, problemsOf, suggestion } from '../config/problems.ts'
import { isTooDeep } from '../config/read-value.ts'
import { nameSchema } from '../config/values.ts'
import type { Needs } from '../context.ts'
import { TrawldError } from '../errors.ts'
import { findPlugin } from '../registry/catalog.ts'
import { eraseRows } from '../store/store.ts'
import { hidesPlugin } from './connection-names.ts'
import { type Collection, type Definitions, singular } from './definitions.ts'
import { maskedDefinition, shownDefinition, unmask } from './masking.ts'
import { validateJobs } from './resolve-job.ts'
import { type ResolvedStep, resolveStep } from './resolve-step.ts'
import { stepProblems } from './step-problems.ts'

export type EditDeps = Needs<
  | 'store'
  | 'catalog'
  | 'scrubber'
  | 'pluginCalls'
  | 'definitions'
  | 'jobs'
  | 'serving'
  | 'editStored'
  | 'loadPlugins'
>

export function requireDefined(
  definitions: Definitions,
  collection: Collection,
  name: string,
): void {
  if (!definitions[collection].has(name)) throw definitions.missing(collection, name)
}

export function requireEditable(
  definitions: Definitions,
  collection: Collection,
  name: string,
): void {
  if (definitions[collection].get(name)?.origin !== 'file') return
  throw new TrawldError(
    'belongs_to_file',
    `the ${singular[collection]} ${name} belongs to ${definitions.config.file}; edit it there`,
  )
}

/** A connection on its own, as a step of the first kind that its options suit. */
export function resolveConnection(
  name: string,
  definitions: Definitions,
  { catalog }: Needs<'catalog'>,
): ResolvedStep {
  const { value, error } = definitions.connections.get(name) ?? {}
  if (!value) throw error
  const [user = ''] = definitions.jobsUsing(name)
  const context = definitions.resolveContextFor(user, catalog)
  const path = ['connections', name]
  const usedAs = definitions.kindOf(name)
  const kinds: PluginKind[] = context.plugins
    .filter((plugin) => plugin.name === value.use)
    .map(({ kind }) => kind)
  if (usedAs) kinds.unshift(usedAs)
  else if (kinds.includes('notification')) kinds.unshift('notification')

  const hint = suggestion(
    value.use,
    context.plugins.map((plugin) => plugin.name),
  )
  const errors: unknown[] = []
  for (const kind of kinds) {
    try {
      return resolveStep(kind, { use: name }, path, context)
    } catch (thrown) {
      errors.push(thrown)
    }
  }
  throw (
    errors[0] ??
    new ConfigError(
      [{ path: [...path, 'use'], message: `there is no plugin "${value.use}"; ${hint}` }],
      context.locate,
    )
  )
}

/** Saved as a plugin of another kind, a connection would block its jobs and lose its secrets. */
function requireSameKinds(
  name: string,
  current: Definitions,
  next: Definitions,
  deps: Needs<'catalog'>,
): void {
  const use = next.connectionSteps[name]?.use ?? ''
  for (const job of current.jobsUsing(name)) {
    const { plugins } = next.resolveContextFor(job, deps.catalog)
    for (const { kind, step } of next.stepsByKind(job)) {
      if (step.use !== name || findPlugin(plugins, kind, use)) continue
      const message = `${job} uses ${name} as its ${kind}, and there is no ${kind} "${use}"`
      throw new TrawldError('connection_in_use', message)
    }
  }
}

/** The definitions as they would be with this one added or replaced, if nothing is wrong with that. */
async function withDefinition(
  deps: EditDeps,
  current: Definitions,
  collection: Collection,
  name: string,
  given: unknown,
  mustBeNew = false,
) {
  const path = [collection, name]
  if (isTooDeep(given)) throw new ConfigError([{ path, message: 'it is nested too deeply' }])
  const isTaken = mustBeNew && current[collection].has(name)
  if (!isTaken) requireEditable(current, collection, name)
  // A job that is being deleted may be edited only to mend an output that fails.
  const job = collection === 'jobs' ? deps.jobs.get(name) : undefined
  if (job?.internalState === 'deleting' && !job.fault && !job.problem) {
    throw new TrawldError('wrong_state', `${name} is being deleted`)
  }
  const before = isTaken ? undefined : current[collection].get(name)
  const written = unmask(
    given,
    before && maskedDefinition(deps, collection, name),
    before?.written,
    path,
  )
  const next = current.with(collection, name, written)

  // `next` may be refused, or only tried, so the plugins of `current` must stay loaded.
  await deps.loadPlugins(next, current)
  // A plugin that was dropped in a moment ago should not have to be waited for.
  if (deps.serving) await deps.catalog.refresh()

  const problems = nameProblems(deps, collection, name, { isTaken, isNew: !before })
  try {
    await validate(deps, current, next, collection, name)
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error
    problems.push(...error.problems)
  }
  if (problems.length === 0) return next
  // Reading stops at the first part that is wrong, and people want to mend all at once.
  if (collection === 'jobs') problems.push(...(await stepProblems(name, written, next, deps)))
  const distinct = new Map(problems.map((problem) => [JSON.stringify(problem), problem]))
  const { locate } = next.resolveContextFor('', deps.catalog)
  throw new ConfigError([...distinct.values()], locate, isTaken ? 'name_taken' : 'bad_config')
}

function nameProblems(
  deps: EditDeps,
  collection: Collection,
  name: string,
  { isTaken, isNew }: Record<'isTaken' | 'isNew', boolean>,
): Problem[] {
  const path = [collection, name]
  const badName = nameSchema.safeParse(name).error
  if (badName) return problemsOf(badName, path)
  if (isTaken) {
    return [{ path, message: `there is already a ${singular[collection]} named ${name}` }]
  }
  if (collection === 'jobs' || !isNew || !hidesPlugin(name, deps)) return []
  const message = `"${name}" is the name of a plugin, whose place it would take in every job; choose another`
  return [{ path, message }]
}

async function validate(
  deps: EditDeps,
  current: Definitions,
  next: Definitions,
  collection: Collection,
  name: string,
): Promise<void> {
  if (collection === 'jobs') return validateJobs([name], next, deps)
  resolveConnection(name, next, deps)
  requireSameKinds(name, current, next, deps)
  await validateJobs(next.jobsUsing(name), next, deps, true)
}

function requireVersion(
  { catalog, scrubber }: EditDeps,
  definitions: Definitions,
  collection: Collection,
  name: string,
  version: string,
) {
  const isThere = definitions[collection].has(name)
  const stored = shownDefinition({ definitions, catalog, scrubber }, collection, name)
  if (isThere && stored.version === version) return
  throw new TrawldError(
    'definition_changed',
    `the ${singular[collection]} ${name} has been ${isThere ? 'changed' : 'deleted'} since you opened it`,
  )
}

/** The definitions to check or dry-run against: with one that is not saved, or else as they are. */
export async function toTry(
  deps: EditDeps,
  collection: Collection,
  name: string,
  given: unknown,
): Promise<Definitions> {
  if (given !== undefined) {
    return withDefinition(deps, deps.definitions, collection, name, given)
  }
  requireDefined(deps.definitions, collection, name)
  return deps.definitions
}

export function putDefinition(
  deps: EditDeps,
  collection: Collection,
  name: string,
  given: unknown,
  version?: string,
): Promise<void> {
  return deps.editStored(async (current) => {
    const mustBeNew = version === 'new'
    if (version !== undefined && !mustBeNew)
      requireVersion(deps, current, collection, name, version)
    const next = await withDefinition(deps, current, collection, name, given, mustBeNew)
    await deps.store.write([{ table: collection, key: name, value: next.stored[collection][name] }])
    return next
  })
}

export function deleteConnection(deps: EditDeps, name: string): Promise<void> {
  return deps.editStored(async (current) => {
    requireDefined(current, 'connections', name)
    requireEditable(current, 'connections', name)
    const users = current.jobsUsing(name)
    // Those jobs may mean the plugin, and get that back.
    if (users.length > 0 && !hidesPlugin(name, deps)) {
      throw new TrawldError(
        'connection_in_use',
        `the connection ${name} is used by ${users.join(', ')}`,
      )
    }
    await deps.store.write([{ table: 'connections', key: name }])
    await eraseRows(deps.store, 'pluginState', `connection/${name}/`)
    return current.with('connections', name, undefined)
  })
}
