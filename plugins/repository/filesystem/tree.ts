import { type Dir, type Dirent, lstatSync, opendirSync, realpathSync, type Stats } from 'node:fs'
import { isAbsolute, join, relative, resolve, sep } from 'node:path'
import {
  createPathRules,
  nameFromBytes,
  type PathOptions,
  type PathRules,
} from 'trawld/sdk/content'
import { isUsualSpelling, nativePath } from './names.ts'

/** The id of the root folder. Any other id is the path below it; a folder's ends with `/`. */
export const rootId = './'

/** An empty, `.` or `..` segment, or a NUL. */
const NOT_PLAIN = /(^|\/)\.{0,2}\/|(^|\/)\.{1,2}$|\0/

/** What is at an id: its status, or the reason that it is no part of the crawl. */
export type Found =
  | { stats: Stats; isChanging?: boolean }
  | {
      stats?: undefined
      reason: string
      /** Its name alone keeps it out, whatever is on disk. */
      isRuledOut?: boolean
    }

/** The ids of the folders that an id lies in, from the root down. */
export function foldersAbove(id: string): string[] {
  if (id === rootId) return []
  const ends = [...id.matchAll(/\/(?!$)/g)].map(({ index }) => index + 1)
  return [rootId, ...ends.map((end) => id.slice(0, end))]
}

/** The folder being crawled: which ids belong to it, and what is on disk at each. */
export class Tree {
  readonly #root: string
  readonly #rules: PathRules
  readonly #dataId?: string

  /** Throws, naming the path, unless it is a folder that can be listed. */
  constructor(options: PathOptions & { path: string }, dataDir: string) {
    openFolder(options.path).closeSync()
    this.#root = join(realpathSync.native(options.path), sep)
    this.#rules = createPathRules(options)
    const dataId = this.idOf(realOrSame(dataDir))
    if (dataId === rootId) throw new Error(`${options.path} is trawld's own data directory`)
    this.#dataId = dataId && `${dataId}/`
  }

  /** The absolute path of an id, with no closing separator unless it is the root's. */
  pathOf(id: string): string {
    return id === rootId ? this.#root : this.#root + id.replace(/\/$/, '').replaceAll('/', sep)
  }

  /** The id of an absolute path, or of one below the root; nothing for a path outside it. */
  idOf(path: string): string | undefined {
    const id = relative(this.#root, resolve(this.#root, path)).replaceAll(sep, '/')
    if (isAbsolute(id) || /^\.\.(\/|$)/.test(id)) return undefined
    return id || rootId
  }

  /** The rule that keeps an id out, judged by its name alone. */
  exclusionOf(id: string): string | undefined {
    if (id === rootId) return undefined
    if (this.#dataId && id.startsWith(this.#dataId)) return "it is in trawld's data directory"
    return this.#rules(id)
  }

  /** Looks at an id, which need not have come from a listing: anyone may enqueue `../secret`. */
  find(id: string): Found {
    const isPlain = !NOT_PLAIN.test(id) && isUsualSpelling(id)
    if (id !== rootId && !isPlain) {
      return { reason: 'it is not a plain path below the root', isRuledOut: true }
    }
    const reason = this.exclusionOf(id)
    if (reason) return { reason, isRuledOut: true }

    const path = nativePath(this.pathOf(id))
    const stats = this.stat(id)
    if (!stats) {
      // An error, not a deletion, if the whole root has vanished.
      openFolder(this.#root).closeSync()
      return { reason: 'there is no such file' }
    }
    if (id !== rootId && (stats.isSymbolicLink() || !isReal(path))) {
      return { reason: 'symbolic links are not followed' }
    }
    if (id.endsWith('/')) return stats.isDirectory() ? { stats } : { reason: 'it is not a folder' }
    return stats.isFile() ? { stats } : { reason: 'it is not a regular file' }
  }

  /** The status of what is at an id; nothing if it is certainly absent. */
  stat(id: string): Stats | undefined {
    try {
      return lstatSync(nativePath(this.pathOf(id)))
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException
      if (code === 'ENOENT' || code === 'ENOTDIR') return undefined
      throw error
    }
  }

  /** The status of a folder once it has been opened, which makes an automounter mount it. */
  enter(folderId: string): Stats {
    const path = this.pathOf(folderId)
    openFolder(path).closeSync()
    return lstatSync(nativePath(path))
  }

  /** Whether a folder has nothing to crawl. */
  isEmpty(folderId: string): boolean {
    for (const _entry of this.list(folderId)) return false
    return true
  }

  /** The ids of the files and folders in a folder that no rule keeps out, read a few at a time. */
  *list(folderId: string): Generator<string> {
    const prefix = folderId === rootId ? '' : folderId
    const folder = openFolder(this.pathOf(folderId))
    try {
      for (let entry = folder.readSync(); entry; entry = folder.readSync()) {
        if (!entry.isFile() && !entry.isDirectory()) continue
        const name = nameFromBytes((entry as unknown as Dirent<Buffer>).name)
        const id = prefix + name + (entry.isDirectory() ? '/' : '')
        if (!this.exclusionOf(id)) yield id
      }
    } finally {
      folder.closeSync()
    }
  }
}

/** Whether a path has no symbolic link in it. */
function isReal(path: string | Buffer): boolean {
  if (typeof path === 'string') return realpathSync.native(path) === path
  return realpathSync.native(path, 'buffer').equals(path)
}

/** A path with its links resolved, if it exists. */
export function realOrSame(path: string): string {
  try {
    return realpathSync.native(path)
  } catch {
    return resolve(path)
  }
}

/** Opens a folder to read its names as bytes. Node's own error would not name the path. */
function openFolder(path: string): Dir {
  try {
    return opendirSync(nativePath(path), { encoding: 'buffer' as BufferEncoding, bufferSize: 256 })
  } catch (error) {
    throw new Error(`cannot list the folder ${path}: ${describe(error)}`)
  }
}

function describe(error: unknown): string {
  const { code, message } = error as NodeJS.ErrnoException
  if (code === 'ENOENT') return 'it does not exist'
  if (code === 'EACCES') return 'permission denied'
  return code === 'ENOTDIR' ? 'it is not a folder' : message
}
