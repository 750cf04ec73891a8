import type { Daemon } from '../daemon.ts'
import { bestLeader, fitness } from './leader-choice.ts'
import type { Membership } from './membership.ts'
import type { Anchors } from './placements.ts'
import { claim, leadOf, release } from './postgres/claims.ts'

/** Whoever holds this claim is to lead the job, whatever the roster says. */
export const restoreOf = (job: string) => `restore/${job}`

/** Claims the jobs that this daemon should lead, and hands over those that another should. */
export class Leadership {
  readonly led = new Set<string>()

  constructor(
    private readonly membership: Membership,
    private readonly anchors: Anchors,
  ) {}

  async steer(daemon: Daemon, candidates: Iterable<string>): Promise<void> {
    const { membership, led } = this
    const { seat } = membership
    const yielded = [...led].filter((job) => !this.#shouldLead(job, daemon))
    if (yielded.length > 0) {
      for (const job of yielded) led.delete(job)
      await daemon.reread()
      await release(seat, yielded.map(leadOf))
    }

    const wanted = [...candidates].filter(
      (job) => !led.has(job) && !membership.holderOf(leadOf(job)) && this.#shouldLead(job, daemon),
    )
    const won = await claim(seat, Object.fromEntries(wanted.map((job) => [leadOf(job), true])))
    if (won.length === 0) return
    await this.anchors.reread()
    seat.check()
    for (const job of wanted.filter((name) => won.includes(leadOf(name)))) {
      daemon.store.reopenJob(job)
      led.add(job)
    }
    // The last leader may have deleted one of them.
    await daemon.reread()
  }

  #shouldLead(job: string, { jobs }: Daemon): boolean {
    const { roster, seat } = this.membership
    const restorer = this.membership.holderOf(restoreOf(job))
    if (restorer) return restorer.id === seat.id
    const anchor = this.anchors.of(job)
    const best = bestLeader(roster, job, anchor)
    if (!best || best.id === seat.id) return best !== undefined

    // A run is not cut short for a leader that is merely older.
    const { profile = null } = roster.find(({ id }) => id === seat.id) ?? {}
    const isAsFit = fitness(profile, job, anchor) === fitness(best.profile, job, anchor)
    return isAsFit && jobs.get(job)?.atRest === false
  }
}
