import { hostname } from 'node:os'
import { systemClock } from '../clock.ts'
import { type OpenOptions, openDaemon, processSettings } from '../open.ts'
import { ProcessLauncher } from '../runner/process-launcher.ts'
import { KvStore } from '../store/kv/kv-store.ts'
import { postgresKeyspace } from '../store/postgres/postgres-keyspace.ts'
import type { TakeLease } from './backend.ts'
import { Cluster } from './cluster.ts'
import { Membership } from './membership.ts'
import { PostgresLease } from './postgres/lease.ts'
import { type Performer, Router } from './router.ts'
import { refuseCopiedDataDir } from './status.ts'

/** Runners outlast the lease by this much, so that the daemon knows why they end. */
const RUNNER_MARGIN_MS = 200

export interface ClusterOptions extends Omit<OpenOptions, 'store'> {
  url: string
  dataId: string
  perform: Performer
}

/** A daemon whose store is in PostgreSQL. */
export async function openCluster({ url, dataId, perform, ...options }: ClusterOptions) {
  const { config, log } = options
  const launcher = new ProcessLauncher(processSettings(config), log)
  const renewed = (until: number) => launcher.renew(until + RUNNER_MARGIN_MS)
  const leaseOptions = { url, network: config.network, leaseMs: config.lease, renewed }
  const takeLease: TakeLease = (former, signal) => PostgresLease.take(leaseOptions, former, signal)
  const membership = await Membership.join(takeLease, systemClock, log)
  const keyspace = postgresKeyspace(
    () => membership.lease as PostgresLease,
    () => membership.close(),
  )
  const store = await KvStore.open(keyspace)
  const cluster = new Cluster(membership, store, launcher)
  const open = await openDaemon({ ...options, store, launcher, coordinator: cluster })
  const router = new Router(cluster, open.daemon, perform)

  const { machine = hostname(), data: dataDir, baseDir } = config
  const location = { machine, dataDir, baseDir, dataId }
  try {
    await cluster.start(open.daemon, location, router.answer)
    await refuseCopiedDataDir(membership, location)
  } catch (error) {
    await open.close(0)
    throw error
  }
  return { ...open, router, startServing: (address: string) => cluster.serve(address) }
}
