import type { Daemon } from '../daemon.ts'
import { digest } from '../digest.ts'
import { packageVersion } from '../installation.ts'
import type { Membership } from './membership.ts'
import { Offers } from './offers.ts'
import { configHashes, type Location, type Offer, type Profile } from './profile.ts'

/** What this daemon tells the others about itself. */
export class ProfilePublisher {
  /** Set once it serves. */
  url?: string
  leaving = false
  /** Until it serves, it offers only the jobs that it has been asked about; true if to change them. */
  readonly wanted = new Map<string, boolean>()
  readonly #offers: Offers
  readonly #startedAt: string
  #published?: string

  constructor(
    private readonly daemon: Daemon,
    private readonly membership: Membership,
    readonly location: Location,
  ) {
    this.#startedAt = new Date(daemon.clock.now()).toISOString()
    this.#offers = new Offers(daemon)
  }

  get name(): string {
    const { machine } = this.location
    return this.url ? `${machine}:${new URL(this.url).port}` : `a command on ${machine}`
  }

  get offers(): [string, Offer][] {
    return [...this.#offers.all].filter(([job]) => this.url || this.wanted.has(job))
  }

  offerFor(job: string): Offer | undefined {
    return this.#offers.all.get(job)
  }

  get profile(): Profile {
    return {
      ...this.location,
      name: this.name,
      version: packageVersion,
      startedAt: this.#startedAt,
      url: this.url,
      leaving: this.leaving || undefined,
      config: configHashes(this.daemon.definitions.config),
      offers: Object.fromEntries(this.offers),
    }
  }

  serve(url: string): void {
    this.url = url
  }

  leave(): Promise<void> {
    this.leaving = true
    return this.publish()
  }

  async publish(): Promise<void> {
    const { profile, membership } = this
    const { lease } = membership
    const stamp = digest([lease.id, profile])
    if (stamp === this.#published) return
    await lease.publishProfile(profile)
    this.#published = stamp
    await membership.refresh()
  }
}
