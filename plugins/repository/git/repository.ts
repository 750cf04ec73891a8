import type { ItemSpec, Outcome, PluginContext, Repository } from 'trawld/sdk'
import {
  CredentialScreen,
  createNameTest,
  createPathRules,
  type PathOptions,
  skipSensitive,
  tooLargeReason,
} from 'trawld/sdk/content'
import { BlobReader, type GitBlob } from './blobs.ts'
import { createCursors, objectId } from './cursor.ts'
import { differences } from './difference.ts'
import { commitOf, type OriginOptions, openOrigin } from './origin.ts'

export interface GitOptions extends OriginOptions, PathOptions {
  maxSize: number
  baseUrl?: string
}

const batchSize = 1000
const lfsPointer = 'version https://git-lfs.github.com/spec/v1\n'
const notOnBranch = 'the branch has no regular file at this path'

export async function createGit(options: GitOptions, context: PluginContext): Promise<Repository> {
  const origin = await openOrigin(options, context)
  const exclusionOf = createPathRules(options)
  const screen = new CredentialScreen(context, createNameTest(options))
  const blobs = new BlobReader(origin.folder, options.maxSize)
  const cursors = createCursors(context)

  // Callers that come during a fetch share it.
  let fetching: Promise<string> | undefined
  function head(signal: AbortSignal): Promise<string> {
    fetching ??= origin.head({ signal }).finally(() => {
      fetching = undefined
    })
    return fetching
  }

  /** The blob that a commit has at a path. */
  async function lookUp(
    path: string,
    commit: string,
    signal: AbortSignal,
  ): Promise<string | undefined> {
    if (/(^|\/)\.{0,2}(\/|$)|\0/.test(path)) return undefined
    // Git cannot be asked by name for a path that is not UTF-8.
    const filter = path.includes('\uFFFD') ? undefined : path
    const comparison = { to: commit, path: filter, signal }
    for await (const found of differences(origin.folder, comparison)) {
      if (found.path === path) return found.blob
    }
    return undefined
  }

  function outcomeOf(path: string, version: string, { size, pieces }: GitBlob): Outcome {
    if (!pieces) {
      const reason = tooLargeReason('file', size, options.maxSize)
      return { status: 'skipped', reason, version }
    }
    const body = Buffer.concat(pieces)
    const credential = screen.byName(path) ?? screen.byContent(path, body)
    if (credential) return skipSensitive(credential, version)
    if (size < 1024 && body.indexOf(lfsPointer) === 0) {
      return { status: 'skipped', reason: 'the file is kept in Git LFS', version }
    }
    const encodedPath = path.split('/').map(encodeURIComponent).join('/')
    const url = options.baseUrl?.replace(/\/?$/, '/').concat(encodedPath)
    return { status: 'ok', version, document: { body, ...(url && { url }) } }
  }

  return {
    check: ({ signal }) => origin.check({ signal }),

    async seed({ queue, cursor, signal }) {
      const to = await origin.head({ signal, onProgress: queue.heartbeat })
      const base = await cursors.baseOf(cursor)
      const from = base && (await commitOf(origin.folder, base, { signal }))
      const next = await cursors.moveTo(to)

      let batch: ItemSpec[] = []
      for await (const { path, blob } of differences(origin.folder, { from, to, signal })) {
        if (exclusionOf(path)) continue
        if (blob) batch.push({ id: path, version: blob, data: blob })
        else if (from) batch.push({ id: path, gone: true })
        if (batch.length < batchSize) continue
        await queue.enqueue(batch)
        batch = []
      }
      await queue.enqueue(batch)
      if (!from) await queue.removeNotInQueue()
      return { cursor: next }
    },

    async process(item, { signal }) {
      const reason = exclusionOf(item.id)
      if (reason) return { status: 'gone', reason }
      if (!item.refreshed && objectId.test(item.data)) {
        // This fails where the mirror is another daemon's, or the blob has been pruned.
        const listed = await blobs.read(item.data).catch(() => undefined)
        if (listed) return outcomeOf(item.id, item.data, listed)
      }
      // A fetch that is under way may have begun before the push.
      if (item.refreshed) await fetching?.catch(() => {})
      const commit = await head(signal)
      await cursors.moveTo(commit)
      const id = await lookUp(item.id, commit, signal)
      if (!id) return { status: 'gone', reason: notOnBranch }
      if (id === item.version) return { status: 'unchanged' }
      const blob = await blobs.read(id)
      if (!blob) throw new Error(`the repository lacks the content of ${item.id} (${id})`)
      return outcomeOf(item.id, id, blob)
    },

    async explain(target, { signal }) {
      const id = target.replace(/^\.?\//, '')
      const reason = exclusionOf(id) ?? screen.byName(id)
      if (reason) return { id, reason }
      const blob = await lookUp(id, await head(signal), signal)
      return { id, reason: blob ? undefined : notOnBranch }
    },

    close: () => blobs.close(),
  }
}
