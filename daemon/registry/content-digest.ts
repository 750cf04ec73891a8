import { createHash } from 'node:crypto'
import { createReadStream } from 'node:fs'
import { stat } from 'node:fs/promises'
import { relative } from 'node:path'
import { DIGEST_LENGTH } from '../digest.ts'

/** Hashes files by content and by their paths from `base`, so that a move or a touch changes nothing. */
export async function contentDigest(base: string, files: string[]): Promise<string> {
  const hash = createHash('sha256')
  for (const file of files) {
    hash.update(`${relative(base, file)}\0`)
    const found = await stat(file).catch(() => undefined)
    if (!found?.isFile()) continue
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
