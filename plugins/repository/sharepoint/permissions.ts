import type { ApiJson } from 'trawld/sdk'
import { nameOfLogin, siteGroupName } from 'trawld/sdk/drives'

/** Other roles, such as `sp.limited access`, do not let anyone open the file. */
const READING_ROLE = /^(read|write|owner|sp\.full control|sp\.view only)$/i
/** What Graph gives as the end of a permission that has none. */
const NO_END = '0001-01-01'

function nameOf({ user, group, siteUser, siteGroup }: ApiJson, site?: string): string | undefined {
  if (siteGroup) return site && siteGroupName(site, siteGroup.id)
  const byLogin = nameOfLogin(siteUser?.loginName)
  // A group's owners have the id of the whole group, and only their login name tells them apart.
  if (byLogin && !byLogin.startsWith('user:')) return byLogin
  // A sign-in name may pass to someone else, so an id is safer.
  if (user?.id) return `user:${user.id.toLowerCase()}`
  return group?.id ? `group:${group.id.toLowerCase()}` : byLogin
}

/**
 * Whom a permission lets find a file. A sharing link counts only for the people that it names,
 * since the others need to have been given it.
 */
export function readersOf(permission: ApiJson, site?: string): string[] {
  const { roles, expirationDateTime: end, grantedToV2, grantedToIdentitiesV2 } = permission
  if (!roles?.some((role: string) => READING_ROLE.test(role))) return []
  // The feed need not report that a permission has ended, so one with an end date is not counted.
  if (end && !end.startsWith(NO_END)) return []
  const identities = [grantedToV2, ...(grantedToIdentitiesV2 ?? [])].filter(Boolean)
  return identities.flatMap((identity) => nameOf(identity, site) ?? [])
}
