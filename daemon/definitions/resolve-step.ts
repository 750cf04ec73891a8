import { eventTypes, type PluginKind, z } from 'trawld/sdk'
import { conform } from '../config/conform.ts'
import { identifyingOptions, type PathBases } from '../config/identity.ts'
import { type StepDefinition, stepSchema } from '../config/job-schema.ts'
import type { JsonSchema } from '../config/json-schema.ts'
import {
  ConfigError,
  type Locate,
  type Path,
  type Problem,
  problemsOf,
  suggestion,
} from '../config/problems.ts'
import { jsonSchemaOf } from '../config/read-value.ts'
import { secretsIn } from '../config/secrets.ts'
import { digest } from '../digest.ts'
import { findPlugin, type Registered } from '../registry/catalog.ts'
import type { Step, StepAccount } from '../runner/protocol.ts'
import { usualEvents } from './usual-events.ts'

/** A step of a job, with its connection filled in and its plugin found. */
export interface ResolvedStep {
  plugin: Registered
  options: Record<string, unknown>
  connection?: string
  /** A hash of the plugin's name and of the options that decide what it produces. */
  identity: string
  /** Whose `state` it shares. */
  scope: string
  account: StepAccount
  /** Where a given option was written. */
  pathOf(option: Path): Path
  /** An output's own transformations. */
  transformations: ResolvedStep[]
  /** Whether an output may be asked to list its records. */
  reconcile?: boolean
  /** Whether a repository is to follow its source. */
  watch?: boolean
}

/** What steps are resolved against. */
export interface ResolveContext extends PathBases {
  job: string
  /** The job that it was renamed from, if that is no longer defined. */
  formerJob?: string
  plugins: Registered[]
  connections: Record<string, StepDefinition>
  /** Why drop-ins did not load, which may be why a plugin is missing. */
  loadErrors: string[]
  locate?: Locate
}

/** Unlike other mistakes, this one can be mended by dropping in a file. */
export class MissingPlugin extends ConfigError {}

/** The options that the host reads itself, beside a plugin's own. */
export const hostOptions = {
  repository: z.object({
    watch: z
      .boolean()
      .default(false)
      .describe('Follows the source while a daemon serves, if its plugin can'),
  }),
  transformation: z.object({}),
  authority: z.object({}),
  notification: z.object({ events: z.array(z.enum(eventTypes)).default(usualEvents) }),
  output: z.object({
    transformations: z.array(stepSchema).default([]),
    reconcile: z
      .boolean()
      .default(true)
      .describe("Lists the job's records when they are in doubt, and deletes unknown ones"),
  }),
}

/** A step's plugin name and options, with those of the connection that it names beneath its own. */
export function throughConnection(
  step: StepDefinition,
  connections: Record<string, StepDefinition>,
) {
  const { use, ...own } = step
  const connection = Object.hasOwn(connections, use) ? connections[use] : undefined
  if (!connection) return { name: use, options: own, own, connection }
  const { use: name, ...inherited } = connection
  return { name, options: { ...inherited, ...own }, own, connection: use }
}

export function eventsWanted(
  step: StepDefinition,
  connections: Record<string, StepDefinition>,
): unknown[] {
  return [throughConnection(step, connections).options.events ?? usualEvents].flat()
}

export function identityOf(plugin: Registered, options: unknown, bases: PathBases): string {
  return digest([plugin.name, identifyingOptions(options, plugin.configSchema, bases)])
}

export function requirePlugin(
  kind: PluginKind,
  name: string,
  path: Path,
  context: ResolveContext,
): Registered {
  const { plugins, connections, loadErrors, locate } = context
  const plugin = findPlugin(plugins, kind, name)
  if (plugin) return plugin
  const namesake = plugins.find((other) => other.name === name)
  const valid = plugins.filter((other) => other.kind === kind).map((other) => other.name)
  const hint = namesake
    ? `it is a plugin of the kind ${namesake.kind}`
    : suggestion(name, [...valid, ...Object.keys(connections)])
  const message = [`there is no ${kind} "${name}"; ${hint}`, ...loadErrors].join('\n  ')
  throw new MissingPlugin([{ path, message }], locate)
}

function accountOf(
  connection: string | undefined,
  own: object,
  { job, formerJob }: ResolveContext,
): StepAccount {
  if (!connection) {
    return { name: job, owner: `job/${job}`, formerOwner: formerJob && `job/${formerJob}` }
  }
  // The job's own options may be what names the client.
  return { name: Object.keys(own).length > 0 ? job : connection, owner: `connection/${connection}` }
}

export function resolveStep(
  kind: PluginKind,
  step: StepDefinition,
  path: Path,
  context: ResolveContext,
): ResolvedStep {
  const { name, options: given, own, connection } = throughConnection(step, context.connections)
  const pathOf = (option: Path): Path => {
    const inherited =
      connection && option[0] !== undefined && !(option[0] in own) && option[0] in given
    return [...(inherited ? ['connections', connection] : path), ...option]
  }
  const plugin = requirePlugin(
    kind,
    name,
    connection ? ['connections', connection, 'use'] : path,
    context,
  )

  const schema = plugin.configSchema as JsonSchema
  // A repository may have an option of its own by that name.
  const hosted =
    kind === 'repository' && schema.properties?.watch ? z.object({}) : hostOptions[kind]
  const properties = { ...schema.properties, ...jsonSchemaOf(hosted).properties }
  const problems: Problem[] = []
  const conformed = conform(
    given,
    { type: 'object', ...schema, properties },
    [],
    problems,
  ) as Record<string, unknown>
  const { data, error } = hosted.safeParse(conformed)
  if (error && problems.length === 0) problems.push(...problemsOf(error))
  if (problems.length > 0) {
    const placed = problems.map((problem) => ({ ...problem, path: pathOf(problem.path) }))
    throw new ConfigError(placed, context.locate)
  }

  const isPlugins = (key: string) => !(key in hosted.shape) || key in (schema.properties ?? {})
  const options = Object.fromEntries(Object.entries(conformed).filter(([key]) => isPlugins(key)))
  const {
    transformations: branch = [],
    reconcile,
    watch,
  } = data as Partial<z.output<typeof hostOptions.output> & z.output<typeof hostOptions.repository>>
  const identity = identityOf(plugin, options, context)
  // A job that signs in as someone else must not pick up the connection's session.
  const shares = connection && secretsIn(own, schema).length === 0
  return {
    plugin,
    options,
    connection,
    identity,
    scope: shares ? `connection/${connection}` : `job/${context.job}/${kind}/${identity}`,
    account: accountOf(connection, own, context),
    pathOf,
    reconcile,
    watch,
    transformations: branch.map((inner, index) =>
      resolveStep('transformation', inner, pathOf(['transformations', index]), context),
    ),
  }
}

/** A step as a runner gets it. */
export function forRunner({ plugin, options, scope, account }: ResolvedStep): Step {
  const { kind, name, code } = plugin
  return { kind, name, code, options, scope, account }
}

/** What its job calls a step. */
export const stepName = ({ connection, plugin }: ResolvedStep) => connection ?? plugin.name
