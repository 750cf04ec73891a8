import { spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { StopRun } from 'trawld/sdk'
import type { Address } from './address.ts'
import type { Options } from './options.ts'

const KEPT_ERROR_LENGTH = 1000

/** Refusals that no retry would mend. Trying a password again could also lock the account. */
const ADVICE: [RegExp, string][] = [
  [/NT_STATUS_(LOGON_FAILURE|WRONG_PASSWORD|NO_SUCH_USER)/, '`username` or `password` was refused'],
  [/NT_STATUS_(ACCOUNT|PASSWORD|INVALID_LOGON|LOGON_TYPE)_\w+/, 'the account may not sign in'],
  [/NT_STATUS_BAD_NETWORK_NAME/, 'the server has no such share'],
  [
    /tree connect failed: NT_STATUS_ACCESS_DENIED/,
    "give the account Read in the share's permissions",
  ],
  [/unknown option/i, "Samba's programs must be of version 4.15 or later"],
]

interface Run {
  signal: AbortSignal
  input?: string
  cwd?: string
  /** Called whenever the program has printed more. */
  onOutput?(): void
}

/** Runs Samba's client programs. Each run is one connection, and never involves a shell. */
export class Programs {
  constructor(
    private readonly address: Address,
    private readonly options: Options,
  ) {}

  /**
   * Gives smbclient's answer to each command. It holds its output back until it ends or has a
   * buffer full, so it cannot be kept running: it gets all its commands at once.
   */
  async *smbclient(commands: string[], run: Run): AsyncGenerator<string> {
    const marker = newMarker()
    const input = ['', ...commands].map((command) => `${command}\n${marker}\n`).join('')
    const args = [this.#service, `--port=${this.address.port}`]
    const answers = this.#run(
      'smbclient',
      args,
      { ...run, input },
      `${marker}: command not found\n`,
    )
    // What comes before the first command is a greeting.
    let isGreeting = true
    for await (const answer of answers) {
      if (!isGreeting) yield answer
      isGreeting = false
    }
  }

  /** Gives rpcclient's answer to each command. */
  async rpcclient(commands: string[], signal: AbortSignal): Promise<string[]> {
    if (commands.length === 0) return []
    const marker = newMarker()
    const script = commands.map((command) => `${command};${marker}`).join(';')
    const args = [this.address.host, `--port=${this.address.port}`, `--command=${script}`]
    const answers = this.#run('rpcclient', args, { signal }, `command not found: ${marker}\n`)
    return allOf(answers, commands.length)
  }

  /** The permissions of the share's top folder, which no listing shows. It can use only port 445. */
  async smbcacls(signal: AbortSignal): Promise<string> {
    const answers = this.#run('smbcacls', [this.#service, '\\', '--numeric'], { signal })
    return (await allOf(answers, 1)).join()
  }

  get #service(): string {
    return `//${this.address.host}/${this.address.share}`
  }

  /** Yields the output before each `separator`, or else all of it. It throws after the last one. */
  async *#run(
    program: string,
    args: string[],
    { signal, input, cwd, onOutput }: Run,
    separator?: string,
  ): AsyncGenerator<string> {
    signal.throwIfAborted()
    const { username, password, encrypt } = this.options
    const common = [
      `--user=${username}`,
      `--client-protection=${encrypt ? 'encrypt' : 'sign'}`,
      '--option=client min protocol=SMB2',
      '--option=unix charset=UTF-8',
      '--debuglevel=0',
    ]
    // Other users can read a command line, but not an environment.
    const { PASSWD_FD: _, PASSWD_FILE: __, ...inherited } = process.env
    const env = { ...inherited, PASSWD: password, TZ: 'UTC', LC_ALL: 'C' }
    const child = spawn(program, [...args, ...common], { env, cwd, signal })
    const ended = new Promise<Error | number | null>((resolve) => {
      child.on('error', resolve).on('close', resolve)
    })
    // A closed pipe means that it has ended, which `ended` reports.
    child.stdin.on('error', () => {}).end(input)
    let stderr = ''
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      stderr = (stderr + text).slice(-KEPT_ERROR_LENGTH)
    })

    try {
      const { rest, count } = yield* split(child.stdout.setEncoding('utf8'), separator, onOutput)
      const status = await ended
      signal.throwIfAborted()
      if (status instanceof Error) {
        throw new StopRun(`cannot run ${program}; install Samba's client (${status.message})`)
      }
      if (!separator && status === 0) return yield rest
      // Once it has connected, its output holds files' names, which must not pass for a refusal.
      if (count > 0) throw new Error(`${program} ended before it had answered`)
      throw this.#failure(`${rest.slice(-KEPT_ERROR_LENGTH)} ${stderr}`)
    } finally {
      child.kill()
    }
  }

  #failure(output: string): Error {
    const words = output.replace(/[\s\p{Cc}]+/gu, ' ').trim() || 'no reason was given'
    const advice = ADVICE.find(([sign]) => sign.test(words))?.[1]
    if (advice) return new StopRun(`${this.#service}: ${advice} (${words})`)
    return new Error(`${this.#service}: ${words}`)
  }
}

/** An unknown command, whose refusal shows where an answer ends. It is random, so no file's name can imitate it. */
const newMarker = () => `end${randomBytes(12).toString('hex')}`

async function* split(chunks: AsyncIterable<string>, separator?: string, onChunk?: () => void) {
  let earlier = ''
  let latest = ''
  let count = 0
  for await (const chunk of chunks) {
    onChunk?.()
    const pieces = separator ? (latest + chunk).split(separator) : [latest + chunk]
    const open = pieces.pop() ?? ''
    for (const piece of pieces) {
      count++
      yield earlier + piece
      earlier = ''
    }
    // Only the end of a long answer is searched again.
    const cut = Math.max(0, open.length - (separator?.length ?? 0))
    earlier += open.slice(0, cut)
    latest = open.slice(cut)
  }
  return { rest: earlier + latest, count }
}

/** Takes `count` answers, and ends the program. */
export async function allOf(answers: AsyncIterable<string>, count: number): Promise<string[]> {
  const all: string[] = []
  for await (const answer of answers) {
    if (all.push(answer) === count) break
  }
  return all
}
