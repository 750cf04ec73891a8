import { PermanentError } from '../errors.ts'
import type { Authority } from '../instances.ts'
import type { Site } from './site.ts'

/** The query that names a user: `accountId` in the cloud, and `username` in Data Center. */
export type UserQuery = { accountId: string } | { username: string }

/** An authority, from a function that gives the names of an active user. */
export function createSiteAuthority(
  site: Site,
  grant: string,
  lookUp: (query: UserQuery) => Promise<string[] | undefined>,
): Authority {
  async function queryFor(user: string): Promise<UserQuery | undefined> {
    if (!site.isCloud) return { username: user }
    const accountId = await site.accountIdOf(user)
    return accountId ? { accountId } : undefined
  }

  function explainForbidden(error: Error & { code?: number }): never {
    if (error.code !== 403) throw error
    throw new PermanentError(`looking up users needs ${grant}: ${error.message}`)
  }

  async function namesOf(user: string): Promise<string[] | undefined> {
    const query = await queryFor(user)
    const names = query && (await lookUp(query).catch(explainForbidden))
    // An expired token may pass for an anonymous visitor, to whom every user is unknown.
    if (!names) await site.confirmSignIn()
    return names
  }

  return {
    namesOf,
    async check() {
      const account = await site.confirmSignIn()
      if (!account) throw new PermanentError('looking up users needs `auth`')
      if (await namesOf(account.accountId ?? account.username ?? account.name)) return
      throw new PermanentError(`the account cannot look itself up; that needs ${grant}`)
    },
  }
}
