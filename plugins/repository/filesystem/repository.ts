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
  PluginContext,
  QueueCall,
  Repository,
} from 'trawld/sdk'
import { PermanentError } from 'trawld/sdk'
import { type PathOptions, skipSensitive, tooLargeReason } from 'trawld/sdk/content'
import { readBody, stampIn, versionOf } from './file.ts'
import { KnownFolders } from './known-folders.ts'
import { MountGuard, UnmountedError } from './mount-guard.ts'
import { fileUrl, nativePath } from './names.ts'
import {
  aclOf,
  ancestorPermissions,
  type Permissions,
  permissionsOf,
  stampOf,
} from './permissions.ts'
import { PrivateFiles } from './private-files.ts'
import { findSaved, refuseJustEmptied, waitForSave } from './saving.ts'
import { realOrSame, rootId, Tree } from './tree.ts'

export interface FilesystemOptions extends PathOptions {
  path: string
  maxSize: number
  acl: boolean
}

const batchSize = 1000

export function createFilesystem(options: FilesystemOptions, context: PluginContext): Repository {
  const { dataDir, job } = context
  const known = new KnownFolders(dataDir, job)
  // Opened on first use, so that a missing root fails the run's seeding.
  let opened: { tree: Tree; privateFiles: PrivateFiles } | undefined
  const reopen = () => {
    const tree = new Tree(options, dataDir)
    opened = { tree, privateFiles: new PrivateFiles(tree, options, context) }
    return opened
  }
  const tree = () => (opened ?? reopen()).tree
  const privateFiles = () => (opened ?? reopen()).privateFiles
  const guard = () => new MountGuard(tree(), known)

  const ancestorsOf = (id: string) => (options.acl ? ancestorPermissions(tree().pathOf(id)) : [])
  const ownOf = (id: string, stats: Stats): Permissions =>
    options.acl ? permissionsOf(tree().pathOf(id), stats) : stats
  const version = (stats: Stats, chain: Permissions[]) =>
    versionOf(stats, options.acl ? stampOf(chain) : '')
  const sizeRule = ({ size }: Stats) =>
    size > options.maxSize ? tooLargeReason('file', size, options.maxSize) : undefined

  async function listFolder(folder: Item, stats: Stats, call: QueueCall): Promise<Outcome> {
    const { id, hadLinks } = folder
    if (folder.refreshed && !hadLinks) await guard().checkMountsAbove(id)
    const version = await guard().admitFolder(folder, stats)
    const ancestors = [...ancestorsOf(id), ownOf(id, stats)]
    // The files of a folder that is new to the outputs must all be read, whatever their versions.
    const needsVersions = Boolean(folder.version || folder.refreshed)
    let links: ItemInput[] = []

    async function linkEntries() {
      for (const entry of tree().list(id)) {
        links.push(needsVersions && !entry.endsWith('/') ? fileLink(entry, ancestors) : entry)
        if (links.length < batchSize) continue
        call.signal.throwIfAborted()
        await call.queue.enqueue(links)
        links = []
      }
    }

    // A file that is being saved by renaming is missing from a listing, and would be deleted.
    if (hadLinks) await waitForSave(stats)
    await linkEntries()
    const after = hadLinks ? tree().stat(id) : stats
    if (after?.ctimeMs !== stats.ctimeMs || after.ino !== stats.ino) {
      await waitForSave(after)
      await linkEntries()
      await guard().checkFolder(id)
    }
    if (hadLinks) links.push(...(await guard().removedMounts(id)))
    return { status: 'container', links, version }
  }

  function fileLink(id: string, ancestors: Permissions[]): ItemSpec {
    try {
      const stats = tree().stat(id)
      if (!stats || privateFiles().byUse(id, stats)) return { id }
      return { id, version: version(stats, [...ancestors, ownOf(id, stats)]) }
    } catch {
      // The error comes again when the file is processed, and fails that file alone.
      return { id }
    }
  }

  async function fetchFile(item: Item, stats: Stats, isChanging?: boolean): Promise<Outcome> {
    const use = privateFiles().byUse(item.id, stats)
    if (use) return skipSensitive(use)
    const ancestors = ancestorsOf(item.id)
    const own = ownOf(item.id, stats)
    const current = version(stats, [...ancestors, own])
    if (current === item.version) return { status: 'unchanged' }
    const acl = options.acl ? aclOf(ancestors, own) : undefined
    if (acl) item.declareAcl(acl)
    const byName = privateFiles().byName(item.id)
    if (byName) return skipSensitive(byName, current)
    if (item.indexed || item.refreshed) await guard().checkMountsAbove(item.id)
    if (item.indexed) refuseJustEmptied(stats)
    const reason = sizeRule(stats)
    if (reason) return { status: 'skipped', reason, version: current }

    const reading = { isChanging, isRetry: item.attempt > 1 }
    const body = await readBody(nativePath(tree().pathOf(item.id)), stats, reading)
    const byContent = await privateFiles().byContent(item.id, body)
    if (byContent) return skipSensitive(byContent, current)

    const document = {
      url: fileUrl(`${options.path}/${item.id}`),
      body,
      modified: stats.mtime,
      ...(acl && { acl }),
    }
    // The file may never change again, so a read that left its last line out must not settle it.
    const isCut = Buffer.isBuffer(body) && body.length < stats.size
    return { status: 'ok', version: isCut ? `cut ${current}` : current, document }
  }

  async function visit(item: Item, call: QueueCall): Promise<Outcome> {
    const { id, indexed, hadLinks, attempt } = item
    // Only a copy can be harmed by a half-done save, so a new file is read with no wait.
    const isCareful = (indexed || attempt > 1) && !id.endsWith('/')
    const found = isCareful ? await findSaved(tree(), id) : tree().find(id)
    if (found.stats?.isDirectory()) return listFolder(item, found.stats, call)
    if (found.stats) return fetchFile(item, found.stats, found.isChanging)
    if ((indexed || hadLinks) && !found.isRuledOut) await guard().checkAbsence(id)
    return { status: 'gone', reason: found.reason }
  }

  /** Who may read a file that trawld may not. Nothing, if its permissions are known to be as before. */
  function aclWhenRefused({ id, version }: Item): AclLevel[] | undefined {
    const ancestors = ancestorsOf(id)
    try {
      const stats = tree().stat(id)
      if (stats) return aclOf(ancestors, ownOf(id, stats))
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
        return await visit(item, call)
      } catch (error) {
        if (error instanceof UnmountedError && error.folderId !== item.id) {
          // The mount point's own failure tells of this, so what lies below just stays as it is.
          if (item.version) return { status: 'unchanged' }
          throw new PermanentError(error.message)
        }
        const isRefused = (error as NodeJS.ErrnoException).code === 'EACCES'
        const acl = isRefused && options.acl && item.indexed && aclWhenRefused(item)
        if (!acl) throw error
        return { status: 'failed', reason: (error as Error).message, acl }
      }
    },

    async *watch({ signal }) {
      const { watchFolder } = await import('./watch.ts')
      yield* watchFolder(reopen, options.acl, signal)
    },

    explain(target): Exclusion {
      const path = target.startsWith('file:') ? fileURLToPath(target) : target
      const bare = tree().idOf(path) ?? (isAbsolute(path) && tree().idOf(realOrSame(path)))
      if (!bare) return { reason: `it is outside ${options.path}` }
      const id = bare !== rootId && tree().stat(bare)?.isDirectory() ? `${bare}/` : bare
      const found = tree().find(id)
      if (!found.stats) return { id, reason: found.reason }
      if (!found.stats.isFile()) return { id }
      const reason = privateFiles().byUse(id, found.stats) ?? privateFiles().byName(id)
      return { id, reason: reason ?? sizeRule(found.stats) }
    },

    close: () => known.close(),
  }
}
