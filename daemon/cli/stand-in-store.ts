import { keys } from '../store/kv/keys.ts'
import { KvStore } from '../store/kv/kv-store.ts'
import { memoryKeyspace } from '../store/level/memory.ts'
import type { Row, Store } from '../store/store.ts'
import { claim, heldBy, withdraw } from './data-dir.ts'

const PLUGIN_STATE = keys.table('pluginState')

function stateRow([key, value]: [string, string | undefined]): Row {
  return {
    table: 'pluginState',
    key: key.slice(PLUGIN_STATE.length),
    value: value && JSON.parse(value),
  }
}

/**
 * An empty store in memory, for a command that should make no data directory. What a plugin stores
 * makes one all the same: it may be a token that has just replaced one that worked only once.
 */
export function standInStore(dir: string, command: string): Promise<Store> {
  const memory = memoryKeyspace()
  let real: Promise<Store> | undefined
  const openReal = async () => {
    const found = await claim(dir, command)
    if ('holder' in found) throw heldBy(dir, found.holder)
    return found.store
  }
  return KvStore.open({
    ...memory,
    async apply(writes) {
      const kept = writes.filter(([key]) => key.startsWith(PLUGIN_STATE))
      if (kept.length > 0) {
        real ??= openReal()
        await (await real).write(kept.map(stateRow))
      }
      await memory.apply(writes)
    },
    async close() {
      const opened = await real?.catch(() => undefined)
      if (opened) await withdraw(dir).finally(() => opened.close())
      await memory.close()
    },
  })
}
