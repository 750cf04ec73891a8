import { existsSync } from 'node:fs'
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { Level } from 'level'
import { PRIVATE_FOLDER, setMode } from '../../../plugin-sdk/output/modes.ts'
import { messageOf, TrawldError } from '../../errors.ts'
import { KvStore } from '../kv/kv-store.ts'
import type { Store } from '../store.ts'
import { checkRoom } from './disk-space.ts'
import { type Database, levelKeyspace } from './level-keyspace.ts'

/** What LevelDB says of a file that is garbled or missing. */
const DAMAGE = /corrupt|no such file/i

function damaged(folder: string, cause: string): TrawldError {
  const remedy =
    'Move that folder aside, then load a backup with "trawld restore <file>", or run the jobs afresh.'
  return new TrawldError('store_damaged', `the store in ${folder} is damaged: ${cause}\n${remedy}`)
}

/**
 * LevelDB skips a garbled part of its log, and says so only in its own notes, which the next opening
 * replaces. So the finding is kept until someone has seen it. A log that a kill cut short is no fault.
 */
async function refuseIfWritesWereDropped(folder: string): Promise<void> {
  const marker = join(folder, 'DAMAGED')
  // Another process that tries the lock moves the notes aside for a moment.
  const notes = await readFile(join(folder, 'LOG'), 'utf8').catch(() => '')
  const [finding] = /dropping \d+ bytes.*/.exec(notes) ?? []
  if (finding) await writeFile(marker, `${finding}\n`, { flush: true })
  if (!existsSync(marker)) return
  const error = damaged(folder, 'part of its log was garbled, so some of its last changes are lost')
  error.message += `\nIf the cause was a power cut, nothing that was synced is lost: remove ${marker} to go on.`
  throw error
}

/** Opens or creates the store in `folder`. Resolves to nothing if another process holds it. */
export async function openLevelStore(folder: string): Promise<Store | undefined> {
  // LevelDB would take this for a new store, and delete the files that hold the data.
  const names = await readdir(folder).catch((): string[] => [])
  if (!names.includes('CURRENT') && names.some((name) => /^\d+\.(ldb|log)$/.test(name))) {
    throw damaged(folder, 'its CURRENT file is missing')
  }

  // LevelDB makes its files readable by all, so the folder shuts others out. It reports a failure.
  await mkdir(folder, { recursive: true, mode: PRIVATE_FOLDER }).catch(() => {})
  setMode(folder)

  const db = new Level(folder, { writeBufferSize: 16 << 20, cacheSize: 16 << 20 })
  try {
    await db.open()
    await refuseIfWritesWereDropped(folder)
    return await KvStore.open(
      levelKeyspace(db as Database, (toReopen) => checkRoom(folder, toReopen)),
    )
  } catch (error) {
    await db.close()
    if (error instanceof TrawldError) throw error
    const cause = (error as Error).cause ?? error
    if ((cause as { code?: string }).code === 'LEVEL_LOCKED') return undefined
    if (DAMAGE.test(messageOf(cause))) throw damaged(folder, messageOf(cause))
    throw new TrawldError('store_unavailable', `cannot open the store in ${folder}`, { cause })
  }
}
