import { endsWithin } from '../async.ts'
import { TrawldError } from '../errors.ts'
import { listed } from '../format.ts'
import { leadOf } from './backend.ts'
import type { Cluster } from './cluster.ts'
import type { DaemonView } from './daemon-view.ts'
import { whyNoWork } from './leader-choice.ts'
import type { Membership } from './membership.ts'
import type { Location, Profile } from './profile.ts'

/** How long a listing waits for a daemon that may be frozen. */
export const TIMEOUT_MS = 1000
const MAX_NAMED = 3

/** How a daemon differs from the others, and what work it takes none of. */
function notesOn(profile: Profile, { membership, placements }: Cluster): string[] {
  const notes: string[] = []
  const oldest = membership.members.find((daemon) => daemon.profile?.url)?.profile ?? profile
  const parts = Object.keys(oldest.config).filter(
    (key) => oldest.config[key] !== profile.config[key],
  )
  if (parts.length > 0) {
    notes.push(`its configuration file differs from that of ${oldest.name} in: ${parts.join(', ')}`)
  }

  const jobsByReason = new Map<string, string[]>()
  for (const { profile: leader, claims } of membership.members) {
    for (const [job, { retired }] of Object.entries(leader?.offers ?? {})) {
      if (retired || !(leadOf(job) in claims)) continue
      const reason = leader && whyNoWork(profile, leader, job, placements.of(job))
      if (reason) jobsByReason.set(reason, (jobsByReason.get(reason) ?? []).concat(job))
    }
  }
  for (const [reason, jobs] of jobsByReason) {
    notes.push(`it takes no work of ${listed(jobs, MAX_NAMED)}: ${reason}`)
  }
  return notes
}

/** Two daemons with copies of one data directory would pass for one place, and split its index. */
export async function refuseCopiedDataDir(membership: Membership, { dataId, dataDir }: Location) {
  for (const { id, profile } of membership.members) {
    if (id === membership.lease.id) return
    // One that does not answer is this very daemon, from before it was killed.
    const answer = profile?.dataId === dataId && membership.peer(id)?.rpc.call('countRunners')
    if (
      !answer ||
      !(await endsWithin(membership.clock, TIMEOUT_MS, answer)) ||
      !membership.peer(id)
    )
      continue
    const message = `${dataDir} is a copy of the data directory of ${profile.name}`
    throw new TrawldError('data_dir_copied', `${message}; give this daemon an empty one`)
  }
}

export function listDaemons(cluster: Cluster): Promise<DaemonView[]> {
  const { membership } = cluster
  membership.lease.check()
  const views = membership.members.flatMap(({ id, profile, claims }) => {
    if (!profile?.url) return []
    const { name, url, version, startedAt } = profile
    const peer = membership.peer(id)
    const view: DaemonView = {
      ...{ name, url, version, startedAt },
      self: !peer,
      leads: Object.keys(claims).filter((claim) => claim.startsWith(leadOf(''))).length,
      runners: peer ? 0 : cluster.launcher.runners,
      notes: profile.leaving ? ['it is stopping'] : notesOn(profile, cluster),
    }
    const count = async () => {
      view.runners = (await peer?.rpc.call('countRunners')) ?? view.runners
    }
    return endsWithin(membership.clock, TIMEOUT_MS, count()).then((answered) =>
      answered ? view : { ...view, notes: ['it is not answering', ...view.notes] },
    )
  })
  return Promise.all(views)
}
