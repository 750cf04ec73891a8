import { type ChildProcess, fork } from 'node:child_process'
import { createInterface } from 'node:readline'
import type { Readable, Writable } from 'node:stream'
import { deferred } from '../async.ts'
import { systemClock } from '../clock.ts'
import { messageOf } from '../errors.ts'
import { builtPath } from '../installation.ts'
import type { Logger } from '../log.ts'
import { RUNNER_FLAGS } from '../v8-flags.ts'
import { FailureError } from './failure.ts'
import type { Launcher, LaunchOptions, Runner, RunnerExit } from './launcher.ts'
import { lowerPriority, nicenessFor } from './priority.ts'
import { CRASH_REPORT_FD, type CrashReport } from './process/crash-report.ts'
import { LEASE_FD } from './process/watchdog.ts'
import type { PluginCode, ToRunner } from './protocol.ts'
import { type Message, Rpc } from './rpc.ts'

export interface ProcessSettings {
  /** Where plugins' relative paths start. */
  cwd: string
  /** The most resident memory of one runner, in bytes. */
  memory: number
}

const SPARE_MS = 2000
const MAX_LINE_LENGTH = 8192
/** How long a dead runner's pipes may stay open, held by a program that it started. */
const PIPE_MS = 200

function eachLine(stream: unknown, listener: (line: string) => void): void {
  createInterface({ input: stream as Readable })
    .on('line', listener)
    .on('error', () => {})
}

class RunnerProcess implements Runner {
  readonly rpc: ToRunner
  readonly ended: Promise<RunnerExit>
  readonly #child: ChildProcess
  readonly #crashReport: CrashReport = {}
  #job?: string
  #niceness = Number.NEGATIVE_INFINITY

