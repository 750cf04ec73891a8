import { Condition, endsWithin } from '../async.ts'
import type { Cancel, Clock } from '../clock.ts'
import { ConfigError, type Locate } from '../config/problems.ts'
import { forRunner, type ResolvedStep } from '../definitions/resolve-step.ts'
import { digest } from '../digest.ts'
import type { Logger } from '../log.ts'
import type { Invocation, Launcher, LaunchOptions, Runner } from '../runner/protocol.ts'
import type { Services } from '../runner/services.ts'

const MAX_RUNNERS = 16
/** A runner stays for the next search or notice, and then an idle daemon has none. */
const IDLE_MS = 5000
const CLOSE_MS = 1000
const VALIDATE_MS = 30_000

interface Kept {
  runner: Runner
  calls: number
  cancelIdle?: Cancel
}

/** Calls to plugins outside a run. Each target gets a runner, so one that hangs holds up no other. */
export class PluginCalls {
  readonly #kept = new Map<string, Kept>()
  readonly #room = new Condition()
  #closed = false

  constructor(
    private readonly launcher: Launcher,
    private readonly services: Services,
    private readonly clock: Clock,
    private readonly log: Logger,
  ) {}

  /** Throws what the plugins' own schemas find wrong with the steps' options. */
  async validate(steps: ResolvedStep[], locate?: Locate): Promise<void> {
    if (steps.length === 0) return
    const codes = steps.map(({ plugin }) => plugin.code)
    const runner = this.launcher.launch({ stallTimeout: VALIDATE_MS, codes })
    const cancel = this.clock.after(VALIDATE_MS, () => runner.kill())
    try {
      const problems = []
      const seen = new Set<string>()
      for (const step of steps) {
        const key = digest([step.plugin.source, step.plugin.kind, step.plugin.name, step.options])
        if (seen.has(key)) continue
        seen.add(key)
        const found = await runner.rpc.call('validate', forRunner(step))
        problems.push(...found.map(({ path, message }) => ({ path: step.pathOf(path), message })))
      }
      if (problems.length > 0) throw new ConfigError(problems, locate)
    } finally {
      cancel()
      this.launcher.recycle(runner, codes)
    }
  }

  /** Resolves to nothing if the plugin lacks the method. */
  async call(
    step: ResolvedStep,
    invocation: Omit<Invocation, 'step'>,
  ): Promise<{ result?: unknown } | undefined> {
    const { source, kind, name, build } = step.plugin
    const key = digest([source, kind, name, build, step.options])
    while (!this.#kept.has(key) && this.#kept.size >= MAX_RUNNERS) {
      const isIdle = ([, { calls }]: [string, Kept]) => calls === 0
      await this.#room.until(() => this.#kept.size < MAX_RUNNERS || [...this.#kept].some(isIdle))
      const idle = [...this.#kept].find(isIdle)
      if (idle) void this.#dismiss(...idle)
    }
    if (this.#closed) throw new Error('the daemon is stopping')

    const kept =
      this.#kept.get(key) ??
      this.#start(key, { stallTimeout: invocation.timeout, codes: [step.plugin.code] })
    kept.cancelIdle?.()
    kept.calls++
    try {
      return await kept.runner.rpc.call('invoke', { ...invocation, step: forRunner(step) })
    } finally {
      if (--kept.calls === 0 && this.#kept.get(key) === kept) {
        kept.cancelIdle = this.clock.after(IDLE_MS, () => void this.#dismiss(key, kept))
      }
      this.#room.changed()
    }
  }

  async close(): Promise<void> {
    this.#closed = true
    await Promise.all([...this.#kept].map(([key, kept]) => this.#dismiss(key, kept)))
  }

  #start(key: string, options: LaunchOptions): Kept {
    const runner = this.launcher.launch(options)
    runner.rpc.handlers = { ...this.services.for(runner, this.log), throttle: () => 0 }
    const kept = { runner, calls: 0 }
    this.#kept.set(key, kept)
    void runner.ended.then(() => this.#forget(key, kept))
    return kept
  }

  #forget(key: string, kept: Kept): void {
    kept.cancelIdle?.()
    if (this.#kept.get(key) === kept) this.#kept.delete(key)
    this.#room.changed()
  }

  async #dismiss(key: string, kept: Kept): Promise<void> {
    this.#forget(key, kept)
    await endsWithin(this.clock, CLOSE_MS, kept.runner.rpc.call('close'))
    kept.runner.kill()
  }
}
