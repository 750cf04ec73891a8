import type { PathRules } from '../content/path-rules.ts'
import { CursorExpired } from '../errors.ts'
import type { ItemSpec } from '../item.ts'
import { batchesOf } from '../output/batches.ts'
import type { QueueService } from '../queue.ts'
import type { Position } from './cursor.ts'
import type { Drive, Entry, Page, Removal } from './service.ts'
import { Tree, versionOf } from './tree.ts'

const BATCH = 1000

export interface Seeding {
  queue: QueueService
  rules: PathRules
  acl: boolean
}

/** What a drive's feed or its listing says, with one entry for each id. */
interface Changes {
  entries: Map<string, Entry | Removal>
  cursor: string
}

const itemId = (drive: Drive, { id }: { id: string }) => `${drive.key}/${id}`
const isPresent = (entry: Entry | Removal): entry is Entry => !('removed' in entry)

async function readPages(drive: Drive, pages: AsyncIterable<Page>, queue: QueueService) {
  const entries: Changes['entries'] = new Map()
  let cursor: string | undefined
  for await (const page of pages) {
    for (const entry of page.entries) entries.set(entry.id, entry)
    cursor = page.cursor
    queue.heartbeat()
  }
  if (!cursor) throw new Error(`the listing of ${drive.name} ended before its last page`)
  // The root is listed with every change. `Position.root` tells whether it has changed itself.
  entries.delete(drive.rootId)
  return { entries, cursor }
}

/** Gives nothing if the cursor has expired. */
async function changesSince(drive: Drive, cursor: string, queue: QueueService) {
  try {
    return await readPages(drive, drive.changes(cursor), queue)
  } catch (error) {
    if (!(error instanceof CursorExpired)) throw error
    queue.heartbeat()
    return undefined
  }
}

/**
 * A feed need not name the files of a folder that has gone, nor say that it was a folder. So a removal
 * of unknown kind counts as one, unless it has a document.
 */
async function mayHaveLostFolder(drive: Drive, { entries }: Changes, queue: QueueService) {
  const removals = [...entries.values()].filter((entry) => !isPresent(entry))
  if (removals.some(({ isFolder }) => isFolder)) return true
  const ids = removals.filter((one) => one.isFolder === undefined).map((one) => itemId(drive, one))
  for (const batch of batchesOf(ids, BATCH, () => 1)) {
    if ((await queue.findDocuments(batch)).length < batch.length) return true
  }
  return false
}

/** The feed outranks the listing, which may come from an index that lags behind. */
async function enqueueFiles(
  drive: Drive,
  listing: Changes | undefined,
  changes: Changes | undefined,
  { queue, rules, acl }: Seeding,
): Promise<void> {
  const byId = new Map([...(listing?.entries ?? []), ...(changes?.entries ?? [])])
  const entries = [...byId.values()]
  const tree = new Tree(drive, entries.filter(isPresent), queue.heartbeat)

  async function itemOf(entry: Entry | Removal): Promise<ItemSpec> {
    const id = itemId(drive, entry)
    if (!isPresent(entry)) return { id, gone: true }
    const path = await tree.pathOf(entry)
    // It may have moved out of the job's scope.
    if (rules(path)) return { id, gone: true }
    // With no version, `process` compares the file with its copy before it downloads anything.
    if (changes?.entries.has(entry.id)) return { id, data: { path } }
    const access = acl ? await tree.listedAccess(entry) : undefined
    const version = acl && !access ? undefined : versionOf(entry.version, access)
    return { id, data: { path }, version }
  }

  const files = entries.filter(({ isFolder }) => !isFolder)
  for (const batch of batchesOf(files, BATCH, () => 1)) {
    const items: ItemSpec[] = []
    for (const file of batch) items.push(await itemOf(file))
    // Without a feed, either nothing is indexed yet, or the run deletes what it does not list.
    await queue.enqueue(changes ? items : items.filter(({ gone }) => !gone))
  }
}

/**
 * Enqueues what has changed since `before`, and returns the new positions. A feed names a folder
 * that was moved or shared, but not the files below it, so that drive is listed again. Where files
 * may have gone unreported, every drive is, since only a whole listing can show that.
 */
export async function seedDrives(drives: Drive[], before: Map<string, Position>, seeding: Seeding) {
  const { queue, acl } = seeding
  const feeds = new Map<Drive, Changes | undefined>()
  const keys = new Set(drives.map(({ key }) => key))
  let listsAll = before.size === 0 || [...before.keys()].some((key) => !keys.has(key))
  for (const drive of drives) {
    const position = before.get(drive.key)
    if (!position) continue
    const changes = await changesSince(drive, position.cursor, queue)
    feeds.set(drive, changes)
    listsAll ||= !changes || (await mayHaveLostFolder(drive, changes, queue))
  }

  const after = new Map<string, Position>()
  for (const drive of drives) {
    const changes = feeds.get(drive)
    const rootAccess = acl ? await new Tree(drive).accessOf(drive.rootId) : undefined
    queue.heartbeat()
    const root = versionOf(drive.name, rootAccess)
    const hasFolder = [...(changes?.entries.values() ?? [])].some(({ isFolder }) => isFolder)
    // A root whose permissions are refused may have other ones than before.
    const isSameRoot = root === before.get(drive.key)?.root && (!acl || rootAccess !== undefined)
    if (changes && !listsAll && !hasFolder && isSameRoot) {
      await enqueueFiles(drive, undefined, changes, seeding)
      after.set(drive.key, { cursor: changes.cursor, root })
      continue
    }
    const listing = await readPages(drive, drive.list(), queue)
    await enqueueFiles(drive, listing, changes, seeding)
    // The listing's own cursor would pass over what was deleted since the feed was read.
    after.set(drive.key, { cursor: (changes ?? listing).cursor, root })
  }
  if (listsAll) await queue.removeNotInQueue()
  return after
}
