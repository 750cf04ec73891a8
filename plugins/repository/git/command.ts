import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process'
import { dirname } from 'node:path'
import { StopRun } from 'trawld/sdk'

/** How to run one git command. */
export interface RunOptions {
  signal?: AbortSignal
  /** Settings and variables go through the environment, where other users cannot read them. */
  settings?: [name: string, value: string][]
  env?: Record<string, string>
  /** Called whenever git reports progress. */
  onProgress?(): void
}

/** A running git command. */
export interface Command {
  child: ChildProcessWithoutNullStreams
  /** Resolves when git has ended, to an error in git's own words if it failed. */
  ended: Promise<Error | undefined>
}

/** What a hook or a shell may have set to point git at some other repository. */
const redirecting = /^GIT_(DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|COMMON_DIR|NAMESPACE)$/

function environment(folder: string, { settings = [], env }: RunOptions): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !redirecting.test(name))
  const first = Number(process.env.GIT_CONFIG_COUNT ?? 0)
  const given = settings.flatMap(([name, value], index) => [
    [`GIT_CONFIG_KEY_${first + index}`, name],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ])
  return {
    ...Object.fromEntries([...inherited, ...given]),
    ...env,
    GIT_CONFIG_COUNT: String(first + settings.length),
    // Otherwise a folder that is no repository would stand for the one around it.
    GIT_CEILING_DIRECTORIES: dirname(folder),
    GIT_ALLOW_PROTOCOL: 'file:git:http:https:ssh',
    GIT_LITERAL_PATHSPECS: '1',
    GIT_TERMINAL_PROMPT: '0',
    LC_ALL: 'C',
  }
}

/** Starts git in a folder. */
export function start(folder: string, args: string[], options: RunOptions = {}): Command {
  const { signal } = options
  signal?.throwIfAborted()
  // The folder was named, not come upon, which is all that this setting is there to refuse.
  const place = ['-c', 'safe.bareRepository=all', '-C', folder]
  // In a session of its own, ssh has no terminal to prompt on, and git ends with its helpers.
  const child = spawn('git', [...place, ...args], {
    env: environment(folder, options),
    detached: true,
    windowsHide: true,
  })
  const abort = () => stop(child)
  signal?.addEventListener('abort', abort)

  let complaint = ''
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    complaint = (complaint + text).slice(-2000)
    options.onProgress?.()
  })
  // A closed pipe means that git has ended, which `ended` reports.
  child.stdin.on('error', () => {})
  const ended = new Promise<Error | undefined>((resolve) => {
    child.on('error', (cause) => {
      resolve(new StopRun(`cannot run git; is it installed? (${cause.message})`, { cause }))
    })
    child.on('close', (status) => {
      signal?.removeEventListener('abort', abort)
      if (status === 0) resolve(undefined)
      else resolve(signal?.aborted ? signal.reason : failure(args, folder, complaint))
    })
  })
  return { child, ended }
}

/** Ends a command that is still running, with the helpers that it started. */
export function stop(child: ChildProcessWithoutNullStreams): void {
  if (!child.pid || child.exitCode !== null || child.signalCode !== null) return
  try {
    process.kill(-child.pid)
  } catch {
    // Windows has no process groups.
    child.kill()
  }
}

/** Runs git to its end, and resolves to its short output. */
export async function run(folder: string, args: string[], options?: RunOptions): Promise<string> {
  const { child, ended } = start(folder, args, options)
  child.stdin.end()
  const output = await child.stdout.toArray()
  const error = await ended
  if (error) throw error
  return Buffer.concat(output).toString().trim()
}

/** Refusals by ssh, which no retry would mend. The first that matches is the cause. */
const sshAdvice: [RegExp, string][] = [
  [
    /Host key for .* has changed|IDENTIFICATION HAS CHANGED/,
    "the server's host key has changed; if that is expected, remove the old one with ssh-keygen -R and add the new one",
  ],
  [
    /Host key verification failed/,
    "the server is not in known_hosts of the daemon's user; add it with ssh-keyscan, and check its fingerprint",
  ],
  [
    /Permission denied \(.*?\)/,
    "the daemon's user has no key that the server accepts; a key with a passphrase must be in ssh-agent",
  ],
]

function failure(args: string[], folder: string, complaint: string): Error {
  const lines = complaint.split(/[\r\n]+/).filter((line) => line && !/\d% \(|, done\.$/.test(line))
  const words = lines.join(' ').replace(/\p{Cc}/gu, '') || `it gave no reason, in ${folder}`
  for (const [pattern, advice] of sshAdvice) {
    const refusal = pattern.exec(words)?.[0]
    if (refusal) return new StopRun(`git ${args[0]} failed: ${refusal}: ${advice}`)
  }
  const message = `git ${args[0]} failed: ${words}`
  // Trying a refused password again could lock the account.
  const isRefusal = /Authentication failed|could not read Username/.test(words)
  return isRefusal ? new StopRun(message) : new Error(message)
}
