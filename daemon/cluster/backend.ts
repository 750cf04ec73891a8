import type { Message } from '../runner/rpc.ts'
import type { Profile } from './profile.ts'

// What a cluster needs of its database. `postgres/` has the real one.

/** A daemon that is alive. */
export interface Member {
  id: string
  /** What it says of itself; nothing until it is ready. */
  profile: Profile | null
  /** The names that it alone holds, each with a value. They end with its lease. */
  claims: Record<string, unknown>
}

/** The claim without which no change to a job is committed. */
export const leadOf = (job: string) => `lead/${job}`

export interface Listener {
  received(from: string, messages: Message[]): void
  membersChanged(): void
}

/** One daemon's membership. Once it may have lapsed it is lost for good, and a new one is taken. */
export interface Lease {
  readonly id: string
  /** Aborts when it is lost or left. */
  readonly lost: AbortSignal
  lose(cause: unknown): void
  /** Throws if it is lost. */
  check(): void
  /** Gives it up with all its claims, at once if the database can be reached. */
  leave(): Promise<void>
  /** Every daemon at one moment, oldest first. */
  readMembers(): Promise<Member[]>
  publishProfile(profile: Profile): Promise<void>
  /** Takes those names that no other daemon holds, and resolves to them. */
  claim(claims: Member['claims']): Promise<string[]>
  release(names: string[]): Promise<void>
  listen(listener: Listener): Promise<void>
  /** Messages arrive once and in order, or else the lease of the sender or the receiver is lost. */
  send(to: string, messages: Message[]): void
}

/** `former` is a lease that this daemon has lost, and has since stopped all work for. */
export type TakeLease = (former?: Lease, signal?: AbortSignal) => Promise<Lease>
