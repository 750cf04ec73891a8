import { type Deferred, deferred } from '../async.ts'
import { systemClock } from '../clock.ts'
import { FailureError } from '../runner/failure.ts'
import type { LaunchOptions, Runner, RunSetup, Site } from '../runner/protocol.ts'
import { type Message, Peer } from '../runner/rpc.ts'
import type { Link, Loan } from './protocol.ts'

export type Terms = Pick<Loan, 'job' | 'work' | 'attached'>

/** The part of a setup that the leader sends. Plugins, options and paths are the lender's own. */
export type Tuning = Omit<RunSetup, 'surroundings' | 'repository' | 'transformations' | 'outputs'>

function withoutSteps(message: Message): Message {
  if (!('method' in message) || message.method !== 'open') return message
  const { concurrency, batchSize, retry, itemTimeout, expire } = message.input as RunSetup
  const input: Tuning = { concurrency, batchSize, retry, itemTimeout, expire }
  return { ...message, input }
}

/** The runners that one other daemon starts for this one. To a run they are like its own. */
export class Borrowing {
  readonly #borrowed = new Map<number, { runner: Runner; end: Deferred<string> }>()
  readonly #sites = new Map<string, Site & Terms>()
  #lastNumber = 0

  constructor(private readonly link: Link) {
    const { peer, broken } = link
    peer.handlers.fromRunner = ({ runner, messages }) =>
      this.#borrowed.get(runner)?.runner.peer.receive(messages)
    peer.handlers.ended = ({ runner, reason, withdrawn }) => this.#end(runner, reason, withdrawn)
    // A daemon's runners end themselves before its lease does, so these are dead by now.
    broken.addEventListener('abort', () => {
      for (const number of this.#borrowed.keys()) this.#end(number, 'its daemon has gone', true)
    })
  }

  /** The same object for as long as the terms stay the same. */
  siteFor(terms: Terms): Site {
    const known = this.#sites.get(terms.job)
    if (known?.work === terms.work && known.attached === terms.attached) return known
    const site = { ...terms, launch: (options: LaunchOptions) => this.#launch(terms, options) }
    this.#sites.set(terms.job, site)
    return site
  }

  #launch(terms: Terms, { patience }: LaunchOptions): Runner {
    const { peer } = this.link
    const number = ++this.#lastNumber
    const end = deferred<string>()
    const transmit = (messages: Message[]) =>
      peer.tell('toRunner', { runner: number, messages: messages.map(withoutSteps) })
    const runner: Runner = {
      peer: new Peer(transmit, systemClock),
      ended: end.promise,
      kill: () => peer.tell('kill', number),
    }
    this.#borrowed.set(number, { runner, end })
    peer.tell('lend', { ...terms, runner: number, patience })
    return runner
  }

  #end(number: number, reason: string, withdrawn: boolean): void {
    const { runner, end } = this.#borrowed.get(number) ?? {}
    if (!runner || !end) return
    this.#borrowed.delete(number)
    runner.withdrawn = withdrawn
    runner.peer.close(new FailureError({ reason, verdict: 'retry' }))
    end.resolve(reason)
  }
}
