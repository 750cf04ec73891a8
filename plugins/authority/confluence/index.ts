import { type ApiJson, defineAuthority } from 'trawld/sdk'
import { allResults, createSiteAuthority, SIGNED_IN, Site, siteOptions } from 'trawld/sdk/atlassian'

/** The cloud gives no operations to an account that is deactivated, or has no licence. */
function isActive(site: Site, user: ApiJson): boolean {
  if (!site.isCloud) return user.status === 'current'
  const mayUse = user.operations?.some(({ operation }: ApiJson) => operation === 'use')
  return mayUse && (user.accountStatus ?? 'active') === 'active'
}

export default defineAuthority({
  name: 'confluence',
  description: 'The users and groups of a Confluence site',
  config: siteOptions,
  create(options, context) {
    const site = new Site('Confluence', options, context)
    return createSiteAuthority(site, 'the permission to view user profiles', async (query) => {
      const expand = site.isCloud ? 'operations' : 'status'
      // A 400 answers a text that is not shaped like an account id.
      const reply = await site.api.request('rest/api/user', {
        query: { ...query, expand },
        expect: [400, 404],
      })
      const user = reply.status === 200 && reply.json()
      if (!user || !isActive(site, user)) return undefined
      const groups = await allResults(site, 'rest/api/user/memberof', { ...query, limit: 200 })
      const isGuest = user.isGuest || user.isExternalCollaborator
      return [
        ...site.userName(user),
        ...groups.flatMap((group) => site.groupName(group)),
        ...(isGuest ? [] : [SIGNED_IN]),
      ]
    })
  },
})
