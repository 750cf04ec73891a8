import type { Clock } from '../../daemon/clock.ts'
import { type Listener, leadOf, type Member } from '../../daemon/cluster/backend.ts'
import type { Profile } from '../../daemon/cluster/profile.ts'
import type { Message } from '../../daemon/runner/rpc.ts'
import type { Writes } from '../../daemon/store/kv/keyspace.ts'

interface DaemonRow {
  expires: number
  profile: Profile | null
}

export interface DatabaseWatcher {
  note(line: string): void
  committed(daemon: string, writes: Writes): void
  refused(daemon: string): void
}

/** As in a JSON column, which shares nothing with the sender and drops what is undefined. */
export const asJson = <T>(value: T): T => JSON.parse(JSON.stringify(value))

/** PostgreSQL's part. Each method is one statement of lease.ts or postgres-keyspace.ts. */
export class Database {
  readonly entries = new Map<string, string>()
  readonly listeners = new Map<string, Listener>()
  /** For each daemon, what ends its connections when it is expelled. */
  readonly sessions = new Map<string, () => void>()
  /** Oldest first. */
  readonly #daemons = new Map<string, DaemonRow>()
  readonly #claims = new Map<string, { daemon: string; data: unknown }>()
  #lastNumber = 0

  constructor(
    private readonly clock: Clock,
    readonly leaseMs: number,
    private readonly watcher: DatabaseWatcher,
  ) {}

  /** Readable and repeatable, where a real lease has a random one. */
  newId(name: string): string {
    return `${name}${++this.#lastNumber}`
  }

  has(id: string): boolean {
    return this.#daemons.has(id)
  }

  leaderOf(job: string): string | undefined {
    return this.#claims.get(leadOf(job))?.daemon
  }

  insert(id: string): boolean {
    this.#daemons.set(id, { expires: 0, profile: null })
    this.watcher.note(`${id} joins`)
    return this.renew(id)
  }

  /** A row that has run out can still be renewed, until someone removes it. */
  renew(id: string): boolean {
    const row = this.#daemons.get(id)
    if (row) row.expires = this.clock.now() + this.leaseMs
    return row !== undefined
  }

  /** Removes the daemons whose leases have run out, and one more if it is named. */
  expel(named?: string): void {
    for (const [id, { expires }] of this.#daemons) {
      if (expires >= this.clock.now() && id !== named) continue
      this.watcher.note(`${id} is removed`)
      this.#daemons.delete(id)
      for (const [name, { daemon }] of this.#claims) {
        if (daemon === id) this.#claims.delete(name)
      }
      this.listeners.delete(id)
      this.sessions.get(id)?.()
      this.#announceChange()
    }
  }

  members(): Member[] {
    const members = [...this.#daemons].map(([id, { profile }]) => {
      const held = [...this.#claims].filter(([, { daemon }]) => daemon === id)
      const claims = Object.fromEntries(held.map(([name, { data }]) => [name, data]))
      return { id, profile, claims }
    })
    return asJson(members)
  }

  setProfile(id: string, profile: Profile): void {
    const row = this.#daemons.get(id)
    if (!row) return
    row.profile = profile
    this.#announceChange()
  }

  claim(id: string, claims: Member['claims']): string[] {
    if (!this.has(id)) throw new Error('the claim violates its foreign key')
    const isFree = (name: string) => (this.#claims.get(name)?.daemon ?? id) === id
    const won = Object.keys(claims).sort().filter(isFree)
    for (const name of won) {
      this.#claims.set(name, { daemon: id, data: claims[name] })
      if (name.startsWith(leadOf(''))) this.watcher.note(`${id} claims ${name}`)
    }
    if (won.length > 0) this.#announceChange()
    return won
  }

  release(id: string, names: string[]): void {
    const held = names.filter((name) => this.#claims.get(name)?.daemon === id)
    for (const name of held) this.#claims.delete(name)
    if (held.length > 0) this.#announceChange()
  }

  notify(from: string, to: string, messages: Message[]): void {
    this.listeners.get(to)?.received(from, messages)
  }

  /** Does nothing, and says so, without the job's claim or, for no job, the daemon's row. */
  apply(id: string, writes: Writes, job?: string): boolean {
    const isAllowed = job === undefined ? this.has(id) : this.leaderOf(job) === id
    if (!isAllowed) {
      this.watcher.refused(id)
      return false
    }
    for (const [key, value] of writes) {
      if (value === undefined) this.entries.delete(key)
      else this.entries.set(key, value)
    }
    this.watcher.committed(id, writes)
    return true
  }

  #announceChange(): void {
    for (const listener of this.listeners.values()) listener.membersChanged()
  }
}
