import { posix } from 'node:path'
import type { Archive } from '../archive.ts'

/** The entries that one entry of an Office Open XML file refers to. */
export interface Relations {
  byId: Map<string, string>
  /** The entries of these types. A type is the last word of its URI, which Strict files share. */
  all(...types: string[]): string[]
  /** The first entry of a type, or `''`, which an archive reads as empty. */
  first(type: string): string
}

/** The relations of an entry, or for `''`, of the whole file. */
export async function relationsOf(archive: Archive, entry: string): Promise<Relations> {
  const { dir, base } = posix.parse(entry)
  const byId = new Map<string, string>()
  const list: { type: string; target: string }[] = []
  await archive.visit(posix.join(dir, '_rels', `${base}.rels`), {
    open(_name, { Id = '', Type = '', Target, TargetMode }) {
      if (!Target || TargetMode === 'External') return
      const target = posix.resolve('/', dir, Target).slice(1)
      byId.set(Id, target)
      list.push({ type: posix.basename(Type), target })
    },
  })
  const all = (...types: string[]) =>
    types.flatMap((type) => list.filter((entry) => entry.type === type).map(({ target }) => target))
  return { byId, all, first: (type) => all(type)[0] ?? '' }
}

/** What a file says of itself. `relations` are those of the whole file. */
export async function coreProperties(archive: Archive, relations: Relations) {
  const names = ['title', 'creator', 'description']
  const [title, author, description] = await archive.values(
    relations.first('core-properties'),
    names,
  )
  return { title, author, description }
}
