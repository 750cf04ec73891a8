import type { Change } from 'trawld/sdk'
import { halvesOf } from '../../../plugin-sdk/output/batches.ts'
import { endsWithin, Mutex, sleep } from '../../async.ts'
import type { Failure } from '../../sync/results.ts'
import { nextTry } from '../../sync/rules/retry.ts'
import { FailureError, toFailure } from '../failure.ts'
import type { RunSetup } from '../protocol.ts'
import type { HostContext } from './host-context.ts'
import type { Plugin } from './plugin.ts'
import { checkWriteResult } from './validate.ts'

/** How long a write that was told to stop may take to do so. */
const GRACE_MS = 5000

/** Why each change that an output would not take was refused, by key. */
export type Refusals = Map<string, string>

/** Writes to one output, one batch at a time, with retries. It throws if the output stays down. */
export class OutputWriter {
  readonly #lock = new Mutex()

  constructor(
    private readonly plugin: Plugin<'output'>,
    private readonly setup: RunSetup,
    private readonly host: HostContext,
    private readonly stopping: AbortSignal,
  ) {}

  write(changes: Change[]): Promise<Refusals> {
    const { batchSize } = this.setup
    return this.#lock.run(async () => {
      const refusals: Refusals = new Map()
      for (let at = 0; at < changes.length; at += batchSize) {
        await this.#writeWithRetries(changes.slice(at, at + batchSize), refusals)
      }
      return refusals
    })
  }

  async #writeWithRetries(batch: Change[], refusals: Refusals): Promise<void> {
    const { clock, daemon } = this.host
    let changes = batch
    for (let tries = 1; ; tries++) {
      this.stopping.throwIfAborted()
      let failure: Failure
      let thrown = false
      try {
        const failures = await this.#writeOnce(changes)
        for (const { key } of changes) refusals.delete(key)
        for (const { key, reason } of failures) {
          refusals.set(key, `${this.plugin.where('write')}: ${reason}`)
        }
        const again = new Set(failures.filter(({ retry }) => retry).map(({ key }) => key))
        changes = changes.filter(({ key }) => again.has(key))
        if (changes.length === 0) return
        failure = { reason: refusals.get(changes[0]?.key ?? '') ?? '', verdict: 'retry' }
      } catch (error) {
        failure = toFailure(error)
        thrown = true
        if (failure.verdict === 'fail') return this.#findRefused(changes, failure, refusals)
      }

      const due = nextTry(failure, tries, this.setup.retry, clock.now())
      if (due === undefined && thrown) throw new FailureError({ ...failure, verdict: 'stop' })
      if (due === undefined) return
      const message = `${failure.reason}; trying again`
      daemon.notify('log', { level: 'warn', plugin: this.plugin.step.name, message })
      await sleep(clock, due - clock.now(), this.stopping)
    }
  }

  /** Halves a batch that was refused whole, so that only the changes at fault fail. */
  async #findRefused(changes: Change[], failure: Failure, refusals: Refusals): Promise<void> {
    if (changes.length === 1) {
      for (const { key } of changes) refusals.set(key, failure.reason)
      return
    }
    for (const half of halvesOf(changes)) await this.#writeWithRetries(half, refusals)
  }

  async #writeOnce(changes: Change[]) {
    const { clock, daemon } = this.host
    let writing: Promise<unknown> = Promise.resolve()
    try {
      return await this.plugin.call('write', async (call) => {
        // Copies, since an output may edit what it is given, and a retry must send the same.
        const copies = changes.map((change) => ({ ...change }))
        writing = Promise.resolve(this.plugin.instance.write(copies, call))
        return checkWriteResult(await writing)
      })
    } catch (error) {
      if (await endsWithin(clock, Math.min(GRACE_MS, this.setup.itemTimeout), writing)) throw error
      daemon.notify('stuck', toFailure(error).reason)
      await writing.catch(() => {})
      throw error
    }
  }
}
