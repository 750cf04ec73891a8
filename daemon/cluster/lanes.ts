import { isDeepStrictEqual } from 'node:util'
import { coalesced } from '../async.ts'
import { type LaneClient, Lanes } from '../jobs/lanes.ts'
import type { Membership } from './membership.ts'

/** What a daemon claims for a run: `waiting/<job>`, and then `slot/<lane>/<number>`. */
interface Ticket {
  job: string
  priority: number
  connection?: string
  since: number
  lane?: number
}

interface Entry {
  since: number
  slot?: { name: string; lane: number }
}

const isTicket = (name: string) => /^(waiting|slot)\//.test(name)

/** Lanes for the whole cluster. Each daemon works out the same order, and takes its own runs' slots. */
export class SharedLanes extends Lanes {
  readonly #entries = new Map<LaneClient, Entry>()

  constructor(private readonly membership: Membership) {
    super()
  }

  get idle(): boolean {
    return this.#entries.size + this.#tickets().length === 0
  }

  join(client: LaneClient): void {
    if (!this.#entries.has(client))
      this.#entries.set(client, { since: this.membership.clock.now() })
    this.admit()
  }

  leave(client: LaneClient): void {
    if (this.#entries.delete(client)) this.admit()
  }

  /** Also called when the members change. */
  admit(): void {
    // It fails only when the lease is lost, which drops the claims too.
    this.#advance().catch(() => {})
  }

  protected get taken(): number[] {
    return this.#tickets().flatMap(({ lane }) => lane ?? [])
  }

  #tickets() {
    return this.membership.members.flatMap(({ id, claims }) =>
      Object.keys(claims)
        .filter(isTicket)
        .map((name) => ({ ...(claims[name] as Ticket), name, daemon: id })),
    )
  }

  readonly #advance = coalesced(async () => {
    await this.#postTickets()
    const next = this.#nextToAdmit()
    if (!next) return
    const { client, entry, slot } = next
    const ticket = ticketOf(client, { ...entry, slot })
    const [won] = await this.membership.lease.claim({ [slot.name]: ticket })
    if (won && this.#entries.get(client) === entry) {
      entry.slot = slot
      client.admit()
    }
    await this.membership.refresh()
  })

  /** Makes this daemon's claims match its runs. */
  async #postTickets(): Promise<void> {
    const { lease, members } = this.membership
    const held = members.find(({ id }) => id === lease.id)?.claims ?? {}
    const wanted = new Map<string, Ticket>()
    for (const [client, entry] of this.#entries) {
      wanted.set(entry.slot?.name ?? `waiting/${client.name}`, ticketOf(client, entry))
    }
    const stale = Object.keys(held).filter((name) => isTicket(name) && !wanted.has(name))
    const changed = [...wanted].filter(([name, ticket]) => !isDeepStrictEqual(held[name], ticket))
    await lease.release(stale)
    const posted = await lease.claim(Object.fromEntries(changed))
    if (stale.length + posted.length === 0) return
    await this.membership.refresh()
    this.notifyIfIdle()
  }

  /** The first of this daemon's runs that gets a slot, once those ahead of it have theirs. */
  #nextToAdmit() {
    const tickets = this.#tickets()
    const { usage } = this
    const running = tickets.filter(({ lane }) => lane !== undefined)
    const slotNames = new Set(running.map(({ name }) => name))
    const waiting = tickets
      .filter(({ job }) => !running.some((other) => other.job === job))
      .sort((a, b) => a.since - b.since || (a.job < b.job ? -1 : 1))
    // A connection's throttles are kept by one daemon, so only that one may run its jobs.
    const isClear = ({ connection, daemon }: (typeof tickets)[number]) =>
      !running.some((one) => connection && one.connection === connection && one.daemon !== daemon)

    for (;;) {
      const [ticket, lane] = this.next(waiting.filter(isClear), usage) ?? []
      if (!ticket || !lane) return undefined
      let number = 0
      while (slotNames.has(`slot/${lane.priority}/${number}`)) number++
      const slot = { name: `slot/${lane.priority}/${number}`, lane: lane.priority }
      const own = [...this.#entries].find(([{ name }, entry]) => name === ticket.job && !entry.slot)
      if (own) return { client: own[0], entry: own[1], slot }
      lane.taken++
      slotNames.add(slot.name)
      running.push(...waiting.splice(waiting.indexOf(ticket), 1))
    }
  }
}

function ticketOf({ name: job, priority, connection }: LaneClient, { since, slot }: Entry): Ticket {
  return {
    job,
    priority,
    since,
    ...(connection && { connection }),
    ...(slot && { lane: slot.lane }),
  }
}
