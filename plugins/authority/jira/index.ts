import { type ApiJson, defineAuthority } from 'trawld/sdk'
import { createSiteAuthority, SIGNED_IN, Site, siteOptions } from 'trawld/sdk/atlassian'

export default defineAuthority({
  name: 'jira',
  description: 'The users and groups of a Jira site',
  config: siteOptions,
  create(options, context) {
    const site = new Site('Jira', options, context)
    const grant = 'the global permission "Browse users and groups"'
    return createSiteAuthority(site, grant, async (query) => {
      const user = await site.api.find(`${site.rest}/user`, {
        query: { ...query, expand: 'groups,applicationRoles' },
      })
      const applications: ApiJson[] = user?.applicationRoles?.items ?? []
      // A service desk's customers have none. They see its portal, and not the issues themselves.
      if (!user?.active || applications.length === 0) return undefined
      const names = [
        ...site.userName(user),
        ...user.groups.items.flatMap((group: ApiJson) => site.groupName(group)),
      ]
      if (user.guest) return names
      return [...names, ...applications.map(({ key }) => `application:${key}`), SIGNED_IN]
    })
  },
})
