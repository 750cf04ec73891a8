import { type ChildProcess, execFileSync, spawn } from 'node:child_process'
import { randomInt } from 'node:crypto'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { connect, createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { isRoot } from './install.ts'

const START_MS = 180_000
const KEPT_LOG = 4000
export const NOBODY = 65534

async function isFree(port: number): Promise<boolean> {
  const probe = createServer().listen(port, '127.0.0.1')
  const [result] = await Promise.allSettled([once(probe, 'listening')])
  await new Promise((resolve) => probe.close(resolve))
  return result.status === 'fulfilled'
}

/** Below the ports that the kernel hands out, so that none is taken while its server restarts. */
export async function freePort(offsets = [0]): Promise<number> {
  const port = randomInt(15_000, 31_000)
  const free = await Promise.all(offsets.map((offset) => isFree(port + offset)))
  return free.every(Boolean) ? port : freePort(offsets)
}

/** Throws unless something listens on the port. */
export async function accepts(port: number): Promise<void> {
  const socket = connect(port, '127.0.0.1')
  await once(socket, 'connect').finally(() => socket.destroy())
}

export interface Launch {
  command: string[]
  env?: Record<string, string>
  /** Throws until the server answers. */
  ready(): Promise<unknown>
  /** The signal that ends it at once, with any children. */
  signal?: NodeJS.Signals
  /** The program is a launcher, so its whole process group is ended. */
  forks?: boolean
  /** Keeps it from changing user, for a program that may be in root's home. */
  privileged?: boolean
}

/** A server on loopback with a folder of its own. It ends, at the latest, when this process does. */
export class Server {
  readonly dir = mkdtempSync(join(tmpdir(), 'trawld-server-'))
  #launch!: Launch
  #child?: ChildProcess
  #ended: Promise<unknown> = Promise.resolve()

  /** Runs a command that sets the folder up. */
  prepare(command: string[]): void {
    execFileSync('setpriv', this.#asServer(command), { cwd: this.dir, stdio: 'pipe' })
  }

  /** Starts it, or with no argument starts it again on the same data. */
  async start(launch = this.#launch): Promise<void> {
    this.#launch = launch
    const env = { PATH: process.env.PATH, HOME: this.dir, LC_ALL: 'C.UTF-8', ...launch.env }
    const child = spawn('setpriv', this.#asServer(launch.command), {
      cwd: this.dir,
      env,
      detached: launch.forks,
    })
    this.#child = child
    // The pipes close only once the launcher's children have ended too.
    this.#ended = once(child, launch.forks ? 'close' : 'exit')
    let log = ''
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (text) => {
        log = (log + text).slice(-KEPT_LOG)
      })
    }

    for (const deadline = Date.now() + START_MS; ; await sleep(100)) {
      try {
        return void (await launch.ready())
      } catch (error) {
        if ((child.exitCode ?? child.signalCode) === null && Date.now() < deadline) continue
        await this.close()
        throw new Error(`${launch.command[0]} did not start: ${error}\n${log}`)
      }
    }
  }

  /** Ends it as a crash would, with no time to save anything. */
  async kill(): Promise<void> {
    const child = this.#child
    if (child?.pid && (child.exitCode ?? child.signalCode) === null) {
      process.kill(this.#launch.forks ? -child.pid : child.pid, this.#launch.signal ?? 'SIGKILL')
    }
    await this.#ended
  }

  async close(): Promise<void> {
    await this.kill()
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 5 })
  }

  /** PostgreSQL and OpenSearch refuse to run as root. */
  #asServer(command: string[]): string[] {
    const tied = ['--pdeathsig', (this.#launch?.signal ?? 'SIGKILL').slice(3)]
    if (!isRoot || this.#launch?.privileged) return [...tied, ...command]
    execFileSync('chown', ['-R', `${NOBODY}:${NOBODY}`, this.dir])
    return [`--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups', ...tied, ...command]
  }
}
