import { ConfigError } from '../config/problems.ts'
import { messageOf, TrawldError } from '../errors.ts'
import type { Answer, Peer, Request } from './protocol.ts'

export interface Requester {
  /** Aborted when whoever asked has gone away. */
  signal: AbortSignal
  /** Sends one line of a streamed reply, ahead of the result. */
  emit(line: unknown): void
}

export type Answerer = (request: Request, requester: Requester) => Promise<Answer>

function answerOf(error: unknown): Answer {
  const type = error instanceof TrawldError ? error.type : 'plugin_failed'
  const problems = error instanceof ConfigError ? error.problems : undefined
  return { error: { type, message: messageOf(error), problems } }
}

/** Passes the API's operations to one other daemon, and answers those that it passes here. */
export class Forwarding {
  readonly #requesters = new Map<number, Requester>()
  readonly #answering = new Map<number, AbortController>()
  #lastTicket = 0

  constructor(
    private readonly peer: Peer,
    answer: Answerer,
  ) {
    const { rpc, broken } = peer
    rpc.handle({
      emitted: ({ ticket, line }) => this.#requesters.get(ticket)?.emit(line),
      cancel: (ticket) => this.#answering.get(ticket)?.abort(),
      perform: async ({ ticket, request }) => {
        const gone = new AbortController()
        const emit = (line: unknown) => rpc.notify('emitted', { ticket, line })
        this.#answering.set(ticket, gone)
        return answer(request, { signal: gone.signal, emit })
          .catch(answerOf)
          .finally(() => this.#answering.delete(ticket))
      },
    })
    broken.addEventListener('abort', () => {
      for (const gone of this.#answering.values()) gone.abort()
    })
  }

  /** Rejects if the link breaks first. */
  async ask(request: Request, requester: Requester): Promise<Answer> {
    const { rpc } = this.peer
    const ticket = ++this.#lastTicket
    const cancel = () => rpc.notify('cancel', ticket)
    this.#requesters.set(ticket, requester)
    requester.signal.addEventListener('abort', cancel)
    try {
      return await rpc.call('perform', { ticket, request })
    } finally {
      this.#requesters.delete(ticket)
      requester.signal.removeEventListener('abort', cancel)
    }
  }
}

export function resultOf(answer: Exclude<Answer, { moved: true }>): unknown {
  if ('result' in answer) return answer.result
  const { type, message, problems } = answer.error
  throw problems ? new ConfigError(problems, undefined, type) : new TrawldError(type, message)
}
