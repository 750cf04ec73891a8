import { openMemoryStore } from '../store/level/memory.ts'
import type { Store } from '../store/store.ts'
import { claim, heldBy, withdraw } from './data-dir.ts'

/**
 * An empty store in memory, for a command that should make no data directory. What a plugin stores
 * makes one all the same: it may be a token that has just replaced one that worked only once.
 */
export async function standInStore(dir: string, command: string): Promise<Store> {
  const store = await openMemoryStore()
  const [write, close] = [store.write.bind(store), store.close.bind(store)]
  let real: Promise<Store> | undefined
  const openReal = async () => {
    const found = await claim(dir, command)
    if ('holder' in found) throw heldBy(dir, found.holder)
    return found.store
  }
  store.write = async (rows) => {
    const kept = rows.filter(({ table }) => table === 'pluginState')
    if (kept.length > 0) {
      real ??= openReal()
      await (await real).write(kept)
    }
    await write(rows)
  }
  store.close = async () => {
    const opened = await real?.catch(() => undefined)
    if (opened) await withdraw(dir).finally(() => opened.close())
    await close()
  }
  return store
}
