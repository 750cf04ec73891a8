import { closeSync, constants, fstatSync, openAsBlob, openSync, type Stats } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { fillFrom } from './disk.ts'
import { timeUntilAged } from './saving.ts'

const smallFile = 64 * 1024
const clockTick = 15
/** A file that changed within this time may well change again. */
const inUseFor = 600_000

/** The change time is there because no one can put it back, as they can the modification time. */
export function versionOf(stats: Stats, permissionStamp: string): string {
  return `${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}:${stats.ino}|${permissionStamp}`
}

/** The permission stamp inside a version. */
export function stampIn(version: string): string {
  return version.slice(version.indexOf('|') + 1)
}

/** What is known of a file before it is read. */
export interface Reading {
  /** It was seen to change again and again, as a log does. */
  isChanging?: boolean
  /** An earlier try failed, perhaps because it changed before a transformation had read it. */
  isRetry: boolean
}

/** A file's bytes. Those of a large file stay on disk until a transformation asks for them. */
export async function readBody(
  path: string | Buffer,
  stats: Stats,
  { isChanging, isRetry }: Reading,
): Promise<Blob | Buffer> {
  // A second edit within one tick of the file system's clock would leave the version as it is.
  const rest = timeUntilAged(stats, clockTick)
  if (rest > 0) await sleep(rest)

  // The flags keep out a link or a FIFO that has just taken the file's place.
  const file = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK)
  try {
    if (!isChanging) {
      // A Blob cannot be read once its file has changed.
      const mayChange = isRetry && timeUntilAged(stats, inUseFor) > 0
      const isLazy = stats.size > smallFile && !mayChange
      const body = await (isLazy ? openAsBlob(path) : readStart(file, stats.size))
      if (isSame(stats, fstatSync(file))) return body
    }
    const bytes = await readGrowing(file, stats)
    return isChanging ? wholeLines(bytes) : bytes
  } finally {
    closeSync(file)
  }
}

export const changedError = () => new Error('the file changed while it was being read')

function isSame(one: Stats, other: Stats): boolean {
  return one.ino === other.ino && one.size === other.size && one.ctimeMs === other.ctimeMs
}

async function readStart(file: number, size: number): Promise<Buffer> {
  const bytes = Buffer.allocUnsafe(size)
  let filled = 0
  while (filled < bytes.length) {
    const count = await fillFrom(file, bytes, filled)
    if (count === 0) throw changedError()
    filled += count
  }
  return bytes
}

/** What a file held at one moment. It throws if the file is rewritten, and not just added to. */
async function readGrowing(file: number, expected: Stats): Promise<Buffer> {
  const before = fstatSync(file)
  if (before.ino !== expected.ino || before.size < expected.size) throw changedError()
  const bytes = await readStart(file, before.size)
  const after = fstatSync(file)
  if (isSame(before, after)) return bytes
  if (after.size > before.size && bytes.equals(await readStart(file, before.size))) return bytes
  throw changedError()
}

/** Leaves out a last line that is still being written. */
function wholeLines(bytes: Buffer): Buffer {
  const end = bytes.lastIndexOf('\n') + 1
  if (end === 0) return bytes
  // In UTF-16LE, a line break has a second byte.
  return bytes.subarray(0, bytes[end] === 0 ? end + 1 : end)
}
