import { coalesced, Mutex, sleep } from '../async.ts'
import type { Clock } from '../clock.ts'
import { messageOf, TrawldError } from '../errors.ts'
import type { Logger } from '../log.ts'
import { type Message, Rpc } from '../runner/rpc.ts'
import type { Lease, Member, TakeLease } from './backend.ts'
import type { Peer } from './protocol.ts'

const REJOIN_MS = 300

export interface MembershipHooks {
  /** It has a new lease, and may have missed anything before. */
  joined(): Promise<void>
  peerAdded(peer: Peer): void
  membersChanged(): void
  /** Resolves once nothing that was done under the lost lease is still going on. */
  lost(): Promise<void>
}

/** Keeps this daemon's lease, a copy of the member list, and a link to each other daemon. */
export class Membership {
  /** Oldest first; empty while it has no lease. */
  members: Member[] = []
  readonly #peers = new Map<string, Peer & { breaker: AbortController }>()
  readonly #inbox = new Mutex()
  #hooks!: MembershipHooks
  #rejoining?: Promise<void>
  readonly #closing = new AbortController()

  private constructor(
    public lease: Lease,
    private readonly takeLease: TakeLease,
    readonly clock: Clock,
    private readonly log: Logger,
  ) {}

  static async join(takeLease: TakeLease, clock: Clock, log: Logger): Promise<Membership> {
    return new Membership(await takeLease(), takeLease, clock, log)
  }

  async start(hooks: MembershipHooks): Promise<void> {
    this.#hooks = hooks
    await this.#join()
    this.#watchLease()
  }

  async close(): Promise<void> {
    this.#closing.abort()
    await this.#rejoining
    await this.lease.leave()
  }

  peer(id: string): Peer | undefined {
    return this.#peers.get(id)
  }

  /** The links to the daemons that are ready for messages. */
  get peers(): Peer[] {
    return this.members.flatMap(({ id, profile }) => (profile && this.peer(id)) || [])
  }

  holderOf(claim: string): Member | undefined {
    return this.members.find(({ claims }) => claim in claims)
  }

  readonly refresh = coalesced(async () => {
    const { lease } = this
    const members = await lease.readMembers()
    lease.check()
    this.#adopt(members)
  })

  #adopt(members: Member[]): void {
    this.members = members
    for (const [id, { rpc, breaker }] of this.#peers) {
      if (members.some((daemon) => daemon.id === id)) continue
      this.#peers.delete(id)
      rpc.close(new TrawldError('daemon_unreachable', 'the daemon that was asked has gone'))
      breaker.abort()
    }
    for (const { id } of members) {
      if (id === this.lease.id || this.#peers.has(id)) continue
      const { lease } = this
      const breaker = new AbortController()
      const onError = (method: string, error: unknown) =>
        this.log.error(`cannot take another daemon's ${method}: ${messageOf(error)}`)
      const rpc: Peer['rpc'] = new Rpc((messages) => lease.send(id, messages), this.clock, onError)
      const peer = { id, rpc, breaker, broken: breaker.signal }
      this.#peers.set(id, peer)
      this.#hooks.peerAdded(peer)
    }
    this.#hooks.membersChanged()
  }

  async #join(): Promise<void> {
    // These fail only when the lease is lost, which `#watchLease` handles.
    const membersChanged = () => this.refresh().catch(() => {})
    const received = (from: string, messages: Message[]) =>
      this.#inbox.run(async () => {
        if (!this.#peers.has(from)) await membersChanged()
        // A sender that is still unknown has been expelled, and is not listened to.
        this.peer(from)?.rpc.receive(messages)
      })
    await this.lease.listen({ received, membersChanged })
    await this.refresh()
    await this.#hooks.joined()
  }

  #watchLease(): void {
    const { lost } = this.lease
    const rejoin = () => {
      if (!this.#closing.signal.aborted) this.#rejoining = this.#rejoin()
    }
    if (lost.aborted) rejoin()
    else lost.addEventListener('abort', rejoin)
  }

  async #rejoin(): Promise<void> {
    const { signal } = this.#closing
    let reason = messageOf(this.lease.lost.reason)
    this.log.warn(`Stopping all work: ${reason}`)
    for (;;) {
      // Each time round, since a try that failed late may have taken up jobs already.
      const stopped = this.#hooks.lost()
      this.#adopt([])
      await Promise.all([stopped, sleep(this.clock, REJOIN_MS)])
      if (signal.aborted) return
      try {
        await this.lease.leave()
        this.lease = await this.takeLease(this.lease, signal)
        await this.#join()
        this.log.info('Joined the cluster again')
        return this.#watchLease()
      } catch (error) {
        this.lease.lose(error)
        if (messageOf(error) !== reason && !signal.aborted) this.log.warn(messageOf(error))
        reason = messageOf(error)
      }
    }
  }
}
