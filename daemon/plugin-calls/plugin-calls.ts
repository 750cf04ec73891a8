import type { Authority, Call, Notification, Output, Repository, Transformation } from 'trawld/sdk'
import { unlessAborted } from '../../plugin-sdk/abort.ts'
import type { Consent } from '../../plugin-sdk/http/api-client/host.ts'
import { Condition } from '../async.ts'
import type { Cancel, Clock } from '../clock.ts'
import { ConfigError, type Locate } from '../config/problems.ts'
import { forRunner, type ResolvedStep } from '../definitions/resolve-step.ts'
import { digest } from '../digest.ts'
import type { Logger } from '../log.ts'
import type { Launcher, LaunchOptions, Runner } from '../runner/launcher.ts'
import type { HookCall, Invocation, Received, ToRunner } from '../runner/protocol.ts'
import type { Services } from '../runner/services.ts'

const MAX_RUNNERS = 16
/** A runner stays for the next notice or check, and then an idle daemon has none. */
const IDLE_MS = 5000
const VALIDATE_MS = 30_000

type Members = Output & Notification & Repository & Transformation & Authority
type NoHooks = 'process' | 'crawl' | 'watch' | 'takesBytes' | 'stableParts'
/** The runner stands between the daemon and `receive`, whose request has methods. */
type Hooks = Required<Omit<Members, NoHooks | 'receive'>> & {
  receive(request: HookCall, call: Call): Received
  /** The runner answers this itself. */
  consent(half: keyof Consent, address: string, call: Call): object
}
/** A hook's parameters, less the `{ signal }` that the runner adds. */
type ArgsOf<Hook extends keyof Hooks> =
  Parameters<Hooks[Hook]> extends [...infer Args, Call] ? Args : Parameters<Hooks[Hook]>
type ResultOf<Hook extends keyof Hooks> = Awaited<ReturnType<Hooks[Hook]>>

/** These change nothing, so they can be repeated. */
const READING_HOOKS = ['search', 'read', 'embedQuery', 'rerank', 'namesOf', 'explain']

interface CallOptions extends Pick<Invocation, 'jobContext' | 'timeout' | 'discardResult'> {
  /** How long the runner stays for another call. */
  idleMs?: number
}

interface WarmRunner {
  runner: Runner
  calls: number
  /** The longest that any of its callers has asked for. */
  idleMs: number
  cancelIdle?: Cancel
}

/** Calls to plugins outside a run. Each target gets a runner, so one that hangs holds up no other. */
export class PluginCalls {
  readonly #warm = new Map<string, WarmRunner>()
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

  /** Lends a runner of its own to `work`, and ends it when that is done or no longer wanted. */
  async withRunner<T>(
    options: LaunchOptions,
    signal: AbortSignal,
    work: (rpc: ToRunner) => Promise<T>,
  ): Promise<T> {
    const runner = this.launcher.launch(options)
    runner.rpc.handle(this.services.for(runner, this.log))
    try {
      return await unlessAborted(work(runner.rpc), signal)
    } finally {
      void this.services.close(runner)
    }
  }

  /** Calls any hook that the SDK declares. Resolves to nothing if the plugin lacks it. */
  async invoke<Hook extends keyof Hooks>(
    step: ResolvedStep,
    hook: Hook,
    args: ArgsOf<Hook>,
    { idleMs = IDLE_MS, ...options }: CallOptions,
    isRetry = false,
  ): Promise<{ result?: ResultOf<Hook> } | undefined> {
    const { source, kind, name, build } = step.plugin
    const key = digest([source, kind, name, build, step.options])
    while (!this.#warm.has(key) && this.#warm.size >= MAX_RUNNERS) {
      const isIdle = ([, { calls }]: [string, WarmRunner]) => calls === 0
      await this.#room.until(() => this.#warm.size < MAX_RUNNERS || [...this.#warm].some(isIdle))
      const idle = [...this.#warm].find(isIdle)
      if (idle) void this.#stop(...idle)
    }
    if (this.#closed) throw new Error('the daemon is stopping')

    const kept = this.#warm.get(key)
    const warm =
      kept ?? this.#start(key, { stallTimeout: options.timeout, codes: [step.plugin.code] })
    warm.cancelIdle?.()
    warm.calls++
    warm.idleMs = Math.max(warm.idleMs, idleMs)
    try {
      const invocation = { ...options, step: forRunner(step), hook, args }
      return (await warm.runner.rpc.call('invoke', invocation)) as { result?: ResultOf<Hook> }
    } catch (error) {
      // A runner that was kept may have died of something else, such as another call.
      if (isRetry || !kept?.runner.rpc.closed || !READING_HOOKS.includes(hook)) throw error
      this.#forget(key, warm)
      return this.invoke(step, hook, args, { ...options, idleMs }, true)
    } finally {
      if (--warm.calls === 0 && this.#warm.get(key) === warm) {
        warm.cancelIdle = this.clock.after(warm.idleMs, () => void this.#stop(key, warm))
      }
      this.#room.changed()
    }
  }

  async close(): Promise<void> {
    this.#closed = true
    await Promise.all([...this.#warm].map(([key, warm]) => this.#stop(key, warm)))
  }

  #start(key: string, options: LaunchOptions): WarmRunner {
    const runner = this.launcher.launch(options)
    runner.rpc.handle(this.services.for(runner, this.log))
    const warm = { runner, calls: 0, idleMs: 0 }
    this.#warm.set(key, warm)
    void runner.ended.then(() => this.#forget(key, warm))
    return warm
  }

  #forget(key: string, warm: WarmRunner): void {
    warm.cancelIdle?.()
    if (this.#warm.get(key) === warm) this.#warm.delete(key)
    this.#room.changed()
  }

  async #stop(key: string, warm: WarmRunner): Promise<void> {
    this.#forget(key, warm)
    await this.services.close(warm.runner)
  }
}
