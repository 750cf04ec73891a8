import type { Daemon } from '../daemon.ts'
import { leadOf } from './backend.ts'
import { bestLeader, fitness } from './leader-choice.ts'
import type { Membership } from './membership.ts'
import type { Placements } from './placements.ts'

/** Whoever holds this claim is to lead the job, even if another daemon is fitter. */
export const restoreOf = (job: string) => `restore/${job}`

/** Claims the jobs that this daemon should lead, and hands over those that another should. */
export class Election {
  readonly led = new Set<string>()

  constructor(
    private readonly membership: Membership,
    private readonly placements: Placements,
  ) {}

  async elect(daemon: Daemon, candidates: Iterable<string>): Promise<void> {
    const { membership, led } = this
    const { lease } = membership
    const yielded = [...led].filter((job) => !this.#shouldLead(job, daemon))
    if (yielded.length > 0) {
      for (const job of yielded) led.delete(job)
      await daemon.reread()
      await lease.release(yielded.map(leadOf))
    }

    const wanted = [...candidates].filter(
      (job) => !led.has(job) && !membership.holderOf(leadOf(job)) && this.#shouldLead(job, daemon),
    )
    const won = await lease.claim(Object.fromEntries(wanted.map((job) => [leadOf(job), true])))
    if (won.length === 0) return
    await this.placements.reread()
    lease.check()
    for (const job of wanted.filter((name) => won.includes(leadOf(name)))) {
      daemon.store.reopenJob(job)
      led.add(job)
    }
    // The last leader may have deleted one of them.
    await daemon.reread()
  }

  #shouldLead(job: string, { jobs }: Daemon): boolean {
    const { members, lease } = this.membership
    const restorer = this.membership.holderOf(restoreOf(job))
    if (restorer) return restorer.id === lease.id
    const placement = this.placements.of(job)
    const best = bestLeader(members, job, placement)
    if (!best || best.id === lease.id) return best !== undefined

    // A run is not cut short for a leader that is merely older.
    const { profile = null } = members.find(({ id }) => id === lease.id) ?? {}
    const isAsFit = fitness(profile, job, placement) === fitness(best.profile, job, placement)
    return isAsFit && jobs.get(job)?.atRest === false
  }
}
