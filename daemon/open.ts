import { systemClock } from './clock.ts'
import type { Config } from './config/load.ts'
import type { Scrubber } from './config/scrubber.ts'
import type { Coordinator } from './coordinator.ts'
import { Daemon } from './daemon.ts'
import type { Logger } from './log.ts'
import { Registry } from './registry/registry.ts'
import { ProcessLauncher, type ProcessSettings } from './runner/process-launcher.ts'
import type { StateStore } from './runner/state-store.ts'
import type { Store } from './store/store.ts'
import { tuneDaemon } from './v8-flags.ts'

export interface OpenOptions {
  config: Config
  store: Store
  log: Logger
  scrubber: Scrubber
  coordinator?: Coordinator
  /** Where plugins' state is, if not in `store`. */
  pluginState?: StateStore
  launcher?: ProcessLauncher
  /** A runner will be needed, so one should start loading now. */
  warmUp?: boolean
}

export function processSettings({ baseDir, runnerMemory }: Config): ProcessSettings {
  return { cwd: baseDir, memory: runnerMemory }
}

export type OpenDaemon = Awaited<ReturnType<typeof openDaemon>>

/** A daemon on the real clock, with runners as processes and plugins from disk. It owns the store. */
export async function openDaemon(options: OpenOptions) {
  const { config, store, log, scrubber, coordinator, pluginState, warmUp } = options
  const { launcher = new ProcessLauncher(processSettings(config), log) } = options
  if (warmUp) launcher.warmUp()
  tuneDaemon()
  const registry = new Registry(launcher, log)
  const release = async () => {
    await registry.close()
    await launcher.close()
    await store.close()
  }
  try {
    const daemon = await Daemon.open(
      {
        store,
        clock: systemClock,
        launcher,
        catalog: registry,
        log,
        scrubber,
        coordinator,
        pluginState,
      },
      config,
    )
    const close = (graceMs: number, noticeMs?: number) =>
      daemon.close(graceMs, noticeMs).finally(release)
    return { daemon, registry, launcher, close }
  } catch (error) {
    await release()
    throw error
  }
}
