import type { PluginKind, TrawldEvent } from 'trawld/sdk'
import type { PluginCode, PluginDescription } from '../runner/protocol.ts'
import type { Install } from './added-packages.ts'

/** A plugin that can be used. */
export interface Registered extends PluginDescription {
  /** `bundled`, or the path of a drop-in. */
  source: string
  code: PluginCode
  /** Changes with any edit to a drop-in, or to a package that it depends on. */
  build: string
}

/** A line of `trawld plugin list`. A plugin that never loaded has only `source` and `error`. */
export interface PluginListing extends Partial<PluginDescription> {
  name: string
  source: string
  /** It is in one job's own `pluginDirs`. */
  private?: boolean
  /** The added package that it comes from. */
  package?: Install
  /** The jobs that use it. */
  jobs?: string[]
  error?: string
}

/** The plugins that jobs can use. */
export interface Catalog {
  /** Those for one job, given its own plugin folders, or those for all. */
  available(privateDirs?: string[]): Registered[]
  /** Why drop-ins did not load, for a job whose plugin is missing. */
  errors(privateDirs?: string[]): string[]
}

export type PluginEvent = Omit<TrawldEvent, 'time'>

/** A catalog whose plugins come and go. */
export interface LiveCatalog extends Catalog {
  /** Told of each change, with its events. */
  readonly listeners: Set<(events: PluginEvent[]) => void>
  /** Loads the drop-ins of these folders: those for every job, and those of single jobs. */
  use(shared: string[], privateDirs: string[]): Promise<void>
  /** Looks for changes now, without waiting to be told of them. */
  refresh(): Promise<void>
  list(): PluginListing[]
}

export function findPlugin(plugins: Registered[], kind: PluginKind, name: string) {
  return plugins.find((plugin) => plugin.kind === kind && plugin.name === name)
}

export const listingKey = ({ source, kind, name }: PluginListing) =>
  JSON.stringify([source, kind, name])

/** A name may belong to a plugin of each kind. */
export function schemasNamed(plugins: Registered[], name: string) {
  return plugins.filter((plugin) => plugin.name === name).map(({ configSchema }) => configSchema)
}
