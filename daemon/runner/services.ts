import type { Json } from 'trawld/sdk'
import { Condition, endsWithin } from '../async.ts'
import type { Clock } from '../clock.ts'
import type { Scrubber } from '../config/scrubber.ts'
import type { Logger } from '../log.ts'
import type { Runner } from './launcher.ts'
import type { ServicesApi, StateKey } from './protocol.ts'
import { rowKey, type StateStore, type Unlock } from './state-store.ts'

const SECRET_NAME = /token|secret|pass|key$|cookie|session|credential|auth(?!or$)|access|refresh/i
/** A UUID, or a long run of letters and digits, which no word is. */
const RANDOM = /[0-9a-f]{8}-[0-9a-f]{4}-|(?=[\w+/]*\d)(?=[\w+/]*[a-z])[a-z0-9+/]{16}/i
const MAX_SCANNED_LENGTH = 200
/** How long a runner that is to end may take over a `state.update` that it has begun. */
const UPDATE_MS = 20_000

/** The strings in a state value that are tokens, by their look or by what they are stored under. */
export function tokensIn(value: Json | undefined, name: string, isWithin = false): string[] {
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
  readonly #endings = new WeakMap<Runner, () => Promise<unknown> | undefined>()

  constructor(
    private readonly state: StateStore,
    private readonly scrubber: Scrubber,
    private readonly clock: Clock,
  ) {}

  /** Gives a runner's plugins this long to close, and ends it. */
  async close(runner: Runner, ms = 1000): Promise<void> {
    await endsWithin(this.clock, ms, runner.rpc.call('close'))
    await this.end(runner)
  }

  /** Kills a runner, but not in the middle of changing state: it may hold the only copy of a token. */
  async end(runner: Runner): Promise<void> {
    const updating = this.#endings.get(runner)?.()
    if (updating) await endsWithin(this.clock, UPDATE_MS, updating)
    runner.kill()
  }

  for(runner: Runner, log: Logger): ServicesApi {
    const held = new Map<string, Unlock>()
    const unlocked = new Condition()
    let writes = 0
    let isEnding = false
    void runner.ended.then(() => {
      isEnding = true
      for (const unlock of held.values()) void unlock()
      held.clear()
      unlocked.changed()
    })
    this.#endings.set(runner, () => {
      isEnding = true
      const isIdle = () => held.size + writes === 0
      return isIdle() ? undefined : unlocked.until(isIdle)
    })
    const getState = async (name: StateKey) => {
      const value = await this.state.get(name)
      this.scrubber.learnRotating(tokensIn(value, name.key))
      return value
    }
    return {
      log: ({ level, plugin, fields, message }) => log[level]({ ...fields, plugin }, message),
      // Only a run has throttles, and it answers this itself.
      throttle: () => 0,
      getState,
      lockState: async (name) => {
        const unlock = await this.state.lock(name)
        if (isEnding) {
          await unlock()
          throw new Error('the runner is ending')
        }
        held.set(rowKey(name), unlock)
        return getState(name).catch(async (error) => {
          if (held.delete(rowKey(name))) await unlock()
          unlocked.changed()
          throw error
        })
      },
      unlockState: async ({ update, ...name }) => {
        const unlock = held.get(rowKey(name))
        held.delete(rowKey(name))
        this.scrubber.learnRotating(tokensIn(update?.value, name.key))
        writes++
        try {
          await (unlock ?? (await this.state.lock(name)))(update)
        } finally {
          writes--
          unlocked.changed()
        }
      },
    }
  }
}
