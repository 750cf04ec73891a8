import { sleep } from '../async.ts'
import type { Needs } from '../context.ts'
import type { ResolvedJob } from '../definitions/resolve-job.ts'
import { forRunner } from '../definitions/resolve-step.ts'
import { digest } from '../digest.ts'
import { messageOf } from '../errors.ts'
import type { Invocation, Pushed } from '../runner/protocol.ts'

const FIRST_RETRY_MS = 1000
const MAX_RETRY_MS = 300_000

type Target = Omit<Invocation, 'hook' | 'args'>
type WatcherDeps = Needs<'launcher' | 'services' | 'clock' | 'log' | 'definitions' | 'scrubber'>

/** Keeps a repository's `watch` going in a runner of its own. */
export class SourceWatcher {
  /** Why it is not following the source now. */
  problem?: string
  #current?: { key: string; stop: AbortController }

  constructor(
    private readonly job: string,
    private readonly deps: WatcherDeps,
    private readonly push: (pushed: Pushed) => Promise<void>,
  ) {}

  /** Follows the source that this definition names, if it asks for that, and no other. */
  follow(resolved: ResolvedJob | undefined): void {
    const { repository, settings } = resolved ?? {}
    if (!repository?.watch || !settings) return this.stop()
    const jobContext = this.deps.definitions.jobContextFor(this.job)
    const key = digest([
      repository.plugin.source,
      repository.plugin.build,
      repository.options,
      jobContext,
    ])
    if (key === this.#current?.key) return
    this.stop()
    this.#current = { key, stop: new AbortController() }
    const target = { step: forRunner(repository), jobContext, timeout: settings.itemTimeout }
    void this.#keepWatching(target, this.#current.stop.signal)
  }

  stop(): void {
    this.#current?.stop.abort()
    this.#current = undefined
    this.problem = undefined
  }

  async #keepWatching(target: Target, signal: AbortSignal): Promise<void> {
    const { clock, log, scrubber } = this.deps
    for (let wait = FIRST_RETRY_MS; !signal.aborted; wait = Math.min(wait * 2, MAX_RETRY_MS)) {
      const startedAt = clock.now()
      const error = await this.#watch(target, signal).catch((error) => error)
      if (signal.aborted) return
      if (clock.now() - startedAt > MAX_RETRY_MS) wait = FIRST_RETRY_MS
      this.problem = `its source is not being watched: ${scrubber.scrub(messageOf(error))}`
      log.warn({ job: this.job }, this.problem)
      await sleep(clock, wait, signal).catch(() => {})
    }
  }

  async #watch(target: Target, signal: AbortSignal): Promise<never> {
    const { launcher, services, log } = this.deps
    const { job } = this
    const runner = launcher.launch({ job, stallTimeout: target.timeout, codes: [target.step.code] })
    runner.rpc.handle(services.for(runner, log.child({ job })))
    const end = () => services.close(runner)
    signal.addEventListener('abort', end)
    try {
      for (let isFirst = true; ; isFirst = false) {
        const { ids, run } = await runner.rpc.call('nextPush', target)
        signal.throwIfAborted()
        this.problem = undefined
        // A run finds what changed while no one was watching.
        await this.push({ ids, run: run || isFirst })
      }
    } finally {
      signal.removeEventListener('abort', end)
      if (!signal.aborted) await end()
    }
  }
}
