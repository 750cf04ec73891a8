import type { PluginKind } from 'trawld/sdk'
import { isRecord, type JsonSchema } from '../../config/json-schema.ts'
import type { PluginListing } from '../../registry/catalog.ts'
import type { Reply } from '../api.ts'
import { type Live, useLive } from '../live.ts'
import { hostOptions } from './host-options.ts'

export interface Step {
  use: string
  [option: string]: unknown
}

/** What a step can `use`. */
export interface Usable {
  plugins: PluginListing[]
  connections: Reply<'listConnections'>
}

export function useUsable(): Live<Usable> {
  const plugins = useLive<PluginListing[]>('/plugins')
  const connections = useLive<Reply<'listConnections'>>('/connections')
  const data = plugins.data &&
    connections.data && { plugins: plugins.data, connections: connections.data }
  return { data, error: plugins.error ?? connections.error }
}

/** The keys of a job that hold steps, each with what it has by default. */
export const defaultSteps = {
  repository: undefined,
  transformations: ['extract'],
  outputs: ['search'],
  notifications: undefined,
  authority: undefined,
}

/** Steps in any of the ways that a definition may write them. */
export function stepsIn(written: unknown): Step[] {
  return [written ?? []]
    .flat()
    .map((step) => (isRecord(step) ? (step as Step) : { use: String(step) }))
}

/** The definition of the connection that a step uses, if it uses one. */
export function connectionFor(use: string, { connections }: Usable): Step | undefined {
  return connections.find(({ name }) => name === use)?.definition as Step | undefined
}

export const pluginNameOf = (use: string, usable: Usable) => connectionFor(use, usable)?.use ?? use

export function pluginFor(
  use: string,
  kind: PluginKind,
  usable: Usable,
): PluginListing | undefined {
  const name = pluginNameOf(use, usable)
  return usable.plugins.find((plugin) => plugin.kind === kind && plugin.name === name)
}

/** A plugin's options, with those that the host adds. */
export function optionsSchema({ kind, configSchema }: PluginListing): JsonSchema {
  const schema: JsonSchema = configSchema ?? {}
  // The host leaves `watch` to a repository that has an option of that name.
  if (!kind || (kind === 'repository' && schema.properties?.watch)) return schema
  return { ...schema, properties: { ...schema.properties, ...hostOptions[kind] } }
}
