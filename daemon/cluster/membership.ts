import { setTimeout as sleep } from 'node:timers/promises'
import { coalesced, Mutex } from '../async.ts'
import { systemClock } from '../clock.ts'
import { messageOf, TrawldError } from '../errors.ts'
import type { Logger } from '../log.ts'
import { type Message, Peer } from '../runner/rpc.ts'
import { Mailbox } from './postgres/channel.ts'
import { readRoster, type Seated } from './postgres/claims.ts'
import { Seat, type SeatOptions } from './postgres/lease.ts'
import type { Profile } from './profile.ts'
import type { Link } from './protocol.ts'

const REJOIN_MS = 300

export interface MembershipHooks {
  /** It has a new seat, and may have missed anything before. */
  seated(): Promise<void>
  linked(link: Link): void
  rosterChanged(): void
  /** Resolves once nothing that was done under the lost seat is still going on. */
  lost(): Promise<void>
}

/** Keeps a daemon seated, with a copy of the roster and a link to each other daemon. */
export class Membership {
  /** Oldest first; empty while it has no seat. */
  roster: Seated<Profile>[] = []
  readonly #links = new Map<string, Link & { breaker: AbortController }>()
  readonly #inbox = new Mutex()
  #hooks!: MembershipHooks
  #mailbox!: Mailbox<Message>
  #rejoining?: Promise<void>
  readonly #closing = new AbortController()

  private constructor(
    public seat: Seat,
    private readonly options: SeatOptions,
    private readonly log: Logger,
  ) {}

  static async join(options: SeatOptions, log: Logger): Promise<Membership> {
    return new Membership(await Seat.take(options), options, log)
  }

  async start(hooks: MembershipHooks): Promise<void> {
    this.#hooks = hooks
    await this.#settleIn()
    this.#watchSeat()
  }

  async close(): Promise<void> {
    this.#closing.abort()
    await this.#rejoining
    await this.seat.leave()
  }

  link(id: string): Link | undefined {
    return this.#links.get(id)
  }

  /** The links to the daemons that are ready for messages. */
  get links(): Link[] {
    return this.roster.flatMap(({ id, profile }) => (profile && this.link(id)) || [])
  }

  holderOf(claim: string): Seated<Profile> | undefined {
    return this.roster.find(({ claims }) => claim in claims)
  }

  readonly refresh = coalesced(async () => {
    const { seat } = this
    const roster = await readRoster<Profile>(seat)
    seat.check()
    this.#adopt(roster)
  })

  #adopt(roster: Seated<Profile>[]): void {
    this.roster = roster
    for (const [id, { peer, breaker }] of this.#links) {
      if (roster.some((daemon) => daemon.id === id)) continue
      this.#links.delete(id)
      peer.close(new TrawldError('daemon_unreachable', 'the daemon that was asked has gone'))
      breaker.abort()
    }
    for (const { id } of roster) {
      if (id === this.seat.id || this.#links.has(id)) continue
      const mailbox = this.#mailbox
      const breaker = new AbortController()
      const peer: Link['peer'] = new Peer((messages) => mailbox.send(id, messages), systemClock)
      peer.onError = (method, error) =>
        this.log.error(`cannot take another daemon's ${method}: ${messageOf(error)}`)
      const link = { id, peer, breaker, broken: breaker.signal }
      this.#links.set(id, link)
      this.#hooks.linked(link)
    }
    this.#hooks.rosterChanged()
  }

  async #settleIn(): Promise<void> {
    // These fail only with the seat, which is dealt with where that is watched.
    const rosterChanged = () => this.refresh().catch(() => {})
    const received = (from: string, messages: Message[]) =>
      this.#inbox.run(async () => {
        if (!this.#links.has(from)) await rosterChanged()
        // A sender that is still unknown has been expelled, and is not listened to.
        this.link(from)?.peer.receive(messages)
      })
    this.#mailbox = new Mailbox(this.seat, { received, rosterChanged })
    await this.#mailbox.open()
    await this.refresh()
    await this.#hooks.seated()
  }

  #watchSeat(): void {
    const { lost } = this.seat
    const rejoin = () => {
      if (!this.#closing.signal.aborted) this.#rejoining = this.#rejoin()
    }
    if (lost.aborted) rejoin()
    else lost.addEventListener('abort', rejoin)
  }

  async #rejoin(): Promise<void> {
    const { signal } = this.#closing
    let reason = messageOf(this.seat.lost.reason)
    this.log.warn(`Stopping all work: ${reason}`)
    for (;;) {
      // Each time round, since a try that failed late may have taken up jobs already.
      const stopped = this.#hooks.lost()
      this.#adopt([])
      await Promise.all([stopped, sleep(REJOIN_MS)])
      if (signal.aborted) return
      try {
        await this.seat.leave()
        this.seat = await Seat.take(this.options, this.seat, signal)
        await this.#settleIn()
        this.log.info('Joined the cluster again')
        return this.#watchSeat()
      } catch (error) {
        this.seat.lose(error)
        if (messageOf(error) !== reason && !signal.aborted) this.log.warn(messageOf(error))
        reason = messageOf(error)
      }
    }
  }
}
