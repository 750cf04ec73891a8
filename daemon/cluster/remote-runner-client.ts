import { type Deferred, deferred } from '../async.ts'
import type { Clock } from '../clock.ts'
import { FailureError } from '../runner/failure.ts'
import type { LaunchOptions, Runner, RunnerExit, RunnerProvider } from '../runner/launcher.ts'
import type { RunSetup } from '../runner/protocol.ts'
import { type Message, Rpc } from '../runner/rpc.ts'
import type { Peer, RemoteRunnerRequest } from './protocol.ts'

const GONE = { reason: 'its daemon has gone', withdrawn: true }

export type Terms = Pick<RemoteRunnerRequest, 'job' | 'workHash' | 'attachmentsHash'>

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
  readonly #borrowed = new Map<number, { runner: Runner; end: Deferred<RunnerExit> }>()
  readonly #providers = new Map<string, RunnerProvider & Terms>()
  #lastNumber = 0

  constructor(
    private readonly peer: Peer,
    private readonly clock: Clock,
  ) {
    const { rpc, broken } = peer
    rpc.handle({
      fromRunner: ({ runner, messages }) =>
        this.#borrowed.get(runner)?.runner.rpc.receive(messages),
      ended: ({ runner, ...exit }) => this.#end(runner, exit),
    })
    // A daemon's runners end themselves before its lease does, so these are dead by now.
    broken.addEventListener('abort', () => {
      for (const number of this.#borrowed.keys()) this.#end(number, GONE)
    })
  }

  /** The same object for as long as the terms stay the same. */
  providerFor(terms: Terms): RunnerProvider {
    const known = this.#providers.get(terms.job)
    if (known?.workHash === terms.workHash && known.attachmentsHash === terms.attachmentsHash)
      return known
    const provider = { ...terms, launch: (options: LaunchOptions) => this.#launch(terms, options) }
    this.#providers.set(terms.job, provider)
    return provider
  }

  #launch(terms: Terms, { stallTimeout }: LaunchOptions): Runner {
    const { rpc } = this.peer
    const number = ++this.#lastNumber
    const end = deferred<RunnerExit>()
    const transmit = (messages: Message[]) =>
      rpc.notify('toRunner', { runner: number, messages: messages.map(withoutSteps) })
    const runner: Runner = {
      rpc: new Rpc(transmit, this.clock),
      ended: end.promise,
      kill: () => rpc.notify('kill', number),
    }
    this.#borrowed.set(number, { runner, end })
    rpc.notify('lend', { ...terms, runner: number, stallTimeout })
    return runner
  }

  #end(number: number, exit: RunnerExit): void {
    const { runner, end } = this.#borrowed.get(number) ?? {}
    if (!runner || !end) return
    this.#borrowed.delete(number)
    runner.rpc.close(new FailureError({ reason: exit.reason, verdict: 'retry' }))
    end.resolve(exit)
  }
}
