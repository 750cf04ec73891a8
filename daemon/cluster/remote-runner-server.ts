import { systemClock } from '../clock.ts'
import type { Home } from '../context.ts'
import { type Recipe, setupOf, stepsOf } from '../definitions/resolve-job.ts'
import { resolveJob, withAttachments } from '../jobs/cookbook.ts'
import type { Runner, ToDaemon } from '../runner/protocol.ts'
import { type Message, Peer } from '../runner/rpc.ts'
import { workOf } from './profile.ts'
import type { Link, Loan } from './protocol.ts'
import type { Tuning } from './remote-runner-client.ts'

/** The runners that this daemon starts for one other, whose messages it passes on both ways. */
export class Lending {
  readonly #lent = new Map<number, { runner: Runner; leader: ToDaemon }>()
  #withdrawn = false

  constructor(
    private readonly link: Link,
    private readonly home: Home,
  ) {
    const { handlers } = link.peer
    handlers.lend = (loan) => this.#lend(loan)
    handlers.toRunner = ({ runner, messages }) => this.#lent.get(runner)?.leader.receive(messages)
    handlers.kill = (runner) => this.#lent.get(runner)?.runner.kill()
  }

  get runners(): Runner[] {
    return [...this.#lent.values()].map(({ runner }) => runner)
  }

  /** Ends them at once, and lends no more. */
  async withdraw(): Promise<void> {
    this.#withdrawn = true
    const { runners } = this
    for (const runner of runners) runner.kill()
    await Promise.all(runners.map(({ ended }) => ended))
  }

  #recipeFor({ job, work }: Loan): Recipe | undefined {
    const { definitions, catalog } = this.home
    try {
      const { recipe } = resolveJob(job, definitions, catalog)
      return workOf(recipe, definitions.config.baseDir) === work ? recipe : undefined
    } catch {
      return undefined
    }
  }

  #lend(loan: Loan): void {
    const { peer } = this.link
    const { runner: number, job, patience } = loan
    const recipe = this.#withdrawn ? undefined : this.#recipeFor(loan)
    if (!recipe) {
      return peer.tell('ended', {
        runner: number,
        reason: 'its offer has changed',
        withdrawn: true,
      })
    }
    const codes = stepsOf(recipe).map(({ plugin }) => plugin.code)
    const runner = this.home.launcher.launch({ job, patience, codes })
    const transmit = (messages: Message[]) => peer.tell('fromRunner', { runner: number, messages })
    const leader: ToDaemon = new Peer(transmit, systemClock)
    leader.onward = runner.peer
    runner.peer.onward = leader
    leader.handlers.open = (tuning) => this.#open(runner, recipe, loan, tuning)
    this.#lent.set(number, { runner, leader })

    void runner.ended.then((reason) => {
      this.#lent.delete(number)
      // Its last reports go first. The calls that its death has failed are failed again over there.
      leader.flush()
      leader.close(new Error(reason))
      peer.tell('ended', { runner: number, reason, withdrawn: this.#withdrawn })
    })
  }

  async #open(runner: Runner, recipe: Recipe, { job, attached }: Loan, tuning: Tuning) {
    const { definitions } = this.home
    if ((await withAttachments(recipe, definitions.config.baseDir)).attached !== attached) {
      throw new Error(`its attachments for ${job} differ from those of the leader`)
    }
    const setup = setupOf(recipe, definitions.surroundingsFor(job, recipe.settings))
    return runner.peer.call('open', {
      ...setup,
      concurrency: undefined,
      expire: undefined,
      ...tuning,
    })
  }
}
