import { readdir, realpath, stat } from 'node:fs/promises'
import { join, sep } from 'node:path'

export interface WalkRules {
  leavesOut(name: string): boolean
  /** Without it, a link to a folder is given as if it were a file. */
  followsLinks?: boolean
}

/** A file, or the files in a folder, in the order of their names. */
export async function* walk(
  path: string,
  rules: WalkRules,
  linkedFrom: string[] = [],
): AsyncGenerator<string> {
  const entries = await readdir(path, { withFileTypes: true }).catch(() => undefined)
  if (!entries) return yield path
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    if (rules.leavesOut(entry.name)) continue
    const inner = join(path, entry.name)
    if (entry.isDirectory()) yield* walk(inner, rules, linkedFrom)
    else if (rules.followsLinks && entry.isSymbolicLink()) {
      const way = [...linkedFrom, await realpath(path)]
      if (await leadsOnward(inner, way)) yield* walk(inner, rules, way)
      else yield inner
    } else yield inner
  }
}

export async function allFilesAt(path: string, rules: WalkRules): Promise<string[]> {
  const files: string[] = []
  for await (const file of walk(path, rules)) files.push(file)
  return files
}

/** Whether a link is to a folder, other than one that holds the way to the link. */
async function leadsOnward(link: string, way: string[]): Promise<boolean> {
  const found = await stat(link).catch(() => undefined)
  if (!found?.isDirectory()) return false
  const target = join(await realpath(link), sep)
  return !way.some((folder) => join(folder, sep).startsWith(target))
}
