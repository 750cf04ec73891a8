import type { Item, ItemSpec, Outcome, PluginContext, QueueCall, Repository } from 'trawld/sdk'
import {
  CredentialScreen,
  createNameTest,
  createPathRules,
  skipSensitive,
  tooLargeReason,
} from 'trawld/sdk/content'
import { batchesOf } from 'trawld/sdk/output'
import type { Options } from './options.ts'
import { type Entry, encodePath, Remote } from './remote.ts'

const IDS_AT_ONCE = 1000
/** Many remotes keep times in whole seconds, so a file this new may change again and look the same. */
const SETTLING_MS = 2000
const HEARTBEAT_MS = 250
const LONGEST_LISTING_MS = 3_600_000

/** What a listing says of a file. */
type Details = { size: number; modified: string; version?: string }

const idOf = ({ Path, IsDir }: Entry) => (IsDir ? `${Path}/` : Path)
const parentOf = (id: string) => id.replace(/\/?[^/]+\/?$/, '')

function versionOf({ Size, ModTime, Hashes = {} }: Entry, listedAt: number): string | undefined {
  const hash = Object.values(Hashes).find(Boolean)
  if (hash) return `${Size} ${hash}`
  const isSettled = Math.abs(listedAt - Date.parse(ModTime)) > SETTLING_MS
  return isSettled ? `${Size} ${ModTime}` : undefined
}

function detailsOf(entry: Entry, listedAt: number): Details {
  return { size: entry.Size, modified: entry.ModTime, version: versionOf(entry, listedAt) }
}

export function createRclone(options: Options, context: PluginContext): Repository {
  const { maxSize, readers } = options
  const acl = readers && [{ allow: readers }]
  const remote = new Remote(options, context.network)
  // Its `path` is not a local one.
  const globs = { ...options, path: undefined }
  const rules = createPathRules(globs)
  const screen = new CredentialScreen(context, createNameTest(globs))
  const baseUrl = options.baseUrl?.replace(/\/?$/, '/')

  function exclusionOf(id: string): string | undefined {
    const names = id.replace(/\/$/, '').split('/')
    const leaves = names.some((name) => /^\.{0,2}$/.test(name))
    return leaves ? 'it is not a path below `path`' : rules(id)
  }

  /**
   * rclone says nothing until it has the whole folder, which may take longer than `itemTimeout`.
   * It gives up by itself on a remote that falls silent.
   */
  async function list(folder: string, { queue, signal }: QueueCall): Promise<Entry[]> {
    const end = performance.now() + LONGEST_LISTING_MS
    const timer = setInterval(() => {
      if (performance.now() < end) queue.heartbeat()
    }, HEARTBEAT_MS)
    return remote.list(folder, signal).finally(() => clearInterval(timer))
  }

  async function enqueueFolder(folder: string, call: QueueCall): Promise<void> {
    const listedAt = Date.now()
    const items = (await list(folder, call))
      .filter((entry) => !exclusionOf(idOf(entry)))
      .map((entry): ItemSpec => {
        if (entry.IsDir) return { id: idOf(entry) }
        const data = detailsOf(entry, listedAt)
        return { id: entry.Path, version: data.version, data }
      })
    for (const slice of batchesOf(items, IDS_AT_ONCE, () => 1)) await call.queue.enqueue(slice)
  }

  /** Looks from the top down, since only a listing that lacks a name proves that it is gone. */
  async function find(id: string, call: QueueCall): Promise<Entry | undefined> {
    const parent = parentOf(id)
    if (parent && !(await find(`${parent}/`, call))) return undefined
    return (await list(parent, call)).find((entry) => idOf(entry) === id)
  }

  async function readFile(id: string, details: Details, signal: AbortSignal): Promise<Outcome> {
    const { size, modified, version } = details
    if (size > maxSize) {
      return { status: 'skipped', reason: tooLargeReason('file', size, maxSize), version }
    }
    const { body, mimeType } = await remote.download(id, signal)
    const byContent = screen.byContent(id, body)
    if (byContent) return skipSensitive(byContent, version)
    const document = {
      url: baseUrl && baseUrl + encodePath(id),
      body,
      // Where there is an extension, rclone has mostly guessed the type from it.
      mimeType: /\.\w+$/.test(id) || mimeType.endsWith('/octet-stream') ? undefined : mimeType,
      modified: modified || undefined,
      acl,
    }
    return { status: 'ok', version, document }
  }

  async function read(item: Item, call: QueueCall): Promise<Outcome> {
    const { id, version, data, refreshed } = item
    const exclusion = exclusionOf(id)
    if (exclusion) return { status: 'gone', reason: exclusion }
    const isFolder = id.endsWith('/')
    let details: Details = data
    if (refreshed || (!isFolder && !data)) {
      const listedAt = Date.now()
      const entry = await find(id, call)
      if (!entry) return { status: 'gone' }
      details = detailsOf(entry, listedAt)
    }
    if (isFolder) {
      await enqueueFolder(id.slice(0, -1), call)
      return { status: 'container' }
    }
    if (version && version === details.version) return { status: 'unchanged' }
    const byName = screen.byName(id)
    return byName ? skipSensitive(byName) : readFile(id, details, call.signal)
  }

  return {
    async check({ signal }) {
      const entries = await remote.list('', signal)
      // The right to list does not always bring the right to read.
      const [file] = entries
        .filter((entry) => !entry.IsDir && entry.Size <= maxSize && !exclusionOf(entry.Path))
        .filter((entry) => !screen.byName(entry.Path))
        .sort((one, other) => one.Size - other.Size)
      if (!file) return
      await remote.download(file.Path, signal).catch((cause) => {
        throw new Error(`it may list the folder, but not read ${file.Path}: ${cause.message}`)
      })
    },

    seed: (call) => enqueueFolder('', call),

    process(item, call) {
      item.declareAcl(acl)
      return read(item, call)
    },

    explain: (id) => ({ id, reason: exclusionOf(id) ?? screen.byName(id) }),

    close: () => remote.close(),
  }
}
