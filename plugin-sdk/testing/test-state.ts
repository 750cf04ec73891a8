import { Condition, endsWithin } from '../../daemon/async.ts'
import { systemClock } from '../../daemon/clock.ts'
import type { JsonSchema } from '../../daemon/config/json-schema.ts'
import type { Scrubber } from '../../daemon/config/scrubber.ts'
import { credentialsOf } from '../../daemon/definitions/credentials.ts'
import { smallJson } from '../../daemon/runner/host/validate.ts'
import type { Step } from '../../daemon/runner/protocol.ts'
import { tokensIn } from '../../daemon/runner/services.ts'
import { memoryState } from '../../daemon/runner/state-store.ts'
import type { PluginState } from '../context.ts'
import type { Json } from '../document.ts'
import { type TokenPlace, tokenPlace } from './token-places.ts'

const TOKEN_NAME = /token|refresh|session|credential|oauth/i
const STORING_MS = 10_000

function holdsToken(key: string, value: unknown): boolean {
  if (typeof value === 'string') return TOKEN_NAME.test(key) || tokensIn(value, key).length > 0
  return Object.entries(Object(value)).some(([inner, member]) =>
    holdsToken(`${key} ${inner}`, member),
  )
}

/**
 * The plugins' state in one test job, instance or check. Values that hold tokens are shared with
 * others that have the same credentials, and the rest starts empty. It does not go through the
 * daemon, so a token is stored even if its runner has been stopped.
 */
export class TestState {
  readonly #own = memoryState()
  /** The keys that have been written here, and so were not left by another test. */
  readonly #written = new Set<string>()
  readonly #progress = new Condition()
  #updates = 0

  get isUpdating(): boolean {
    return this.#updates > 0
  }

  /** Waits for the updates that are under way, any of which may be refreshing a token. */
  async settled(): Promise<void> {
    await endsWithin(
      systemClock,
      STORING_MS,
      this.#progress.until(() => !this.isUpdating),
    )
  }

  for(step: Step, schema: JsonSchema, scrubber: Scrubber): PluginState {
    const credentials = credentialsOf(step.options, schema)
    const own = { state: this.#own, scope: step.scope }
    const shared = credentials.secrets.length > 0 ? tokenPlace(step.name, credentials) : undefined
    const valueIn = (place: TokenPlace | undefined, key: string) =>
      place?.state.get({ scope: place.scope, key })

    const get = async (key: string) => {
      const value = (await valueIn(shared, key)) ?? (await valueIn(own, key))
      scrubber.learnRotating(tokensIn(value, key))
      return value
    }
    const update = async (key: string, change: (current: Json | undefined) => unknown) => {
      const lock = (place: TokenPlace) => place.state.lock({ scope: place.scope, key })
      const unlockShared = shared && (await lock(shared))
      const unlockOwn = await lock(own)
      let updates: Partial<Record<'shared' | 'own', { value?: Json }>> = {}
      try {
        const wasShared = (await valueIn(shared, key)) !== undefined
        const current = await get(key)
        const before = JSON.stringify(current)
        const result = await (async () => change(current))().catch((error) => {
          // The test may have reset its stand-in without stopping it.
          if (shared?.isStandIn && wasShared && !this.#written.has(key)) return change(undefined)
          throw error
        })
        const value = smallJson(result, `the state "${key}"`)
        scrubber.learnRotating(tokensIn(value, key))
        if (JSON.stringify(value) !== before) this.#written.add(key)
        const isShared = shared && (wasShared || holdsToken(key, value))
        updates = isShared ? { shared: { value }, own: {} } : { own: { value } }
        return result
      } finally {
        await Promise.all([unlockOwn(updates.own), unlockShared?.(updates.shared)])
      }
    }
    return {
      get,
      update: (key: string, change: (current: Json | undefined) => unknown) => {
        this.#updates++
        return update(key, change).finally(() => {
          this.#updates--
          this.#progress.changed()
        })
      },
    } as PluginState
  }
}
