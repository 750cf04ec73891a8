import { closeSync, constants, openAsBlob, openSync, type Stats } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { fillFrom } from './disk.ts'

const smallFile = 64 * 1024

/** The body of a file that cannot be opened. Whatever reads it gets the reason. */
export class UnreadableBlob extends Blob {
  constructor(reason: unknown) {
    super(['?'])
    const fail = () => {
      throw reason
    }
    Object.assign(this, { arrayBuffer: fail, bytes: fail, slice: fail, stream: fail, text: fail })
  }
}

/** The change time is there because no one can put it back, as they can the modification time. */
export function versionOf(stats: Stats, permissionStamp: string): string {
  return `${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}:${stats.ino}|${permissionStamp}`
}

/** The permission stamp inside a version. */
export function stampIn(version: string): string {
  return version.slice(version.indexOf('|') + 1)
}

/** A file's bytes. Those of a large file stay on disk until a transformation asks for them. */
export async function readBody(path: string | Buffer, stats: Stats): Promise<Blob | Buffer> {
  // A second edit within one tick of the file system's clock would leave the version as it is.
  const tick = stats.ctimeMs % 1000 === 0 ? 2000 : 15
  const age = Date.now() - stats.ctimeMs
  if (Math.abs(age) < tick) await sleep(tick - age)

  // The flags keep out a link or a FIFO that has just taken the file's place.
  const file = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK)
  try {
    if (stats.size > smallFile) return await openAsBlob(path)
    const bytes = Buffer.allocUnsafe(stats.size)
    let filled = 0
    while (filled < bytes.length) {
      const count = await fillFrom(file, bytes, filled)
      if (count === 0) throw new Error(`${path} shrank while it was being read`)
      filled += count
    }
    return bytes
  } finally {
    closeSync(file)
  }
}
