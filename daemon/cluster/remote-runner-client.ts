import { type Deferred, deferred } from '../async.ts'
import { systemClock } from '../clock.ts'
import { FailureError } from '../runner/failure.ts'
import type { LaunchOptions, Runner, RunnerProvider, RunSetup } from '../runner/protocol.ts'
import { type Message, Rpc } from '../runner/rpc.ts'
import type { Peer, RemoteRunnerRequest } from './protocol.ts'

export type Terms = Pick<RemoteRunnerRequest, 'job' | 'workHash' | 'attached'>

/** The part of a setup that the leader sends. Plugins, options and paths are the lender's own. */
export type Tuning = Omit<RunSetup, 'jobContext' | 'repository' | 'transformations' | 'outputs'>

function withoutSteps(message: Message): Message {
  if (!('method' in message) || message.method !== 'open') return message
  const { concurrency, batchSize, retry, itemTimeout, expire } = message.input as RunSetup
  const input: Tuning = { concurrency, batchSize, retry, itemTimeout, expire }
  return { ...message, input }
}

/** The runners that one other daemon starts for this one. To a run they are like its own. */
export class RemoteRunnerClient {
  readonly #borrowed = new Map<number, { runner: Runner; end: Deferred<string> }>()
  readonly #providers = new Map<string, RunnerProvider & Terms>()
  #lastNumber = 0

  constructor(private readonly peer: Peer) {
    const { rpc, broken } = peer
    rpc.handlers.fromRunner = ({ runner, messages }) =>
      this.#borrowed.get(runner)?.runner.rpc.receive(messages)
    rpc.handlers.ended = ({ runner, reason, withdrawn }) => this.#end(runner, reason, withdrawn)
    // A daemon's runners end themselves before its lease does, so these are dead by now.
    broken.addEventListener('abort', () => {
      for (const number of this.#borrowed.keys()) this.#end(number, 'its daemon has gone', true)
    })
  }

  /** The same object for as long as the terms stay the same. */
  providerFor(terms: Terms): RunnerProvider {
    const known = this.#providers.get(terms.job)
    if (known?.workHash === terms.workHash && known.attached === terms.attached) return known
    const provider = { ...terms, launch: (options: LaunchOptions) => this.#launch(terms, options) }
    this.#providers.set(terms.job, provider)
    return provider
  }

  #launch(terms: Terms, { stallTimeout }: LaunchOptions): Runner {
    const { rpc } = this.peer
    const number = ++this.#lastNumber
    const end = deferred<string>()
    const transmit = (messages: Message[]) =>
      rpc.notify('toRunner', { runner: number, messages: messages.map(withoutSteps) })
    const runner: Runner = {
      rpc: new Rpc(transmit, systemClock),
      ended: end.promise,
      kill: () => rpc.notify('kill', number),
    }
    this.#borrowed.set(number, { runner, end })
    rpc.notify('lend', { ...terms, runner: number, stallTimeout })
    return runner
  }

  #end(number: number, reason: string, withdrawn: boolean): void {
    const { runner, end } = this.#borrowed.get(number) ?? {}
    if (!runner || !end) return
    this.#borrowed.delete(number)
    runner.withdrawn = withdrawn
    runner.rpc.close(new FailureError({ reason, verdict: 'retry' }))
    end.resolve(reason)
  }
}
