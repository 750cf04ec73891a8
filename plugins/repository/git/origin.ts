import { createHash } from 'node:crypto'
import { mkdir, readdir, realpath, rm } from 'node:fs/promises'
import { join } from 'node:path'
import type { PluginContext } from 'trawld/sdk'
import { accessTo, type Login } from './access.ts'
import { type RunOptions, run } from './command.ts'

/** The options that say which branch to read, and from where. */
export interface OriginOptions extends Login {
  url?: string
  path?: string
  branch?: string
}

/** A repository on this machine that has the branch's files. */
export interface Origin {
  folder: string
  /** Brings the folder up to date, and resolves to the branch's commit. */
  head(options: RunOptions): Promise<string>
  /** Throws unless the branch can be reached. */
  check(options: RunOptions): Promise<unknown>
}

export async function openOrigin(options: OriginOptions, context: PluginContext): Promise<Origin> {
  const ref = options.branch ? `refs/heads/${options.branch}` : 'HEAD'
  if (options.url) return mirror(options.url, ref, options, context)
  const path = options.path ?? ''
  return local(await realpath(path).catch(() => path), ref)
}

/** The commit that a name stands for; nothing if the repository has none such. */
export async function commitOf(folder: string, name: string, options: RunOptions) {
  const args = ['rev-list', '--max-count=1', '--ignore-missing', '--end-of-options', name, '--']
  return (await run(folder, args, options)) || undefined
}

function local(folder: string, ref: string): Origin {
  async function head(options: RunOptions): Promise<string> {
    const commit = await commitOf(folder, ref, options).catch((error: Error) => {
      error.message = `cannot read the repository ${folder}: ${error.message}`
      throw error
    })
    if (!commit) throw new Error(`the repository ${folder} has no commit at ${ref}`)
    return commit
  }
  return { folder, head, check: head }
}

/** A bare copy of the branch's newest commit, without its history, in the data directory. */
function mirror(url: string, ref: string, options: OriginOptions, context: PluginContext): Origin {
  const name = createHash('sha256').update(`${context.job}\n${url}\n${ref}`).digest('hex')
  const folder = join(context.dataDir, 'git', name.slice(0, 32))
  const tip = 'refs/trawld/tip'

  async function connect(args: string[], call: RunOptions): Promise<string> {
    const access = await accessTo(url, folder, options, context.network)
    return run(folder, args, { ...call, ...access })
  }

  async function fetchTip(call: RunOptions): Promise<string> {
    try {
      return await fetchInto([], call)
    } catch (error) {
      // A repository's hash function is fixed when it is made, and must be the server's.
      const format = /mismatched algorithms: .*server (sha\d+)/.exec((error as Error).message)?.[1]
      if (!format) throw error
      await rm(folder, { recursive: true, force: true })
      return fetchInto([`--object-format=${format}`], call)
    }
  }

  async function fetchInto(initFlags: string[], call: RunOptions): Promise<string> {
    await mkdir(folder, { recursive: true, mode: 0o700 })
    // No one else is writing here, so any lock was left by a crash.
    const files = await readdir(folder)
    const locks = [...files.filter((file) => file.endsWith('.lock')), `${tip}.lock`]
    for (const lock of locks) await rm(join(folder, lock), { force: true })
    await run(folder, ['init', '--bare', '--template=', ...initFlags], call)
    await connect(
      ['fetch', '--depth=1', '--no-tags', '--progress', '--', url, `+${ref}:${tip}`],
      call,
    )
    return run(folder, ['rev-parse', tip], call)
  }

  return {
    folder,
    // An update of the state runs in one runner at a time.
    head: (call) => context.state.update<string>(`tip:${name}`, () => fetchTip(call)),
    async check(call) {
      await mkdir(folder, { recursive: true, mode: 0o700 })
      const found = await connect(['ls-remote', '--', url, ref], call)
      if (!found) throw new Error(`the repository ${url} has no commit at ${ref}`)
    },
  }
}
