import type { TakeLease } from '../../daemon/cluster/backend.ts'
import { Cluster } from '../../daemon/cluster/cluster.ts'
import { Membership } from '../../daemon/cluster/membership.ts'
import { type Performer, Router } from '../../daemon/cluster/router.ts'
import { configFrom } from '../../daemon/config/load.ts'
import { Scrubber } from '../../daemon/config/scrubber.ts'
import { Daemon } from '../../daemon/daemon.ts'
import { createLogger } from '../../daemon/log.ts'
import { InProcessLauncher } from '../../daemon/runner/in-process-launcher.ts'
import { KvStore } from '../../daemon/store/kv/kv-store.ts'
import { MemoryCatalog } from '../../plugin-sdk/testing/memory-catalog.ts'
import type { Host } from './host.ts'
import { sharedKeyspace } from './keyspace.ts'
import { MemoryLease } from './lease.ts'
import { JOB, type Scene } from './scene.ts'

export type Command = 'start' | 'approve'
export type DaemonProcess = Awaited<ReturnType<typeof startDaemon>>

const perform: Performer = (daemon, { route, input }) => {
  const job = daemon.job(JOB)
  return route === 'POST start' ? job.start(input as object) : job.approveDeletions()
}

/** The real daemon and cluster, put together as cluster/open.ts and `trawld serve` do it. */
export async function startDaemon(
  { database, story, settings }: Scene,
  host: Host,
  plugins: any[],
) {
  const { clock, name } = host
  const catalog = new MemoryCatalog()
  for (const plugin of plugins) catalog.put(plugin)
  const launcher = new InProcessLauncher(clock, (url, dead) => {
    const plugin = catalog.load(url) as any
    return { ...plugin, create: (config, context) => plugin.create(config, { ...context, dead }) }
  })
  const scrubber = new Scrubber()
  const log = createLogger('warn', scrubber, (line) => {
    story.note(`${name} logs: ${JSON.parse(line).msg}`)
  })

  const takeLease: TakeLease = (former, signal) => MemoryLease.take(database, host, former, signal)
  const membership = await Membership.join(takeLease, clock, log)
  const keyspace = sharedKeyspace(
    () => membership.lease as MemoryLease,
    () => membership.close(),
  )
  const store = await KvStore.open(keyspace)
  const cluster = new Cluster(membership, store, launcher)
  const config = configFrom(structuredClone(settings), { baseDir: '/', file: '/trawld.yaml' })
  const parts = { store, clock, launcher, catalog, log, scrubber, coordinator: cluster }
  const daemon = await Daemon.open(parts, config)
  const router = new Router(cluster, daemon, perform)
  const location = { machine: name, dataDir: '/data', baseDir: '/', dataId: name }
  await cluster.start(daemon, location, router.answer)
  await daemon.serve()
  // Only a label: nothing listens there.
  await cluster.serve('http://127.0.0.1:1')

  launcher.listeners.add(() => {
    if (!cluster.leads(JOB)) story.count('runner lent')
  })
  return {
    cluster,
    launcher,
    /** As the API does, by way of the job's leader. */
    ask(command: Command, input: object = {}) {
      const requester = { signal: new AbortController().signal, emit() {} }
      return router.askLeader({ route: `POST ${command}`, job: JOB, input }, requester)
    },
    async close(graceMs: number) {
      try {
        await daemon.close(graceMs)
      } finally {
        await launcher.killAll()
        await store.close()
      }
    },
  }
}
