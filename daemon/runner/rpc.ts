import { type Deferred, deferred } from '../async.ts'
import type { Clock } from '../clock.ts'
import type { Failure } from '../sync/results.ts'
import { FailureError, toFailure } from './failure.ts'

export type Message =
  | { method: string; input?: unknown; id?: number }
  | { reply: number; result?: unknown; failure?: Failure }

// biome-ignore lint/suspicious/noExplicitAny: each method has its own input and result
type Methods<Api> = Record<keyof Api, (input: any) => unknown>
type Input<Api extends Methods<Api>, Name extends keyof Api> = Parameters<Api[Name]>

/** One end of the link between the daemon and a runner. Messages keep their order, and go in batches. */
export class Rpc<Remote extends Methods<Remote>, Local extends Methods<Local>> {
  #handlers: Partial<Local> = {}
  #onward?: Rpc<Local, Remote>
  #observer?: (method: string, input: unknown) => void
  readonly #calls = new Map<number, Deferred<unknown>>()
  #outgoing: Message[] = []
  #lastId = 0
  #closed?: Error

  constructor(
    private readonly transmit: (messages: Message[]) => void,
    private readonly clock: Clock,
    /** Told when the handler of a notification fails, since it has no caller to tell. */
    private readonly onError = (method: string, error: unknown) =>
      console.error(`${method} failed:`, error),
  ) {}

  get closed(): boolean {
    return this.#closed !== undefined
  }

  /** Adds handlers, in place of any with the same names. */
  handle(handlers: Partial<Local>): void {
    this.#handlers = { ...this.#handlers, ...handlers }
  }

  /** Passes the messages that have no handler here on to another link. */
  forwardTo(other: Rpc<Local, Remote>): void {
    this.#onward = other
  }

  /** Shows `observer` every message but replies, in either direction. */
  observe(observer: (method: string, input: unknown) => void): void {
    this.#observer = observer
  }

  call<Name extends keyof Remote & string>(
    method: Name,
    ...[input]: Input<Remote, Name>
  ): Promise<Awaited<ReturnType<Remote[Name]>>> {
    return this.#call(method, input) as Promise<Awaited<ReturnType<Remote[Name]>>>
  }

  /** Calls without a reply. */
  notify<Name extends keyof Remote & string>(method: Name, ...[input]: Input<Remote, Name>): void {
    this.#send({ method, input })
  }

  receive(messages: Message[]): void {
    if (this.#closed) return
    for (const message of messages) {
      if ('method' in message) {
        void this.#answer(message.method, message.input, message.id)
        continue
      }
      const call = this.#calls.get(message.reply)
      this.#calls.delete(message.reply)
      if (message.failure) call?.reject(new FailureError(message.failure))
      else call?.resolve(message.result)
    }
  }

  flush(): void {
    const messages = this.#outgoing
    this.#outgoing = []
    if (!this.#closed && messages.length > 0) this.transmit(messages)
  }

  /** Fails every call that has no reply yet, and all later ones. */
  close(reason: Error): void {
    this.#closed = reason
    for (const call of this.#calls.values()) call.reject(reason)
    this.#calls.clear()
  }

  async #answer(method: string, input: unknown, id?: number): Promise<void> {
    try {
      this.#observer?.(method, input)
      const handler = this.#handlers[method as keyof Local]
      const result = await (handler ? handler(input) : this.#forward(method, input, id))
      if (id) this.#send({ reply: id, result })
    } catch (error) {
      if (id) this.#send({ reply: id, failure: toFailure(error) })
      else this.onError(method, error)
    }
  }

  #forward(method: string, input: unknown, id?: number): unknown {
    const onward = this.#onward
    if (!onward) throw new Error(`${method} is not available here`)
    return id ? onward.#call(method, input) : onward.#send({ method, input })
  }

  #call(method: string, input: unknown): Promise<unknown> {
    if (this.#closed) return Promise.reject(this.#closed)
    const result = deferred<unknown>()
    this.#calls.set(++this.#lastId, result)
    this.#send({ method, input, id: this.#lastId })
    return result.promise
  }

  #send(message: Message): void {
    if ('method' in message) this.#observer?.(message.method, message.input)
    if (this.#outgoing.push(message) === 1) this.clock.soon(() => this.flush())
  }
}
