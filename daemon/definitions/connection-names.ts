import type { Home } from '../context.ts'

// A step's `use` names a connection before a plugin, so a connection with a plugin's name takes
// that plugin's place in every job, and brings its password along.

export function hidesPlugin(name: string, { catalog }: Pick<Home, 'catalog'>): boolean {
  return catalog.available().some((plugin) => plugin.name === name)
}

export function connectionWarnings(home: Pick<Home, 'catalog' | 'definitions'>): string[] {
  return [...home.definitions.connections.keys()]
    .filter((name) => hidesPlugin(name, home))
    .map(
      (name) =>
        `The connection "${name}" has the name of a plugin, so every job that uses "${name}" gets its options and secrets. Give it another name.`,
    )
}
