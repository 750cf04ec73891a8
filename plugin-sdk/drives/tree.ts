import { hash } from 'node:crypto'
import { PermanentError } from '../errors.ts'
import { isRefusal } from './refusals.ts'
import type { Access, Drive, Entry } from './service.ts'

const MAX_DEPTH = 200

const sorted = (names: string[] = []) => [...new Set(names)].sort()
export const levelOf = (names: string[] | undefined) => ({ allow: sorted(names) })

/** Neither service changes a file's own version when it inherits other permissions. */
export function versionOf(own: string | undefined, access: Access | undefined): string {
  const parts = [own, access && sorted(access.readers), sorted(access?.commenters)]
  return hash('sha256', JSON.stringify(parts), 'base64url').slice(0, 22)
}

/** A drive's folders, for one listing. It asks the service for those that it was not given. */
export class Tree {
  readonly #entries = new Map<string, Entry | undefined>()
  readonly #access = new Map<string, Access | undefined>()

  constructor(
    private readonly drive: Drive,
    entries: Entry[] = [],
    private readonly heartbeat?: () => void,
  ) {
    for (const entry of entries) if (entry.isFolder) this.#entries.set(entry.id, entry)
  }

  /** The drive's name, then those of the folders that can be seen, then the entry's. */
  async pathOf(entry: Entry): Promise<string> {
    const fromTop = (await this.#withAncestors(entry)).reverse()
    return [this.drive, ...fromTop].map(({ name }) => name.replaceAll('/', '_')).join('/')
  }

  /** An entry's permissions, if that takes no request for the entry itself. */
  async listedAccess(file: Entry): Promise<Access | undefined> {
    if (file.access || !file.inherits) return file.access
    const chain = await this.#withAncestors(file)
    const source = chain.find(({ inherits }) => !inherits)
    if (source) return source.access ?? this.accessOf(source.id)
    const { rootId } = this.drive
    return chain.at(-1)?.parent === rootId ? this.accessOf(rootId) : undefined
  }

  /** A refusal gives nothing, and each file below is then asked for its own. */
  async accessOf(folderId: string): Promise<Access | undefined> {
    if (!this.#access.has(folderId)) {
      this.heartbeat?.()
      const access = await this.drive.access(folderId).catch((error) => {
        if (isRefusal(error)) return undefined
        throw error
      })
      this.#access.set(folderId, access)
    }
    return this.#access.get(folderId)
  }

  /** The entry and its ancestors, nearest first, without the root. */
  async #withAncestors(entry: Entry): Promise<Entry[]> {
    const chain = [entry]
    for (let id = entry.parent; id && id !== this.drive.rootId; ) {
      if (!this.#entries.has(id)) {
        this.heartbeat?.()
        this.#entries.set(id, await this.drive.find(id))
      }
      const folder = this.#entries.get(id)
      if (!folder) break
      if (chain.push(folder) > MAX_DEPTH) {
        throw new PermanentError(`the folders above ${entry.name} nest over ${MAX_DEPTH} deep`)
      }
      id = folder.parent
    }
    return chain
  }
}
