import type { Needs } from '../context.ts'

// A step's `use` names a connection before a plugin, so a connection with a plugin's name takes
// that plugin's place in every job, and brings its password along.

export function hidesPlugin(name: string, { catalog }: Needs<'catalog'>): boolean {
  return catalog.available().some((plugin) => plugin.name === name)
}

export function connectionWarnings(deps: Needs<'catalog' | 'definitions'>): string[] {
  return [...deps.definitions.connections.keys()]
    .filter((name) => hidesPlugin(name, deps))
    .map(
      (name) =>
        `The connection "${name}" has the name of a plugin, so every job that uses "${name}" gets its options and secrets. Give it another name.`,
    )
}
