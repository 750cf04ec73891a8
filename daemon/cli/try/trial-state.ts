import { isDeepStrictEqual } from 'node:util'
import { Condition } from '../../async.ts'
import type { Config } from '../../config/load.ts'
import { authorScope, authorState, authorStateFolder } from '../../definitions/author-state.ts'
import { credentialsOf } from '../../definitions/credentials.ts'
import { Definitions } from '../../definitions/definitions.ts'
import {
  type ResolvedStep,
  resolveStep,
  throughConnection,
} from '../../definitions/resolve-step.ts'
import { TrawldError } from '../../errors.ts'
import type { Registered } from '../../registry/catalog.ts'
import type { StateKey } from '../../runner/protocol.ts'
import { SHARED_SCOPE, tokenScopeOf } from '../../runner/state-scopes.ts'
import { memoryState, type StateStore } from '../../runner/state-store.ts'

/** Each scope that a step keeps something in. */
const SCOPES: ((step: ResolvedStep) => string)[] = [
  ({ scope }) => scope,
  ({ account }) => tokenScopeOf(account.owner),
  () => SHARED_SCOPE,
]

/** The first step of the configuration that uses a plugin. */
export interface ConfiguredStep {
  options: Record<string, unknown>
  resolve(): ResolvedStep
}

export function configuredStep(config: Config, plugin: Registered): ConfiguredStep | undefined {
  const definitions = new Definitions(config, { jobs: {}, connections: {}, lastUsed: new Map() })
  const { connectionSteps } = definitions
  const { kind } = plugin
  const found = [
    ...Object.keys(config.jobs).flatMap((job) =>
      definitions.stepsByKind(job).map((one) => ({ job, ...one })),
    ),
    ...Object.keys(connectionSteps).map((use) => ({ job: '', kind, step: { use } })),
  ].find(
    (one) => one.kind === kind && throughConnection(one.step, connectionSteps).name === plugin.name,
  )
  if (!found) return undefined

  const catalog = { available: () => [plugin], errors: () => [] }
  const context = definitions.resolveContextFor(found.job, catalog)
  // An output's own transformations have no bearing on its state.
  const step = kind === 'output' ? { ...found.step, transformations: [] } : found.step
  return {
    options: throughConnection(found.step, connectionSteps).options,
    resolve: () => resolveStep(kind, step, [], context),
  }
}

/** Whether these options sign in as the configured step does, and so must go on from its tokens. */
function signsInAs(configured: ConfiguredStep, options: unknown, { configSchema }: Registered) {
  const own = credentialsOf(configured.options, configSchema)
  const given = credentialsOf(options, configSchema)
  const isElsewhere = own.servers.some((server) => !given.servers.includes(server))
  if (isElsewhere) return false
  if (isDeepStrictEqual(own.secrets, given.secrets)) return true
  if (!given.secrets.some((secret) => own.secrets.includes(secret))) return false
  throw new TrawldError(
    'bad_request',
    "--set changes only some of the configured step's secrets, which could cost that step its stored tokens; set all of them, or none",
  )
}

/** The state of a trial's daemon. That of the plugin being tried outlives it, and the other steps' is in memory. */
export class TrialState implements StateStore {
  readonly #memory = memoryState()
  readonly #places = new Map<string, { state: StateStore; scope: string }>()
  readonly #progress = new Condition()
  #locks = 0

  constructor(private readonly real: StateStore) {}

  /** Decides where the step's state and its OAuth tokens go. Returns the real step, if it shares them with one. */
  place(step: ResolvedStep, configured?: ConfiguredStep): ResolvedStep | undefined {
    const { plugin, options } = step
    const real =
      configured && signsInAs(configured, options, plugin) ? configured.resolve() : undefined
    const credentials = credentialsOf(options, plugin.configSchema)
    for (const scopeOf of SCOPES) {
      const state = real ? this.real : authorState(authorStateFolder(plugin.name, credentials))
      const scope = real ? scopeOf(real) : authorScope(credentials)
      this.#places.set(scopeOf(step), { state, scope })
    }
    return real
  }

  get({ scope, key }: StateKey) {
    const place = this.#placeOf(scope)
    return place.state.get({ scope: place.scope, key })
  }

  async lock({ scope, key }: StateKey) {
    const place = this.#placeOf(scope)
    const unlock = await place.state.lock({ scope: place.scope, key })
    this.#locks++
    return (...update: Parameters<typeof unlock>) =>
      unlock(...update).finally(() => {
        this.#locks--
        this.#progress.changed()
      })
  }

  /** Resolves once no update is under way. Ending a runner during one could lose a token. */
  settled(): Promise<void> {
    return this.#progress.until(() => this.#locks === 0)
  }

  #placeOf(scope: string) {
    return this.#places.get(scope) ?? { state: this.#memory, scope }
  }
}
