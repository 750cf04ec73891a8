import { performRequest } from '../api/operations.ts'
import type { Router } from '../cluster/router.ts'
import { type OpenDaemon, type OpenOptions, openDaemon, processSettings } from '../open.ts'
import { keptSecret } from './data-dir.ts'
import { headStart } from './head-start.ts'

export interface Opened extends OpenDaemon {
  /** Set in a cluster. */
  router?: Router
  /** Tells the other daemons that this one serves. */
  startServing?(url: string): Promise<void>
}

/** Opens the daemon on the data directory's store or, if one is configured, on the shared one. */
export async function openInstallation({ store, ...options }: OpenOptions): Promise<Opened> {
  const { config, log } = options
  if (!config.store) {
    return openDaemon({ ...options, store, launcher: headStart(processSettings(config), log) })
  }

  // The local store stays open all the same: its lock is what marks the data directory as taken.
  try {
    const { openCluster } = await import('../cluster/open.ts')
    const dataId = await keptSecret(config.data, 'id')
    const open = await openCluster({
      ...options,
      url: config.store,
      dataId,
      perform: performRequest,
    })
    if ((await store.jobNames()).length > 0 && (await open.daemon.store.jobNames()).length === 0) {
      log.warn(`The jobs' state in ${config.data} is not in PostgreSQL; backup and restore move it`)
    }
    return { ...open, close: (...limits) => open.close(...limits).finally(() => store.close()) }
  } catch (error) {
    await store.close()
    throw error
  }
}
