import type { Home } from '../context.ts'
import { definitionHash, type Recipe } from '../definitions/resolve-job.ts'
import { messageOf } from '../errors.ts'
import { type Ending, Execution, executionOptions } from '../run/run.ts'
import type { Ledger } from '../store/job-writer.ts'
import type { RunState } from '../store/records.ts'
import { clearRetiredOutputs } from './clear-output.ts'
import { type Cookbook, withAttachments } from './cookbook.ts'
import type { Runs } from './transitions.ts'
import type { UsedOutputs } from './used-outputs.ts'

/** A run's hold on a slot: from when it is given one until the end of that stretch is stored. */
export class Stint {
  execution?: Execution
  halted = false
  done: Promise<void> = Promise.resolve()

  constructor(
    private readonly ledger: Ledger,
    private readonly cookbook: Cookbook,
    private readonly runs: Runs,
    private readonly used: UsedOutputs,
    private readonly home: Home,
  ) {}

  /** With `finish`, the items in flight may use the time to finish. */
  halt(graceMs: number, finish = false): void {
    this.halted = true
    this.execution?.halt(graceMs, finish)
  }

  async run(): Promise<Ending> {
    const { ledger, cookbook, runs, home } = this
    await this.#keepRecipe()
    await runs.started()
    if (this.halted) return { type: 'halted' }

    const recipe = cookbook.kept as Recipe
    const startedAt = home.clock.now()
    this.execution = new Execution(recipe, executionOptions(ledger, recipe, home))
    const ending = await this.execution.run()
    if (ending.type === 'halted') {
      await runs.change(({ run }) => {
        if (run) run.activeMs += home.clock.now() - startedAt
      })
    }
    const isCleared = ending.type === 'finished' && !ledger.state.run?.totals.failed
    return ledger.state.deleting && isCleared ? this.#clearRetiredOutputs(recipe) : ending
  }

  async #clearRetiredOutputs(recipe: Recipe): Promise<Ending> {
    const { ledger, home, used } = this
    const check = () => {
      if (this.halted) throw new Error('it was halted')
    }
    try {
      await clearRetiredOutputs({ ledger, home, used, recipe, check })
      return { type: 'finished' }
    } catch (error) {
      if (this.halted) return { type: 'halted' }
      return { type: 'failed', reason: home.scrubber.scrub(messageOf(error)) }
    }
  }

  /** The recipe that the run started with. If that was lost in a restart, it must not have been edited. */
  async #keepRecipe(): Promise<void> {
    const { cookbook, ledger, runs, home } = this
    if (!cookbook.kept) {
      cookbook.kept = cookbook.latest as Recipe
      if (!ledger.state.deleting) await this.used.note(cookbook.kept, cookbook.definitions)
      const { kind, mode, closesAt, definition } = ledger.state.run as RunState
      const hash = definitionHash(cookbook.kept)
      if (definition !== hash) {
        await runs.begin({ kind, mode, closesAt }, hash, undefined, 'the job was edited')
      }
    }
    const { attached } = await withAttachments(cookbook.kept, home.definitions.config.baseDir)
    cookbook.kept = { ...cookbook.kept, attached }
  }
}
