import type { Stats } from 'node:fs'
import { isAbsolute } from 'node:path'
import { fileURLToPath } from 'node:url'
import type {
  AclLevel,
  Exclusion,
  Item,
  ItemInput,
  ItemSpec,
  Outcome,
  QueueCall,
  Repository,
} from 'trawld/sdk'
import type { PathOptions } from 'trawld/sdk/content'
import { readBody, stampIn, UnreadableBlob, versionOf } from './file.ts'
import { fileUrl, nativePath } from './names.ts'
import { aclOf, ancestorPermissions, type Permissions, stampOf } from './permissions.ts'
import { realOrSame, rootId, Tree } from './tree.ts'

export interface FilesystemOptions extends PathOptions {
  path: string
  maxSize: number
  acl: boolean
}

const batchSize = 1000

export function createFilesystem(options: FilesystemOptions, dataDir: string): Repository {
  // Opened on first use, so that a missing root fails the run's seeding.
  let opened: Tree | undefined
  const reopen = () => {
    opened = new Tree(options, dataDir)
    return opened
  }
  const tree = () => opened ?? reopen()

  const ancestorsOf = (id: string) => (options.acl ? ancestorPermissions(tree().pathOf(id)) : [])
  const version = (stats: Stats, ancestors: Permissions[]) =>
    versionOf(stats, options.acl ? stampOf([...ancestors, stats]) : '')
  const sizeRule = ({ size }: Stats) =>
    size > options.maxSize
      ? `the file has ${size} bytes, over the \`maxSize\` of ${options.maxSize}`
      : undefined

  async function listFolder(folder: Item, stats: Stats, call: QueueCall): Promise<Outcome> {
    const { id } = folder
    const ancestors = [...ancestorsOf(id), stats]
    let links: ItemInput[] = []
    for (const entry of tree().list(id)) {
      // The files of a folder that is new to the outputs must all be read, whatever their versions.
      links.push(!folder.version || entry.endsWith('/') ? entry : fileLink(entry, ancestors))
      if (links.length < batchSize) continue
      call.signal.throwIfAborted()
      await call.queue.enqueue(links)
      links = []
    }
    return { status: 'container', links, version: 'listed' }
  }

  function fileLink(id: string, ancestors: Permissions[]): ItemSpec {
    try {
      const stats = tree().stat(id)
      return { id, version: stats && version(stats, ancestors) }
    } catch {
      // The error comes again when the file is processed, and fails that file alone.
      return { id }
    }
  }

  async function fetchFile(item: Item, stats: Stats): Promise<Outcome> {
    const ancestors = ancestorsOf(item.id)
    const current = version(stats, ancestors)
    if (current === item.version) return { status: 'unchanged' }
    const reason = sizeRule(stats)
    if (reason) return { status: 'skipped', reason, version: current }

    const document = {
      url: fileUrl(`${options.path}/${item.id}`),
      body: await readBody(nativePath(tree().pathOf(item.id)), stats),
      modified: stats.mtime,
      ...(options.acl && { acl: aclOf(ancestors, stats) }),
    }
    return { status: 'ok', version: current, document }
  }

  /** Who may read a file that trawld may not. Nothing, if its permissions are known to be as before. */
  function aclWhenRefused({ id, version }: Item): AclLevel[] | undefined {
    const ancestors = ancestorsOf(id)
    try {
      const stats = tree().stat(id)
      if (stats) return aclOf(ancestors, stats)
    } catch {
      // An ancestor hides the file, so the ancestors are all that can be compared.
    }
    return version && stampIn(version).startsWith(stampOf(ancestors)) ? undefined : [{ allow: [] }]
  }

  return {
    check: () => void reopen(),

    async seed({ queue }) {
      reopen()
      await queue.enqueue(rootId)
    },

    async process(item, call) {
      try {
        const found = tree().find(item.id)
        if (!found.stats) return { status: 'gone', reason: found.reason }
        if (found.stats.isDirectory()) return await listFolder(item, found.stats, call)
        return await fetchFile(item, found.stats)
      } catch (error) {
        const isRefused = (error as NodeJS.ErrnoException).code === 'EACCES'
        const acl = isRefused && options.acl && item.indexed && aclWhenRefused(item)
        if (!acl) throw error
        // The item still fails, but the host now sees whether its copy has the wrong permissions.
        return { status: 'ok', document: { acl, body: new UnreadableBlob(error) } }
      }
    },

    explain(target): Exclusion {
      const path = target.startsWith('file:') ? fileURLToPath(target) : target
      const bare = tree().idOf(path) ?? (isAbsolute(path) && tree().idOf(realOrSame(path)))
      if (!bare) return { reason: `it is outside ${options.path}` }
      const id = bare !== rootId && tree().stat(bare)?.isDirectory() ? `${bare}/` : bare
      const found = tree().find(id)
      if (!found.stats) return { id, reason: found.reason }
      return { id, reason: found.stats.isFile() ? sizeRule(found.stats) : undefined }
    },
  }
}
