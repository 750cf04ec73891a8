import type { Member } from './backend.ts'
import { type Location, NO_SUCH_JOB, type Offer, offerOf, type Profile } from './profile.ts'

// Who should do what. Every daemon gets the same answer from the member list, and a claim confirms it.

export function isAtPlacement(here: Location, { affinity }: Offer, placement?: Location): boolean {
  return !affinity || affinity.to.every((key) => here[key] === placement?.[key])
}

export function describeAffinity({ affinity }: Offer, placement?: Location): string {
  const folder = affinity?.to.includes('dataId')
    ? `the data directory ${placement?.dataDir} on `
    : ''
  const paths = affinity?.to.includes('baseDir') ? `, with paths from ${placement?.baseDir}` : ''
  return `"${affinity?.plugin}" ties it to ${folder}the machine ${placement?.machine}${paths}`
}

/** Higher is better. One that can run the job comes first, and then one that will stay. */
export function fitness(profile: Profile | null, job: string, placement?: Location): number {
  const offer = offerOf(profile, job)
  if (!profile || !offer || profile.leaving) return 0
  // A retired job is deleted best where its local files are, but another daemon may still define it.
  const canRun = offer.retired
    ? profile.dataId === placement?.dataId
    : !offer.problem && isAtPlacement(profile, offer, placement)
  return 1 + (offer.retired ? 0 : 4) + (canRun ? 2 : 0) + (profile.url ? 1 : 0)
}

/** The oldest of the fittest, so that the jobs of one connection meet on one daemon. */
export function bestLeader(members: Member[], job: string, placement?: Location) {
  const scores = members.map(({ profile }) => fitness(profile, job, placement))
  const best = Math.max(...scores)
  return best > 0 ? members[scores.indexOf(best)] : undefined
}

/** Why a daemon takes none of a job's work as its leader has it, or nothing if it does. */
export function whyNoWork(profile: Profile, leader: Profile, job: string, placement?: Location) {
  const [offer, led] = [offerOf(profile, job), offerOf(leader, job)]
  if (!offer) return NO_SUCH_JOB
  if (offer.problem) return offer.problem
  if (!isAtPlacement(profile, offer, placement)) return describeAffinity(offer, placement)
  if (offer.workHash === led?.workHash) return undefined
  if (profile.version !== leader.version) return `${leader.name} has trawld ${leader.version}`
  const names = Object.keys({ ...offer.builds, ...led?.builds })
  const plugin = names.find((name) => offer.builds?.[name] !== led?.builds?.[name])
  if (plugin) return `its plugin "${plugin}" is another version than that of ${leader.name}`
  return `its options, secrets or paths differ from those of ${leader.name}`
}
