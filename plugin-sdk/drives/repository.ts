import { CredentialScreen, skipSensitive } from '../content/credentials/screen.ts'
import { createNameTest, createPathRules } from '../content/path-rules.ts'
import { tooLargeReason } from '../content/sizes.ts'
import type { PluginContext } from '../context.ts'
import type { RawDocument } from '../document.ts'
import { RetryLater, StopRun } from '../errors.ts'
import type { QueueCall, Repository } from '../instances.ts'
import type { Item, Outcome } from '../item.ts'
import type { QueueService } from '../queue.ts'
import { packCursor, unpackCursor } from './cursor.ts'
import { isRefusal } from './refusals.ts'
import { seedDrives } from './seed.ts'
import type { Access, Drive, DriveOptions, Entry } from './service.ts'
import { levelOf, Tree, versionOf } from './tree.ts'

const ITEM_ID = /^([^/]+)\/([^/]+)(\/comments)?$/

const asksForPause = (error: unknown) => error instanceof RetryLater && error.pauseBin

/** Comments that are refused count too: their own item then fails, and the file is still indexed. */
async function mayHaveComments(drive: Drive, file: Entry): Promise<boolean> {
  try {
    return Boolean(await drive.comments?.(file))
  } catch (error) {
    if (isRefusal(error)) return true
    throw error
  }
}

/** A file that is about to be read, and what its document has beside the content. */
interface Reading {
  drive: Drive
  file: Entry
  path: string
  version: string
  document: RawDocument
}

/** Keeps a job in step with the drives that `findDrives` gives. An item's id is `drive/file`. */
export function createDriveRepository(
  findDrives: (heartbeat: () => void) => Promise<Drive[]>,
  options: DriveOptions,
  context: PluginContext,
): Repository {
  const { acl, maxSize } = options
  const rules = createPathRules(options)
  const screen = new CredentialScreen(context, createNameTest(options))
  let known = new Map<string, Drive>()
  let finding: Promise<Drive[]> | undefined
  /** The queues of the calls that wait for `finding`. Each call has a time limit of its own. */
  const waiting = new Set<QueueService>()

  function heartbeat(): void {
    for (const queue of waiting) queue.heartbeat()
  }

  function refreshDrives(queue: QueueService): Promise<Drive[]> {
    waiting.add(queue)
    finding ??= findDrives(heartbeat)
      .then((drives) => {
        known = new Map(drives.map((drive) => [drive.key, drive]))
        return [...known.values()]
      })
      .finally(() => {
        finding = undefined
        waiting.clear()
      })
    return finding
  }

  async function readFile(id: string, reading: Reading): Promise<Outcome> {
    const { drive, file, path, version, document } = reading
    const byName = screen.byName(path)
    if (byName) return skipSensitive(byName, version)
    if (file.size !== undefined && file.size > maxSize) {
      return { status: 'skipped', reason: tooLargeReason('file', file.size, maxSize), version }
    }
    const body = await drive.download(file)
    if (!(body instanceof Blob)) return { status: 'skipped', ...body, version }
    const byContent = await screen.byBlob(path, body)
    if (byContent) return skipSensitive(byContent, version)
    const links = (await mayHaveComments(drive, file))
      ? [{ id: `${id}/comments`, version, data: { path } }]
      : []
    // This is what a service says of a type that it does not know.
    const mimeType = body.type.includes('/octet-stream') ? undefined : body.type
    return { status: 'ok', version, links, document: { ...document, body, mimeType } }
  }

  async function readComments({ drive, file, version, document }: Reading): Promise<Outcome> {
    const text = await drive.comments?.(file)
    if (!text) return { status: 'gone' }
    const title = `Comments on ${file.name}`
    return { status: 'ok', version, document: { ...document, title, text } }
  }

  async function process(item: Item, { signal, queue }: QueueCall): Promise<Outcome> {
    const [, key = '', fileId = '', isComments] = ITEM_ID.exec(item.id) ?? []
    if (key && !known.has(key)) await refreshDrives(queue)
    const drive = known.get(key)
    if (!drive) return { status: 'gone', reason: "it is in none of the job's drives" }

    let file: Entry | undefined
    let access: Access | undefined
    try {
      file = await drive.find(fileId)
      if (!file || file.isFolder) return { status: 'gone' }
      if (acl) access = file.access ?? (await drive.access(fileId))
    } catch (error) {
      signal.throwIfAborted()
      // If the file answered and its permissions did not, they may have changed. If the file did not
      // answer either, that is an outage and its copy stays, unless the service refused it.
      const isUnreadable = file ? !asksForPause(error) : isRefusal(error)
      if (!acl || !isUnreadable || error instanceof StopRun) throw error
      const reason = `its permissions cannot be read, so no one may find it: ${Object(error).message}`
      return { status: 'failed', reason, acl: [levelOf([])], code: Object(error).code }
    }

    const levels = access && [levelOf(isComments ? access.commenters : access.readers)]
    item.declareAcl(levels)
    const listedPath: string | undefined = item.refreshed ? undefined : item.data?.path
    const path = listedPath ?? (await new Tree(drive).pathOf(file))
    const exclusion = rules(path)
    if (exclusion) return { status: 'gone', reason: exclusion }
    const version = versionOf(file.version, access)
    if (version === item.version && !item.refreshed) return { status: 'unchanged' }
    const { name: title, url, modified, author } = file
    const document = { title, url, modified, acl: levels, fields: { path, author } }
    const reading = { drive, file, path, version, document }
    return isComments ? readComments(reading) : readFile(item.id, reading)
  }

  return {
    process,
    async seed({ queue, cursor }) {
      const drives = await refreshDrives(queue)
      const positions = await seedDrives(drives, unpackCursor(cursor), { queue, rules, acl })
      const packed = packCursor(positions)
      if (!packed) {
        context.log.warn(
          `the cursors of ${drives.length} drives are too large to store, so every run lists them all; divide them among jobs`,
        )
      }
      return { cursor: packed ?? packCursor(new Map()) }
    },
  }
}
