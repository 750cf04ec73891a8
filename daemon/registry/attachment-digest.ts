import { contentDigest } from './content-digest.ts'
import { allFilesAt } from './walk.ts'

/**
 * What tools keep beside files, and change when no file has: git's folder, Finder's notes, vim's
 * swap files, and the dated folders that the files of a Kubernetes volume link into.
 */
const BOOKKEEPING = /^(\.git|\.DS_Store|\..+\.sw[a-p]|\.\..+)$/

/** Hashes an attached file or folder. A plugin may read anything in it, whatever its name. */
export async function attachmentDigest(path: string): Promise<string> {
  const rules = { leavesOut: (name: string) => BOOKKEEPING.test(name), followsLinks: true }
  return contentDigest(path, await allFilesAt(path, rules))
}
