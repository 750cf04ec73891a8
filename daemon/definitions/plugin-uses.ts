import {
  findPlugin,
  type LiveCatalog,
  listingKey,
  type PluginListing,
} from '../registry/catalog.ts'
import type { Definitions } from './definitions.ts'
import { throughConnection } from './resolve-step.ts'

/** Every plugin, with the jobs that use it, directly or through a connection. */
export function withJobs(catalog: LiveCatalog, definitions: Definitions): PluginListing[] {
  const users = new Map<string, Set<string>>()
  for (const job of definitions.jobs.keys()) {
    const available = catalog.available(definitions.privateDirs(job))
    for (const { kind, step } of definitions.stepsByKind(job)) {
      const { name } = throughConnection(step, definitions.connectionSteps)
      const plugin = findPlugin(available, kind, name)
      if (plugin)
        users.set(listingKey(plugin), (users.get(listingKey(plugin)) ?? new Set<string>()).add(job))
    }
  }
  return catalog
    .list()
    .map((plugin) => ({ ...plugin, jobs: [...(users.get(listingKey(plugin)) ?? [])] }))
}
