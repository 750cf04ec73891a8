import type { DaemonContext } from '../context.ts'
import { definitionHash, type ResolvedJob } from '../definitions/resolve-job.ts'
import { messageOf } from '../errors.ts'
import { type Ending, Run, runDeps } from '../run/run.ts'
import type { JobWriter } from '../store/job-writer.ts'
import type { RunState } from '../store/records.ts'
import { clearRetiredOutputs } from './clear-output.ts'
import { type Cookbook, withAttachments } from './cookbook.ts'
import type { Transitions } from './transitions.ts'
import type { UsedOutputs } from './used-outputs.ts'

/** A run's hold on a slot: from when it is given one until the end of that stretch is stored. */
export class Stint {
  activeRun?: Run
  halted = false
  done: Promise<void> = Promise.resolve()

  constructor(
    private readonly writer: JobWriter,
    private readonly cookbook: Cookbook,
    private readonly transitions: Transitions,
    private readonly used: UsedOutputs,
    private readonly deps: DaemonContext,
  ) {}

  /** With `finish`, the items in flight may use the time to finish. */
  halt(graceMs: number, finish = false): void {
    this.halted = true
    this.activeRun?.halt(graceMs, finish)
  }

  async run(): Promise<Ending> {
    const { writer, cookbook, transitions, deps } = this
    await this.#pinDefinition()
    await transitions.started()
    if (this.halted) return { type: 'halted' }

    const resolved = cookbook.kept as ResolvedJob
    const startedAt = deps.clock.now()
    this.activeRun = new Run(resolved, runDeps(writer, resolved, deps))
    const ending = await this.activeRun.run()
    if (ending.type === 'halted') {
      await transitions.change(({ run }) => {
        if (run) run.activeMs += deps.clock.now() - startedAt
      })
    }
    const isCleared = ending.type === 'finished' && !writer.state.run?.totals.failed
    return writer.state.deleting && isCleared ? this.#clearRetiredOutputs(resolved) : ending
  }

  async #clearRetiredOutputs(resolved: ResolvedJob): Promise<Ending> {
    const { writer, deps, used } = this
    const check = () => {
      if (this.halted) throw new Error('it was halted')
    }
    try {
      await clearRetiredOutputs({ writer, deps, used, resolved, check })
      return { type: 'finished' }
    } catch (error) {
      if (this.halted) return { type: 'halted' }
      return { type: 'failed', reason: deps.scrubber.scrub(messageOf(error)) }
    }
  }

  /** The recipe that the run started with. If that was lost in a restart, it must not have been edited. */
  async #pinDefinition(): Promise<void> {
    const { cookbook, writer, transitions, deps } = this
    if (!cookbook.kept) {
      cookbook.kept = cookbook.latest as ResolvedJob
      if (!writer.state.deleting) await this.used.note(cookbook.kept, cookbook.definitions)
      const { kind, mode, closesAt, definition } = writer.state.run as RunState
      const hash = definitionHash(cookbook.kept)
      if (definition !== hash) {
        await transitions.begin({ kind, mode, closesAt }, hash, undefined, 'the job was edited')
      }
    }
    const { attached } = await withAttachments(cookbook.kept, deps.definitions.config.baseDir)
    cookbook.kept = { ...cookbook.kept, attached }
  }
}
