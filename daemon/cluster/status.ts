import { endsWithin } from '../async.ts'
import { systemClock } from '../clock.ts'
import { TrawldError } from '../errors.ts'
import type { Cluster } from './cluster.ts'
import { whyNoWork } from './leader-choice.ts'
import type { Membership } from './membership.ts'
import { leadOf } from './postgres/claims.ts'
import type { Location, Profile } from './profile.ts'

/** How long a listing waits for a daemon that may be frozen. */
export const PATIENCE_MS = 1000
const MOST_NAMED = 3

/** A daemon as the API and the command line show it. */
export interface DaemonView extends Pick<Profile, 'name' | 'url' | 'version' | 'startedAt'> {
  self: boolean
  /** How many jobs it leads, and how many runners it has. */
  leads: number
  runners: number
  notes: string[]
}

function listed(names: string[]): string {
  const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : ''
  return names.slice(0, MOST_NAMED).join(', ') + more
}

/** How a daemon differs from the others, and what work it takes none of. */
function notesOn(profile: Profile, { membership, anchors }: Cluster): string[] {
  const notes: string[] = []
  const oldest = membership.roster.find((daemon) => daemon.profile?.url)?.profile ?? profile
  const parts = Object.keys(oldest.config).filter(
    (key) => oldest.config[key] !== profile.config[key],
  )
  if (parts.length > 0) {
    notes.push(`its configuration file differs from that of ${oldest.name} in: ${parts.join(', ')}`)
  }

  const jobsByReason = new Map<string, string[]>()
  for (const { profile: leader, claims } of membership.roster) {
    for (const [job, { retired }] of Object.entries(leader?.offers ?? {})) {
      if (retired || !(leadOf(job) in claims)) continue
      const reason = leader && whyNoWork(profile, leader, job, anchors.of(job))
      if (reason) jobsByReason.set(reason, (jobsByReason.get(reason) ?? []).concat(job))
    }
  }
  for (const [reason, jobs] of jobsByReason) {
    notes.push(`it takes no work of ${listed(jobs)}: ${reason}`)
  }
  return notes
}

/** Two daemons with copies of one data directory would pass for one place, and split its index. */
export async function refuseTwin(membership: Membership, { dataId, dataDir }: Location) {
  for (const { id, profile } of membership.roster) {
    if (id === membership.seat.id) return
    // One that does not answer is this very daemon, from before it was killed.
    const answer = profile?.dataId === dataId && membership.link(id)?.peer.call('countRunners')
    if (!answer || !(await endsWithin(systemClock, PATIENCE_MS, answer)) || !membership.link(id))
      continue
    const message = `${dataDir} is a copy of the data directory of ${profile.name}`
    throw new TrawldError('data_dir_copied', `${message}; give this daemon an empty one`)
  }
}

export function listDaemons(cluster: Cluster, ownRunners: number): Promise<DaemonView[]> {
  const { membership } = cluster
  membership.seat.check()
  const views = membership.roster.flatMap(({ id, profile, claims }) => {
    if (!profile?.url) return []
    const { name, url, version, startedAt } = profile
    const link = membership.link(id)
    const view: DaemonView = {
      ...{ name, url, version, startedAt },
      self: !link,
      leads: Object.keys(claims).filter((claim) => claim.startsWith(leadOf(''))).length,
      runners: link ? 0 : ownRunners,
      notes: profile.leaving ? ['it is stopping'] : notesOn(profile, cluster),
    }
    const count = async () => {
      view.runners = (await link?.peer.call('countRunners')) ?? view.runners
    }
    return endsWithin(systemClock, PATIENCE_MS, count()).then((answered) =>
      answered ? view : { ...view, notes: ['it is not answering', ...view.notes] },
    )
  })
  return Promise.all(views)
}
