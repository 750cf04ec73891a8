import { TrawldError } from '../errors.ts'
import { hasScope, type Scope } from './scopes.ts'

/** Who is asking, and what they may do. */
export interface Access {
  /** The token's name. */
  name: string
  scope: Scope
  /** Absent if every job is allowed. */
  jobs?: string[]
  /** The hash of a token that is stored, and so can be revoked. */
  key?: string
}

/** The token in the data directory or the configuration. */
export const OWNER: Access = { name: 'admin', scope: 'admin' }
/** Whoever can open the store needs no token. */
export const LOCAL: Access = { name: 'command line', scope: 'admin' }

export function requireScope(access: Access, needed: Scope, what = 'this'): void {
  if (hasScope(access, needed)) return
  const message = `${what} needs the scope ${needed}, and the token ${access.name} has ${access.scope}`
  throw new TrawldError('scope_too_narrow', message)
}

/** What belongs to no job is closed to a token that is limited to some. */
export function allowsJob({ jobs }: Access, job: string | undefined): boolean {
  return !jobs || (job !== undefined && jobs.includes(job))
}

export function requireJob(access: Access, job: string | undefined): void {
  if (allowsJob(access, job)) return
  throw new TrawldError(
    'job_not_allowed',
    `the token ${access.name} is only for ${access.jobs?.join(', ')}`,
  )
}
