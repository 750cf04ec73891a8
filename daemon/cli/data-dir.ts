import { randomBytes } from 'node:crypto'
import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { setMode } from '../../plugin-sdk/output/modes.ts'
import { TrawldError } from '../errors.ts'
import { openLevelStore } from '../store/level/open.ts'
import type { JobState } from '../store/records.ts'
import type { Row, Store } from '../store/store.ts'

/** Who has the store open, and how to reach them if they serve. */
export interface Holder {
  pid: number
  command: string
  url?: string
  token?: string
  /** From a command: what a search beside it needs of the store. */
  excerpt?: Excerpt
}

/** The stored definitions, and how each job's outputs stand. */
export interface Excerpt {
  rows: Row[]
  outputs: Record<string, JobState['outputs']>
}

export type Serving = Holder & Required<Pick<Holder, 'url' | 'token'>>

/** Long enough for a short command to finish, or for a daemon to start listening. */
const WAIT_MS = 3000

const holderFile = (dir: string) => join(dir, 'holder.json')
export const tokenFile = (dir: string) => join(dir, 'token')

export async function announce(dir: string, holder: Omit<Holder, 'pid'>): Promise<void> {
  await writeFile(holderFile(dir), JSON.stringify({ pid: process.pid, ...holder }), { mode: 0o600 })
}

export function withdraw(dir: string): Promise<void> {
  return rm(holderFile(dir), { force: true })
}

export function heldBy(dir: string, holder?: Holder): TrawldError {
  const who = holder
    ? `trawld ${holder.command} (process ${holder.pid}${holder.url ? `, at ${holder.url}` : ''})`
    : 'another process'
  return new TrawldError('data_dir_in_use', `${dir} is in use by ${who}`)
}

function readHolder(dir: string): Promise<Holder | undefined> {
  return readFile(holderFile(dir), 'utf8')
    .then(JSON.parse)
    .catch(() => undefined)
}

/** The daemon that serves from a data directory. One that was killed leaves its file, but no lock. */
export async function servingAt(dir: string): Promise<Serving | undefined> {
  const holder = await readHolder(dir)
  if (!holder?.url) return undefined
  const store = await openLevelStore(join(dir, 'store'))
  await store?.close()
  return store ? undefined : (holder as Serving)
}

/** What trawld and its bundled plugins keep in a data directory. */
const OWN_FILES = ['token', 'id', 'holder.json', 'search.writes']
const OWN_FOLDERS = ['store', 'search', 'embed', 'filesystem', 'git']
/** Tells those folders from a user's own of the same name, such as `~/git`. */
const OWN_CONTENT = /^(index\.db|cache\.db|[\da-f]{32})([.-]|$)/

/** Shuts other users out. The directory itself keeps its mode if it has another use, as with `data: .`. */
async function makePrivate(dir: string): Promise<void> {
  const namesIn = (folder: string) => readdir(folder).catch((): string[] => [])
  let isShared = dir === homedir() || dir === process.cwd()
  for (const name of await namesIn(dir)) {
    const path = join(dir, name)
    const inside = OWN_FOLDERS.includes(name) ? await namesIn(path) : undefined
    const isOwnFolder = name === 'store' || inside?.every((entry) => OWN_CONTENT.test(entry))
    if (isOwnFolder || OWN_FILES.includes(name)) setMode(path)
    else isShared = true
  }
  if (!isShared) setMode(dir)
}

/**
 * Opens the data directory's store, or finds the daemon that has it. A search, which needs little
 * of the store, goes on beside a command that holds it: `standIn` is then given its excerpt.
 */
export async function claim<StandIn = never>(
  dir: string,
  command: string,
  standIn?: (excerpt: Excerpt) => Promise<StandIn>,
): Promise<{ store: Store } | { holder: Serving } | StandIn> {
  await mkdir(dir, { recursive: true, mode: 0o700 }).catch((cause) => {
    throw new TrawldError('store_unavailable', `cannot make the data directory ${dir}`, { cause })
  })
  await makePrivate(dir)
  for (const start = Date.now(); ; await sleep(50)) {
    const store = await openLevelStore(join(dir, 'store'))
    if (store) {
      await announce(dir, { command })
      return { store }
    }
    const holder = await readHolder(dir)
    if (holder?.url) return { holder: holder as Serving }
    if (standIn && holder?.excerpt) return standIn(holder.excerpt)
    if (Date.now() - start > WAIT_MS) throw heldBy(dir, holder)
  }
}

/** A random value that is kept in the data directory, made on first use. */
export async function keptSecret(dir: string, name: 'token' | 'id'): Promise<string> {
  const file = join(dir, name)
  const kept = (await readFile(file, 'utf8').catch(() => '')).trim()
  if (kept) return kept
  const made = randomBytes(32).toString('base64url')
  await writeFile(file, `${made}\n`, { mode: 0o600, flush: true })
  return made
}
