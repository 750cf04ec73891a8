import { setTimeout as sleep } from 'node:timers/promises'
import type { Config } from '../config/load.ts'
import { TrawldError } from '../errors.ts'
import type { PluginListing } from '../registry/catalog.ts'
import { servingAt } from './data-dir.ts'
import { type CommonFlags, remoteSession } from './session.ts'
import { note } from './terminal.ts'

/** Longer than a drop-in may take to load. */
const TAKE_UP_MS = 20_000
const POLL_MS = 100

export function refuseIfUsed(leaving: PluginListing[], lead: string): void {
  const uses = leaving.flatMap(({ kind, name, jobs = [] }) =>
    jobs.length > 0
      ? `the ${kind} "${name}", which is used by ${jobs.length > 1 ? 'the jobs' : 'the job'} ${jobs.join(', ')}`
      : [],
  )
  if (uses.length === 0) return
  const message = `${lead} ${uses.join(', and ')}; take it off those jobs first, or give --force`
  throw new TrawldError('plugin_in_use', message)
}

/** Waits for a serving daemon to take a change up, so that the next command can count on it. */
export async function untilServed(
  config: Config,
  flags: CommonFlags,
  isTakenUp: (plugins: PluginListing[]) => boolean,
): Promise<void> {
  const holder = await servingAt(config.data)
  if (!holder) return
  const { call } = await remoteSession(holder, config, flags)
  // A daemon that was started with no configuration file reads no plugin directory.
  const deadline = Date.now() + (config.file ? TAKE_UP_MS : 0)
  while (Date.now() < deadline) {
    if (isTakenUp(await call('listPlugins', {}))) return
    await sleep(POLL_MS)
  }
  note(`The daemon at ${holder.url} has not taken this up. Start it with this configuration file.`)
}
