import type { ApiJson } from 'trawld/sdk'
import type { Access } from 'trawld/sdk/drives'

export const PERMISSION =
  'type,role,emailAddress,domain,allowFileDiscovery,deleted,expirationTime,view'

/** A reader is not shown a file's comments. */
const COMMENTING_ROLES = ['owner', 'organizer', 'fileOrganizer', 'writer', 'commenter']
const READING_ROLES = [...COMMENTING_ROLES, 'reader']

function nameOf(permission: ApiJson): string | undefined {
  const { type, emailAddress, domain, allowFileDiscovery, deleted, expirationTime, view } =
    permission
  // A `view` shows only a folder's name, or a published copy. The feed need not report that a
  // permission has ended, so one with an end date is not counted.
  if (deleted || view || expirationTime) return undefined
  if (type === 'user' || type === 'group') {
    return emailAddress && `${type}:${emailAddress.toLowerCase()}`
  }
  // The file is only for those who have been given its link.
  if (!allowFileDiscovery) return undefined
  if (type === 'domain') return domain && `domain:${domain.toLowerCase()}`
  return type === 'anyone' ? 'anyone' : undefined
}

export function accessOf(permissions: ApiJson[]): Access {
  const namesWith = (roles: string[]) =>
    permissions.filter(({ role }) => roles.includes(role)).flatMap((one) => nameOf(one) ?? [])
  return { readers: namesWith(READING_ROLES), commenters: namesWith(COMMENTING_ROLES) }
}
