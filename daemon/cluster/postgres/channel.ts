import type { Message } from '../../runner/rpc.ts'
import { SEPARATOR } from '../../store/postgres/packing.ts'
import type { Listener } from '../backend.ts'
import type { PostgresLease } from './lease.ts'

/** The channel that says that the daemons or their claims have changed. It carries nothing. */
export const CHANGED = 'trawld'
/** A notification holds fewer than 8,000 bytes, with its header. */
const PIECE = 7900

/** JSON in which a character is a byte, so that it can be cut anywhere. */
function toAscii(value: unknown): string {
  return JSON.stringify(value).replace(
    /[\u0080-\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )
}

/** Messages between daemons, as notifications, so that they need no route to each other. */
export class Channel {
  #outgoing = new Map<string, Message[]>()
  #sending = false
  /** The notifications of one statement arrive together, so only one text is ever incomplete. */
  #incoming = ''

  constructor(private readonly lease: PostgresLease) {}

  async listen(listener: Listener): Promise<void> {
    const { lease } = this
    let listened = false
    // The library listens again after a break, but what was sent meanwhile is gone.
    const listening = () => {
      if (listened) lease.lose('its connection for messages broke')
      listened = true
    }
    await lease.ask(
      () => lease.messages.listen(lease.id, (text) => this.#receive(text, listener), listening),
      true,
    )
    await lease.ask(() => lease.messages.listen(CHANGED, listener.membersChanged), true)
  }

  send(to: string, messages: Message[]): void {
    this.#outgoing.set(to, (this.#outgoing.get(to) ?? []).concat(messages))
    // A failed send loses the lease, and that is how it is noticed.
    if (!this.#sending) this.#flush().catch(() => {})
  }

  async #flush(): Promise<void> {
    const { lease } = this
    this.#sending = true
    while (this.#outgoing.size > 0) {
      const channels: string[] = []
      const pieces: string[] = []
      for (const [to, messages] of this.#outgoing) {
        const text = toAscii(messages)
        // Counting down marks the last, and keeps PostgreSQL from folding equal pieces into one.
        for (let at = 0, left = Math.ceil(text.length / PIECE); left > 0; at += PIECE) {
          channels.push(to)
          pieces.push(`${lease.id} ${--left} ${text.slice(at, at + PIECE)}`)
        }
      }
      this.#outgoing = new Map()
      await lease.ask(
        () => lease.messages`
          SELECT count(pg_notify(channel, piece)) FROM unnest(
            string_to_array(${channels.join(SEPARATOR)}, ${SEPARATOR}),
            string_to_array(${pieces.join(SEPARATOR)}, ${SEPARATOR})
          ) AS pieces (channel, piece)`,
        true,
      )
    }
    this.#sending = false
  }

  #receive(piece: string, listener: Listener): void {
    const [header = '', from = '', left] = /^(\S+) (\d+) /.exec(piece) ?? []
    this.#incoming += piece.slice(header.length)
    if (left !== '0') return
    const messages = JSON.parse(this.#incoming)
    this.#incoming = ''
    listener.received(from, messages)
  }
}
