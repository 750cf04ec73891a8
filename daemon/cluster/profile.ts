import { join } from 'node:path'
import { localPathsIn } from '../config/identity.ts'
import { mapValues } from '../config/json-schema.ts'
import type { Config } from '../config/load.ts'
import type { Needs } from '../context.ts'
import { definitionHash } from '../definitions/fingerprint.ts'
import { type ResolvedJob, resolveJob, stepsOf } from '../definitions/resolve-job.ts'
import type { ResolvedStep } from '../definitions/resolve-step.ts'
import { digest } from '../digest.ts'
import { TrawldError } from '../errors.ts'
import { packageVersion } from '../installation.ts'

/** Where a daemon is, and where a job that uses local files belongs. */
export interface Location {
  machine: string
  dataDir: string
  /** Where its relative paths start. */
  baseDir: string
  /** Kept in the data directory, so that it is known again wherever that is mounted. */
  dataId: string
}

export const NO_SUCH_JOB = 'its configuration has no such job'

/** What a daemon could do for one job. */
export interface Offer {
  /** Why it cannot run the job at all. */
  problem?: string
  /** It can only show the job, and delete it. */
  retired?: boolean
  /** Equal on daemons whose runners would do exactly the same. */
  workHash?: string
  /** The version of each drop-in, to say which one differs. */
  builds?: Record<string, string>
  /** What binds the job to one location, if anything does. */
  affinity?: { to: (keyof Location)[]; plugin: string }
}

/** What a daemon tells the others about itself. */
export interface Profile extends Location {
  name: string
  version: string
  startedAt: string
  /** Absent for a command, which leads a job only while no daemon will, and lends nothing. */
  url?: string
  leaving?: boolean
  /** Hashes of the parts of the configuration file that should be the same everywhere. */
  config: Record<string, string>
  offers: Record<string, Offer>
}

export function offerOf(profile: Profile | null, job: string): Offer | undefined {
  return profile && Object.hasOwn(profile.offers, job) ? profile.offers[job] : undefined
}

export function configHashes({ written, lanes, network }: Config): Profile['config'] {
  const { jobs, connections } = written
  const parts = { jobs: jobs ?? {}, connections: connections ?? {}, lanes, network }
  return mapValues<unknown, string>(parts, digest)
}

const pathsOf = ({ options, plugin }: ResolvedStep, baseDir: string) =>
  localPathsIn(options, plugin.configSchema, baseDir)

/** Hosts and secrets count too: with others, a runner might write to another target. */
export function workHashOf(resolved: ResolvedJob, baseDir: string): string {
  const steps = stepsOf(resolved).map((step) => [
    step.plugin.build,
    step.options,
    pathsOf(step, baseDir),
  ])
  return digest([packageVersion, definitionHash(resolved), steps])
}

export function affinityOf(steps: ResolvedStep[], baseDir: string): Offer['affinity'] {
  const keeper = steps.find(({ plugin }) => plugin.local)
  const cause = keeper ?? steps.find((step) => pathsOf(step, baseDir).length > 0)
  if (!cause) return undefined
  const pathsFrom = (folder: string) => steps.flatMap((step) => pathsOf(step, folder)).join()
  const to: (keyof Location)[] = [keeper ? 'dataId' : 'machine']
  // A relative path changes with the base folder.
  if (pathsFrom(baseDir) !== pathsFrom(join(baseDir, 'elsewhere'))) to.push('baseDir')
  return { to, plugin: cause.plugin.name }
}

export function makeOffer(
  job: string,
  { definitions, catalog, scrubber }: Needs<'definitions' | 'catalog' | 'scrubber'>,
): Offer {
  if (definitions.retired.has(job)) return { retired: true, problem: NO_SUCH_JOB }
  const { baseDir } = definitions.config
  try {
    const { resolved } = resolveJob(job, definitions, catalog)
    const steps = stepsOf(resolved)
    const dropIns = steps.map(({ plugin }) => plugin).filter(({ source }) => source !== 'bundled')
    return {
      workHash: workHashOf(resolved, baseDir),
      builds: Object.fromEntries(dropIns.map(({ name, build }) => [name, build])),
      affinity: affinityOf(steps, baseDir),
    }
  } catch (error) {
    if (!(error instanceof TrawldError)) throw error
    return { problem: scrubber.scrub(error.message) }
  }
}
