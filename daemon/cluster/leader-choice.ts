import type { Seated } from './postgres/claims.ts'
import { type Location, NO_SUCH_JOB, type Offer, offerOf, type Profile } from './profile.ts'

// Who should do what. Every daemon works this out alike from the roster, and a claim settles it.

export function isAtAnchor(here: Location, { tie }: Offer, anchor?: Location): boolean {
  return !tie || tie.to.every((key) => here[key] === anchor?.[key])
}

export function describeTie({ tie }: Offer, anchor?: Location): string {
  const folder = tie?.to.includes('dataId') ? `the data directory ${anchor?.dataDir} on ` : ''
  const paths = tie?.to.includes('baseDir') ? `, with paths from ${anchor?.baseDir}` : ''
  return `"${tie?.plugin}" ties it to ${folder}the machine ${anchor?.machine}${paths}`
}

/** Higher is better. One that can run the job comes first, and then one that will stay. */
export function fitness(profile: Profile | null, job: string, anchor?: Location): number {
  const offer = offerOf(profile, job)
  if (!profile || !offer || profile.leaving) return 0
  // A retired job is deleted best where its local files are, but another daemon may still define it.
  const canRun = offer.retired
    ? profile.dataId === anchor?.dataId
    : !offer.problem && isAtAnchor(profile, offer, anchor)
  return 1 + (offer.retired ? 0 : 4) + (canRun ? 2 : 0) + (profile.url ? 1 : 0)
}

/** The oldest of the fittest, so that the jobs of one connection meet on one daemon. */
export function bestLeader(roster: Seated<Profile>[], job: string, anchor?: Location) {
  const scores = roster.map(({ profile }) => fitness(profile, job, anchor))
  const best = Math.max(...scores)
  return best > 0 ? roster[scores.indexOf(best)] : undefined
}

/** Why a daemon takes none of a job's work as its leader has it, or nothing if it does. */
export function whyNoWork(profile: Profile, leader: Profile, job: string, anchor?: Location) {
  const [offer, led] = [offerOf(profile, job), offerOf(leader, job)]
  if (!offer) return NO_SUCH_JOB
  if (offer.problem) return offer.problem
  if (!isAtAnchor(profile, offer, anchor)) return describeTie(offer, anchor)
  if (offer.work === led?.work) return undefined
  if (profile.version !== leader.version) return `${leader.name} has trawld ${leader.version}`
  const names = Object.keys({ ...offer.builds, ...led?.builds })
  const plugin = names.find((name) => offer.builds?.[name] !== led?.builds?.[name])
  if (plugin) return `its plugin "${plugin}" is another version than that of ${leader.name}`
  return `its options, secrets or paths differ from those of ${leader.name}`
}
