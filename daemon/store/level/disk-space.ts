import { readdir, rm, stat, statfs, writeFile } from 'node:fs/promises'
import { join } from 'node:path'

/** Enough for a commit, and small enough to write on every check. */
const PROBE = Buffer.alloc(64 * 1024)

/** Opening a database turns its logs into tables, which are no larger. */
async function sizeOfLogs(folder: string): Promise<number> {
  const logs = (await readdir(folder)).filter((name) => name.endsWith('.log'))
  const sizes = await Promise.all(logs.map(async (name) => (await stat(join(folder, name))).size))
  return sizes.reduce((sum, size) => sum + size, 0)
}

/** A file is really written, since only that shows a quota, a read-only disk or a lack of inodes. */
export async function checkRoom(folder: string, toReopen: boolean): Promise<void> {
  const file = join(folder, 'PROBE')
  await writeFile(file, PROBE, { flush: true }).finally(() =>
    rm(file, { force: true }).catch(() => {}),
  )
  if (!toReopen) return
  const { bavail, bfree, bsize } = await statfs(folder)
  const free = (process.getuid?.() === 0 ? bfree : bavail) * bsize
  const needed = (await sizeOfLogs(folder)) + PROBE.length
  if (free < needed) {
    throw new Error(
      `no space left in ${folder}: it needs ${Math.ceil((needed - free) / 1e6)} MB more`,
    )
  }
}
