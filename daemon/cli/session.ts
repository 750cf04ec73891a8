import { statSync } from 'node:fs'
import type { z } from 'trawld/sdk'
import { LOCAL } from '../api/access.ts'
import { type Caller, type Operation, perform } from '../api/operation.ts'
import { type Operations, operations } from '../api/operations.ts'
import { type Config, type ConfigOptions, loadConfig } from '../config/load.ts'
import type { Daemon } from '../daemon.ts'
import type { Stored } from '../definitions/definitions.ts'
import type { Row, Store } from '../store/store.ts'
import { announce, claim, type Excerpt, type Serving, servingAt, withdraw } from './data-dir.ts'
import { openLog, scrubber } from './logging.ts'
import { stopSignal } from './stopping.ts'

export interface CommonFlags extends ConfigOptions {
  json?: boolean
}

type Input<Name extends keyof Operations> = z.input<Operations[Name]['input']>
export type Result<Name extends keyof Operations> = Awaited<ReturnType<Operations[Name]['run']>>

/** A command's way to the daemon: through its API if one is serving, and otherwise in this process. */
export interface Session {
  call<Name extends keyof Operations>(
    name: Name,
    input: Input<Name>,
    emit?: (line: never) => void,
  ): Promise<Result<Name>>
  config: Config
  flags: CommonFlags
  /** The address of the daemon, if one is serving. */
  url?: string
  /** Set when this process has opened the store itself. */
  local?: Daemon
  /** Some daemon is serving, here or elsewhere in a cluster, and will carry runs out. */
  attended: boolean
}

export interface SessionOptions {
  command: string
  /** `look` makes no data directory. Nor does `index`, which also works beside a `trawld run`. */
  store: 'change' | 'look' | 'index'
  /** It will call plugins. */
  warmUp?: boolean
}

/** After Ctrl-C, how long items in flight get to finish. */
const GRACE_MS = 3000
/** How long a command waits for its notifications. Any that are left go out with the next one. */
const NOTICE_MS = 5000

type Send = (entry: Operation, input: Record<string, unknown>, caller: Caller) => unknown

function callThrough(send: Send): Session['call'] {
  const signal = stopSignal()
  return ((name, input, emit = () => {}) =>
    send(operations[name] as Operation, input, {
      signal,
      emit,
      access: LOCAL,
    } as Caller)) as Session['call']
}

export function callLocally(daemon: Daemon, router?: Caller['router']): Session['call'] {
  return callThrough((entry, input, caller) => perform(entry, daemon, input, { ...caller, router }))
}

export async function remoteSession(
  holder: Serving,
  config: Config,
  flags: CommonFlags,
): Promise<Session> {
  const { callRemote } = await import('./remote.ts')
  const call = callThrough((...request) => callRemote(holder, ...request))
  return { config, flags, url: holder.url, attended: true, call }
}

/** A daemon may have variables that this shell lacks, or be running on its last good configuration. */
async function servingDespite(error: unknown, flags: CommonFlags): Promise<Session> {
  const config = await loadConfig(flags, true).catch(() => Promise.reject(error))
  const holder = await servingAt(config.data)
  if (!holder) throw error
  return remoteSession(holder, config, flags)
}

export function definitionRows({ lastUsed, ...defined }: Stored): Row[] {
  const tables = { ...defined, lastUsed: Object.fromEntries(lastUsed) }
  return Object.entries(tables).flatMap(([table, values]) =>
    Object.entries(values).map(([key, value]) => ({ table, key, value }) as Row),
  )
}

function excerptOf({ definitions, jobs }: Daemon): Excerpt {
  const outputs = [...jobs].map(([name, job]) => [name, job.writer.state.outputs])
  return { rows: definitionRows(definitions.stored), outputs: Object.fromEntries(outputs) }
}

export async function withSession<T>(
  flags: CommonFlags,
  options: SessionOptions,
  use: (session: Session) => Promise<T>,
): Promise<T> {
  let config: Config
  try {
    config = await loadConfig(flags)
  } catch (error) {
    if (options.command === 'check') throw error
    return use(await servingDespite(error, flags))
  }

  const { command, store: need } = options
  const isThere = statSync(config.data, { throwIfNoEntry: false }) !== undefined
  const standIn = async (excerpt?: Excerpt) => {
    const { standInStore } = await import('./stand-in-store.ts')
    return { store: await standInStore(config.data, command, excerpt), isStandIn: true }
  }
  const found: { store: Store; isStandIn?: boolean } | { holder: Serving } =
    need === 'change' || config.store || isThere
      ? await claim(config.data, command, need === 'index' && !config.store ? standIn : undefined)
      : await standIn()
  if ('holder' in found) return use(await remoteSession(found.holder, config, flags))

  // Most of the code, which a command that only asks a daemon does not need.
  const { openInstallation } = await import('./open.ts')
  const holdsStore = !found.isStandIn
  const log = openLog(config.logLevel, flags)
  const { warmUp } = options
  const { daemon, router, close } = await openInstallation({
    config,
    store: found.store,
    log,
    scrubber,
    warmUp,
  })
  const publish = () => announce(config.data, { command, excerpt: excerptOf(daemon) })
  let announced = holdsStore ? publish() : undefined
  // A run may define its job first.
  const announceAgain = () => {
    announced = announced?.then(publish).catch(() => {})
  }
  try {
    await announced
    daemon.listeners.add(announceAgain)
    const call = callLocally(daemon, router)
    const attended = router?.attended ?? false
    return await use({ config, flags, local: daemon, attended, call })
  } finally {
    daemon.listeners.delete(announceAgain)
    if (announced) await Promise.allSettled([announced]).then(() => withdraw(config.data))
    await close(GRACE_MS, stopSignal().aborted ? 0 : NOTICE_MS)
  }
}
