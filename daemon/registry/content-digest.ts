import { createHash } from 'node:crypto'
import { createReadStream } from 'node:fs'
import { relative } from 'node:path'
import { DIGEST_LENGTH } from '../digest.ts'
import { statOf } from './discover.ts'

/** Hashes files by content and by their paths from `base`, so that a move or a touch changes nothing. */
export async function contentDigest(base: string, files: string[]): Promise<string> {
  const hash = createHash('sha256')
  const stats = await Promise.all(files.map(statOf))
  for (const [index, file] of files.entries()) {
    hash.update(`${relative(base, file)}\0`)
    if (!stats[index]?.isFile()) continue
    try {
      for await (const chunk of createReadStream(file)) hash.update(chunk)
    } catch (error) {
      // No plugin can read such a file either.
      const { code } = error as NodeJS.ErrnoException
      if (code !== 'EACCES' && code !== 'ENOENT') throw error
    }
  }
  return hash.digest('base64url').slice(0, DIGEST_LENGTH)
}
