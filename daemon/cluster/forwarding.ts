import { ConfigError } from '../config/problems.ts'
import { messageOf, TrawldError } from '../errors.ts'
import type { Answer, Link, Request } from './protocol.ts'

export interface Asker {
  /** Aborted when whoever asked has gone away. */
  signal: AbortSignal
  /** Sends one line of a streamed reply, ahead of the result. */
  emit(line: unknown): void
}

export type Answerer = (request: Request, asker: Asker) => Promise<Answer>

function answerOf(error: unknown): Answer {
  const type = error instanceof TrawldError ? error.type : 'plugin_failed'
  const problems = error instanceof ConfigError ? error.problems : undefined
  return { error: { type, message: messageOf(error), problems } }
}

/** Passes the API's operations to one other daemon, and answers those that it passes here. */
export class Forwarding {
  readonly #askers = new Map<number, Asker>()
  readonly #answering = new Map<number, AbortController>()
  #lastTicket = 0

  constructor(
    private readonly link: Link,
    answer: Answerer,
  ) {
    const { peer, broken } = link
    peer.handlers.emitted = ({ ticket, line }) => this.#askers.get(ticket)?.emit(line)
    peer.handlers.cancel = (ticket) => this.#answering.get(ticket)?.abort()
    peer.handlers.perform = async ({ ticket, request }) => {
      const gone = new AbortController()
      const emit = (line: unknown) => peer.tell('emitted', { ticket, line })
      this.#answering.set(ticket, gone)
      return answer(request, { signal: gone.signal, emit })
        .catch(answerOf)
        .finally(() => this.#answering.delete(ticket))
    }
    broken.addEventListener('abort', () => {
      for (const gone of this.#answering.values()) gone.abort()
    })
  }

  /** Rejects if the link breaks first. */
  async ask(request: Request, asker: Asker): Promise<Answer> {
    const { peer } = this.link
    const ticket = ++this.#lastTicket
    const cancel = () => peer.tell('cancel', ticket)
    this.#askers.set(ticket, asker)
    asker.signal.addEventListener('abort', cancel)
    try {
      return await peer.call('perform', { ticket, request })
    } finally {
      this.#askers.delete(ticket)
      asker.signal.removeEventListener('abort', cancel)
    }
  }
}

export function resultOf(answer: Exclude<Answer, { moved: true }>): unknown {
  if ('result' in answer) return answer.result
  const { type, message, problems } = answer.error
  throw problems ? new ConfigError(problems, undefined, type) : new TrawldError(type, message)
}
