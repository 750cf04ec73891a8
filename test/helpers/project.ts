import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { builtPath } from '../../daemon/installation.ts'

const parseLines = (text: string) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line))

/** Asks until the answer is truthy. The limit only turns a hang into an error. */
export async function eventually<T>(ask: () => T | Promise<T>): Promise<NonNullable<T>> {
  for (const start = Date.now(); Date.now() - start < 45_000; await sleep(25)) {
    const answer = await ask()
    if (answer) return answer
  }
  throw new Error(`this never came true: ${ask}`)
}

export function isAlive(pid: number): boolean {
  try {
    // An orphan that has died stays a zombie where no init process reaps it.
    return existsSync('/proc/self')
      ? !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'))
      : process.kill(pid, 0)
  } catch {
    return false
  }
}

/** A temporary folder in which the built command is run, as a user would. */
export class Project {
  readonly dir = realpathSync(mkdtempSync(join(tmpdir(), 'trawld-project-')))
  env: Record<string, string> = {}
  readonly #children = new Set<ChildProcess>()

  constructor(files: Record<string, unknown> = {}) {
    this.write(files)
  }

  path(name: string): string {
    return join(this.dir, name)
  }

  /** Anything but text or bytes is written as JSON, which is YAML too. */
  write(files: Record<string, unknown>): void {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(this.path(name)), { recursive: true })
      const isRaw = typeof content === 'string' || content instanceof Uint8Array
      writeFileSync(this.path(name), isRaw ? content : JSON.stringify(content, null, 2))
    }
  }

  read(name: string): string {
    return existsSync(this.path(name)) ? readFileSync(this.path(name), 'utf8') : ''
  }

  remove(name: string): void {
    rmSync(this.path(name), { recursive: true })
  }

  /** The whole lines of a change log. */
  changes(name = 'out.jsonl'): any[] {
    return parseLines(this.read(name).replace(/[^\n]*$/, ''))
  }

  /** A change log replayed, as text by id. */
  texts(name?: string): Record<string, string> {
    const last = new Map(this.changes(name).map((change) => [change.key, change]))
    return Object.fromEntries(
      [...last.values()].filter(({ op }) => op === 'upsert').map(({ id, text }) => [id, text]),
    )
  }

  spawn(...args: string[]) {
    return this.start(process.execPath, [builtPath('daemon/cli/main.js'), ...args])
  }

  /** Starts any program in this folder, and collects what it prints. */
  start(program: string, args: string[]) {
    const env = { ...process.env, FORCE_COLOR: undefined, npm_command: undefined, ...this.env }
    const child = spawn(program, args, { cwd: this.dir, env })
    this.#children.add(child)
    const running = {
      child,
      stdout: '',
      stderr: '',
      code: once(child, 'close').then(([code]) => code),
    }
    for (const name of ['stdout', 'stderr'] as const) {
      child[name].setEncoding('utf8').on('data', (text) => {
        running[name] += text
      })
    }
    return running
  }

  async cli(...args: string[]) {
    const running = this.spawn(...args)
    return { code: await running.code, stdout: running.stdout, stderr: running.stderr }
  }

  /** The lines that a command prints with `--json`. */
  async json(...args: string[]): Promise<any[]> {
    const { stdout, stderr } = await this.cli(...args, '--json')
    if (!stdout) throw new Error(`it printed nothing: ${stderr}`)
    return parseLines(stdout)
  }

  async serve(...args: string[]) {
    const running = this.spawn('serve', '--port', '0', '--json', ...args)
    await eventually(() => running.stdout.includes('\n') || running.child.exitCode !== null)
    if (!running.stdout) throw new Error(running.stderr)
    const { url } = JSON.parse(running.stdout)
    const token = this.env.TOKEN ?? this.read('trawld-data/token').trim()
    const request = (method: string, path: string, body?: unknown, bearer = token) =>
      fetch(new URL(path, `${url}/api/v1/`), {
        method,
        headers: { authorization: `Bearer ${bearer}`, 'content-type': 'application/json' },
        body: typeof body === 'string' ? body : JSON.stringify(body),
      })
    const api = async (method: string, path: string, body?: unknown): Promise<any> =>
      (await request(method, path, body)).json()
    const rest = (job: string) => api('GET', `jobs/${job}?wait=45000`)
    return Object.assign(running, {
      url,
      request,
      api,
      rest,
      async run(job: string) {
        const reply = await api('POST', `jobs/${job}/start`)
        if (!reply.runId) throw new Error(reply.message)
        return (await rest(job)).lastRun
      },
    })
  }

  async close(): Promise<void> {
    const live = [...this.#children].filter(
      ({ exitCode, signalCode }) => exitCode === null && !signalCode,
    )
    await Promise.all(live.map((child) => child.kill('SIGKILL') && once(child, 'close')))
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 5 })
  }
}
