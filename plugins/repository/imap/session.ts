import type { ImapFlow } from 'imapflow'
import { type Connect, reasonOf } from './connect.ts'

/** One connection, which is opened when needed and used by one caller at a time. */
export class Session {
  #client?: ImapFlow
  #last: Promise<unknown> = Promise.resolve()
  #refusal?: Error

  constructor(private readonly connect: Connect) {}

  /** IMAP cannot cancel a command, so an abort drops the connection. */
  use<T>(signal: AbortSignal, work: (client: ImapFlow) => Promise<T>): Promise<T> {
    const result = this.#last.then(async () => {
      signal.throwIfAborted()
      const client = await this.#open(signal)
      const drop = () => client.close()
      signal.addEventListener('abort', drop)
      try {
        return await work(client)
      } catch (error) {
        signal.throwIfAborted()
        throw new Error(reasonOf(error as Error))
      } finally {
        signal.removeEventListener('abort', drop)
      }
    })
    this.#last = result.catch(() => {})
    return result
  }

  close(): void {
    this.#client?.close()
  }

  async #open(signal: AbortSignal): Promise<ImapFlow> {
    if (this.#client?.usable) return this.#client
    if (this.#refusal) throw this.#refusal
    this.#client = await this.connect(signal).catch((error) => {
      // Calls that are already waiting get this refusal, so that each does not try the password again.
      if (error.name === 'StopRun') this.#refusal = error
      this.#last = this.#last.then(() => {
        this.#refusal = undefined
      })
      throw error
    })
    return this.#client
  }
}
