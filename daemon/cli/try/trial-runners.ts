import type { Launcher, Runner } from '../../runner/launcher.ts'
import type { Seeded, SentRequest, TrialSetup } from '../../runner/protocol.ts'

/** Sets up the runners of one plugin's trial, and gathers what they report. */
export class TrialRunners {
  /** What seeding returned, if it got to its end. */
  seeded?: Seeded
  readonly gone: string[] = []
  readonly #runners: Runner[] = []

  constructor(
    private readonly launcher: Launcher,
    private readonly setup: TrialSetup,
    private readonly onRequest: (request: SentRequest) => void,
  ) {
    // The spare runner has loaded the plugin already, in a form that is hard to debug.
    if (setup.debugPort !== undefined) void launcher.killAll()
    launcher.listeners.add(this.#adopt)
  }

  /** Tells the runners that enough has been seen. One that a debugger has paused answers when it resumes. */
  async finish(wantsCursor = false): Promise<void> {
    await Promise.allSettled(this.#runners.map(({ rpc }) => rpc.call('finishTrial', wantsCursor)))
  }

  close(): void {
    this.launcher.listeners.delete(this.#adopt)
  }

  readonly #adopt = (runner: Runner): void => {
    // A later runner only tidies up, and should not wait for a debugger again.
    const debugPort = this.#runners.length === 0 ? this.setup.debugPort : undefined
    this.#runners.push(runner)
    runner.rpc.handle({
      requested: this.onRequest,
      foundGone: (id) => void this.gone.push(id),
      seeded: (seeded) => {
        this.seeded = seeded
      },
    })
    runner.rpc.notify('beginTrial', { ...this.setup, debugPort })
  }
}