  constructor({ cwd, memory }: ProcessSettings, log: () => Logger | undefined, lease = 0) {
    const heap = Math.round((memory * 0.75) / 2 ** 20)
    const child = fork(
      builtPath('daemon/runner/process/main.js'),
      [memory, process.pid, lease].map(String),
      {
        cwd,
        execArgv: [`--max-old-space-size=${heap}`, ...RUNNER_FLAGS],
        stdio: ['ignore', 'pipe', 'pipe', 'ipc', 'pipe', lease ? 'pipe' : 'ignore'],
      },
    )
    this.#child = child
    const onError = (method: string, error: unknown) =>
      log()?.error({ job: this.#job }, `cannot take a runner's ${method}: ${messageOf(error)}`)
    this.rpc = new Rpc((messages) => this.#send(messages), systemClock, onError)
    child.on('message', (messages) => this.rpc.receive(messages as Message[]))

    const print = (level: 'info' | 'warn') => (chunk: string) => {
      if (chunk.includes('JavaScript heap out of memory')) {
        this.#crashReport.cause ??= 'it ran out of memory'
      }
      for (const line of chunk.split('\n').filter((text) => text.trim())) {
        log()?.[level]({ job: this.#job, runner: child.pid }, line.slice(0, MAX_LINE_LENGTH))
      }
    }
    child.stdout?.setEncoding('utf8').on('data', print('info'))
    child.stderr?.setEncoding('utf8').on('data', print('warn'))
    eachLine(child.stdio[CRASH_REPORT_FD], (line) => {
      if (line.endsWith('}')) Object.assign(this.#crashReport, JSON.parse(line))
    })
    this.#leasePipe?.on('error', () => {})
    this.ended = this.#watchEnd()
  }

  assign({ job, stallTimeout }: LaunchOptions): void {
    this.#job = job
    this.#send({ stallTimeout })
  }

  get hasJob(): boolean {
    return this.#job !== undefined
  }

  /** Only root could raise its priority again, so it is never tried. */
  makeNice(niceness: number): void {
    const { pid, exitCode, signalCode } = this.#child
    if (!pid || exitCode !== null || signalCode || niceness <= this.#niceness) return
    this.#niceness = niceness
    lowerPriority(pid, niceness)
  }

  renew(until: number): void {
    this.#leasePipe?.write(`${until}\n`)
  }

  kill(): void {
    this.#child.kill('SIGKILL')
  }

  get #leasePipe(): Writable | undefined {
    return this.#child.stdio.at(LEASE_FD) as Writable | undefined
  }

  #send(message: object): void {
    // A send fails only when the runner has died, which `ended` reports.
    this.#child.send?.(message, () => {})
  }

  async #watchEnd(): Promise<RunnerExit> {
    const child = this.#child
    const end = deferred<string>()
    const exit = () =>
      child.signalCode ? `it was ended by ${child.signalCode}` : `it exited with ${child.exitCode}`
    child.on('error', (error) => end.resolve(`it could not start: ${error.message}`))
    child.on('close', () => end.resolve(exit()))
    child.on('exit', () => setTimeout(() => end.resolve(exit()), PIPE_MS).unref())
    const plainCause = await end.promise
    for (const stream of child.stdio) stream?.destroy()

    const { step, cause = plainCause } = this.#crashReport
    const reason = `${step ? `${step}: ` : ''}the runner died: ${cause}`
    this.rpc.close(new FailureError({ reason, verdict: 'retry' }))
    return { reason }
  }
}

/** Starts runners as child processes. */
export class ProcessLauncher implements Launcher {
  readonly listeners: Launcher['listeners'] = new Set()
  readonly #alive = new Set<RunnerProcess>()
  #lease?: number
  #closed = false
  #spare?: { runner: RunnerProcess; dropIns: PluginCode[]; timer: NodeJS.Timeout }

  constructor(
    public settings: ProcessSettings,
    private log?: Logger,
  ) {}

  launch(options: LaunchOptions): Runner {
    const spare =
      this.#spare?.dropIns.every((code) => options.codes.includes(code)) && this.#takeSpare()
    const runner = spare && this.#alive.has(spare) ? spare : this.#start()
    for (const listener of this.listeners) listener(runner, options)
    runner.assign(options)
    const working = [...this.#alive].filter(({ hasJob }) => hasJob)
    for (const one of working) one.makeNice(nicenessFor(working.length))
    return runner
  }

  /** Applies to the runners that start from now on. */
  configure(settings: ProcessSettings, log = this.log): void {
    this.settings = settings
    this.log = log
  }

  get runners(): number {
    return this.#alive.size
  }

  /** From the first call on, runners end themselves at `until`, even if this process is frozen. */
  renew(until: number): void {
    this.#lease = until
    for (const runner of this.#alive) runner.renew(until)
  }

  async killAll(): Promise<void> {
    this.#dropSpare()
    for (const runner of this.#alive) runner.kill()
    await Promise.all([...this.#alive].map(({ ended }) => ended))
  }

  recycle(runner: Runner, loaded: PluginCode[]): void {
    this.#dropSpare()
    if (this.#closed) return runner.kill()
    const timer = setTimeout(() => this.#dropSpare(), SPARE_MS)
    this.#spare = {
      runner: runner as RunnerProcess,
      dropIns: loaded.filter(({ sources }) => sources),
      timer,
    }
  }

  /** Starts a runner now, so that it loads while the daemon does. */
  warmUp(): void {
    if (!this.#spare) this.recycle(this.#start(), [])
  }

  #dropSpare(): void {
    this.#takeSpare()?.kill()
  }

  close(): Promise<void> {
    this.#closed = true
    return this.killAll()
  }

  #takeSpare(): RunnerProcess | undefined {
    const spare = this.#spare
    clearTimeout(spare?.timer)
    this.#spare = undefined
    return spare?.runner
  }

  #start(): RunnerProcess {
    const runner = new RunnerProcess(this.settings, () => this.log, this.#lease)
    this.#alive.add(runner)
    if (this.#closed) runner.kill()
    void runner.ended.then(() => this.#alive.delete(runner))
    return runner
  }
}
