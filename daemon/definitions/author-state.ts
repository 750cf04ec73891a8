import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { digest } from '../digest.ts'
import { TrawldError } from '../errors.ts'
import { openedOnDemand, type StateStore, storedState } from '../runner/state-store.ts'
import type { Credentials } from './credentials.ts'
import { listenerOn, localPort } from './local-servers.ts'

const WAIT_MS = 60_000
const POLL_MS = 20

/** One for each folder, since a process that tries a store's lock twice loses it. */
const states = new Map<string, StateStore>()

async function open(folder: string) {
  const { openLevelStore } = await import('../store/level/open.ts')
  for (const start = Date.now(); Date.now() - start < WAIT_MS; await sleep(POLL_MS)) {
    const store = await openLevelStore(folder)
    if (store) return { state: storedState(store), close: () => store.close() }
  }
  throw new TrawldError('data_dir_in_use', `${folder} is in use by another process`)
}

export function authorStateFolder(plugin: string, credentials: Credentials): string {
  const root = process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state')
  return join(root, 'trawld', `${plugin}-${digest(credentials)}`)
}

/** The state of a plugin that belongs to no installation, which `plugin try` and the test kit share. */
export function authorState(folder: string): StateStore {
  const state = states.get(folder) ?? openedOnDemand(() => open(folder))
  states.set(folder, state)
  return {
    get: async (name) => (existsSync(folder) ? state.get(name) : undefined),
    lock: state.lock,
  }
}

/** A local server that has restarted is taken for a mock that has forgotten its tokens, and gets a new scope. */
export function authorScope({ servers }: Credentials): string {
  const ports = servers.flatMap((server) => localPort(server) ?? [])
  return digest(ports.map((port) => listenerOn(port) ?? ''))
}
