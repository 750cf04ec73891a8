import { type AclLevel, z } from 'trawld/sdk'
import { mayRead } from '../../../plugin-sdk/search/permissions.ts'
import { listed } from '../../format.ts'
import { shape, type TypeOf } from '../../shapes.ts'
import { identify, readerFor } from './authorities.ts'
import { recordsOf } from './document.ts'
import type { SearchDeps } from './targets.ts'

export const userAccessShape = shape('Access', 'Whether a user can find a document, and why', () =>
  z.object({
    user: z.string(),
    names: z.array(z.string()).optional().describe("What the job's authority calls them"),
    allowed: z.boolean(),
    reason: z.string(),
  }),
)

function explainLevel({ allow, deny = [], except }: AclLevel, names: string[]): string {
  const isExcepted = except?.some((name) => names.includes(name))
  const [allowedAs, deniedAs] = [allow ?? [], deny].map((list) =>
    list.filter((name) => names.includes(name)),
  )
  if (deniedAs?.length && !isExcepted) return `denies them, as ${listed(deniedAs)}`
  if (!allow) return 'does not deny them'
  if (allowedAs?.length) return `lets them in, as ${listed(allowedAs)}`
  return allow.length > 0 ? `lets in only ${listed(allow)}` : 'lets no one in'
}

/** Goes by the permissions that the output holds, as a search does. */
export async function explainAccess(
  user: string,
  document: { job: string; id: string },
  deps: SearchDeps,
): Promise<TypeOf<typeof userAccessShape>> {
  const [identity, [record]] = await Promise.all([
    identify(user, document.job, deps),
    recordsOf(document, deps),
  ])
  const { names, why } = identity
  if (!record) return { user, names, allowed: false, reason: 'it is not indexed' }
  const { acl = [] } = record
  const allowed = mayRead(readerFor(identity))(acl)
  if (acl.length === 0) return { user, names, allowed, reason: 'it is open to everyone' }
  if (!names) return { user, allowed, reason: `it has permissions, and ${why}` }
  const levels = acl.flatMap((level, at) => {
    // Only the levels that refuse explain a refusal.
    if (!allowed && mayRead(readerFor(identity))([level])) return []
    const which = acl.length > 1 ? `level ${at + 1} of its acl` : 'its acl'
    return `${which} ${explainLevel(level, names)}`
  })
  return { user, names, allowed, reason: levels.join('; ') }
}
