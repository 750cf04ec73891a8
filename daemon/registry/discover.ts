import { readdir, readFile, realpath, stat } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { walk } from './walk.ts'

const CODE = /\.(ts|mts|js|mjs)$/
const INDEXES = ['index.ts', 'index.mts', 'index.js', 'index.mjs']
/** A plugin folder with more files than this is probably not one. */
const MAX_FILES = 5000

/** Files that are no part of what a plugin does: hidden ones, editors' backups, tests and notes. */
function isIncidental(name: string): boolean {
  return /^[.#]|~$|\.(sw.|tmp|bak|log|orig)$|\.(test|spec|d)\.\w+$|^(README|CHANGELOG|LICENSE)|^tsconfig\.json$/.test(
    name,
  )
}

/** A file or folder in a plugin directory that should hold plugins. */
export interface DropIn {
  /** As users see it. */
  path: string
  /** The real path of the module to import. */
  entry: string
  /** The real path of its folder, if it is one. */
  folder?: string
}

export const statOf = (path: string) => stat(path).catch(() => undefined)

/** A folder's package.json, or an empty one. */
export function manifestIn(folder: string) {
  return readFile(join(folder, 'package.json'), 'utf8')
    .then((text) => JSON.parse(text) ?? {})
    .catch(() => ({}))
}

async function packageEntry(folder: string): Promise<string[]> {
  const manifest = await manifestIn(folder)
  const exported = manifest.exports?.['.'] ?? manifest.exports
  const named = [exported?.import, exported?.default, exported, manifest.main]
  return named.filter((entry) => typeof entry === 'string')
}

export async function dropInAt(path: string): Promise<DropIn | undefined> {
  const real = await realpath(path).catch(() => undefined)
  const found = real && (await statOf(real))
  if (!real || !found) return undefined
  if (found.isFile()) return CODE.test(path) ? { path, entry: real } : undefined
  for (const name of [...INDEXES, ...(await packageEntry(real))]) {
    const entry = await realpath(resolve(real, name)).catch(() => undefined)
    if (entry) return { path, entry, folder: real }
  }
  return undefined
}

/** Names that start with `_` are left for code that plugins share. */
export async function dropInsIn(dir: string): Promise<DropIn[]> {
  const names = (await readdir(dir).catch(() => [])).sort()
  const wanted = names.filter(
    (name) => !isIncidental(name) && !/^_|^node_modules$|\.config\.\w+$/.test(name),
  )
  const found = await Promise.all(wanted.map((name) => dropInAt(join(dir, name))))
  return found.filter((dropIn) => dropIn !== undefined)
}

export function isNoPartOfPlugin(name: string): boolean {
  return isIncidental(name) || name === 'node_modules'
}

/** Every file in a plugin's folder that is not incidental or a dependency. */
export async function filesAt(folder: string): Promise<string[]> {
  const files: string[] = []
  for await (const file of walk(folder, { leavesOut: isNoPartOfPlugin })) {
    if (files.push(file) === MAX_FILES) break
  }
  return files
}

/** Changes whenever one of the files does, at the cost of a `stat` each. */
export async function stampOf(files: string[]): Promise<string> {
  const stats = await Promise.all(files.map(statOf))
  return JSON.stringify(stats.map((found, index) => [files[index], found?.size, found?.ctimeMs]))
}
