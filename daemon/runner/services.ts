import type { Json } from 'trawld/sdk'
import type { Release } from '../async.ts'
import type { Scrubber } from '../config/secrets.ts'
import type { Logger } from '../log.ts'
import type { Store } from '../store/store.ts'
import type { Runner, ServicesApi, StateKey } from './protocol.ts'

const SECRET_NAME = /token|secret|pass|key$|cookie|session|credential|auth(?!or$)|access|refresh/i
/** A UUID, or a long run of letters and digits, which no word is. */
const RANDOM = /[0-9a-f]{8}-[0-9a-f]{4}-|(?=[\w+/]*\d)(?=[\w+/]*[a-z])[a-z0-9+/]{16}/i
const MAX_SCANNED_LENGTH = 200

/** The strings in a state value that are tokens, by their look or by what they are stored under. */
function tokensIn(value: Json | undefined, name: string, isWithin = false): string[] {
  const isNamed = SECRET_NAME.test(name)
  if (typeof value !== 'string') {
    return Object.entries(Object(value)).flatMap(([key, member]) =>
      tokensIn(member as Json, key, isWithin || isNamed),
    )
  }
  if (value.length < 12 || /:\/\/|^\d{4}-\d\d-\d\d/.test(value)) return []
  const isOneWord = !/\s/.test(value)
  const isToken =
    isNamed || (isWithin && isOneWord) || RANDOM.test(value.slice(0, MAX_SCANNED_LENGTH))
  return isToken ? [value] : []
}

/** What the daemon does for any plugin in any runner: its log, and its durable state. */
export class Services {
  constructor(
    private readonly store: Store,
    private readonly scrubber: Scrubber,
    private readonly coordinator: { lock(name: string): Promise<Release> },
  ) {}

  for(runner: Runner, log: Logger): ServicesApi {
    const held = new Map<string, () => void>()
    let dead = false
    void runner.ended.then(() => {
      dead = true
      for (const release of held.values()) release()
    })
    const rowKey = ({ scope, key }: StateKey) => `${scope}/${key}`
    const getState = async (name: StateKey) => {
      const value = await this.store.get<Json>('pluginState', rowKey(name))
      this.scrubber.learnPassing(tokensIn(value, name.key))
      return value
    }
    return {
      log: ({ level, plugin, fields, message }) => log[level]({ ...fields, plugin }, message),
      // Only a run has throttles, and it answers this itself.
      throttle: () => 0,
      getState,
      lockState: async (name) => {
        const release = await this.coordinator.lock(`state/${rowKey(name)}`)
        if (dead) release()
        else held.set(rowKey(name), release)
        return getState(name).catch((error) => {
          if (held.delete(rowKey(name))) release()
          throw error
        })
      },
      unlockState: async ({ update, ...name }) => {
        const release = held.get(rowKey(name))
        held.delete(rowKey(name))
        this.scrubber.learnPassing(tokensIn(update?.value, name.key))
        const rows = update
          ? [{ table: 'pluginState' as const, key: rowKey(name), value: update.value }]
          : []
        await this.store.write(rows).finally(release)
      },
    }
  }
}
