import { type ApiJson, defineAuthority, z } from 'trawld/sdk'
import {
  gather,
  graphList,
  microsoftApi,
  microsoftOptions,
  nameOfLogin,
  needing,
  siteAddress,
  siteBase,
  siteGroupName,
} from 'trawld/sdk/drives'

/** The characters of a sign-in name or of an id. Others could be read as part of the request. */
const USER = /^\w[\w'.!#^~@-]*$/

const { tenant, auth, baseUrl } = microsoftOptions

export default defineAuthority({
  name: 'microsoft-365',
  description: "A Microsoft 365 user's groups in Entra ID and in SharePoint sites, for sharepoint",
  config: z.object({
    tenant,
    auth,
    sites: z
      .array(siteAddress)
      .default([])
      .describe("The repository's `sites`, whose own groups, such as Members, are looked in."),
    baseUrl,
  }),
  create(config, context) {
    const graph = microsoftApi(config, context)
    const sites = config.sites.map((address) => ({
      address,
      api: microsoftApi({ ...config, baseUrl: `${siteBase(address)}/_api` }, context),
    }))

    /** Graph names a site's groups, but only SharePoint's own API gives their members. */
    function groupsIn({ api }: (typeof sites)[number]): Promise<ApiJson[]> {
      const headers = { accept: 'application/json;odata=nometadata' }
      const query = { $select: 'Id,Users/LoginName', $expand: 'Users' }
      return graphList(api, 'web/sitegroups', {
        headers,
        query,
        paging: { next: 'odata.nextLink' },
      })
    }

    async function directoryNames(user: ApiJson): Promise<string[]> {
      const groups = await graphList(graph, `users/${user.id}/transitiveMemberOf`, {
        query: { $select: 'id,groupTypes', $top: 999 },
      })
      // An application cannot ask what a user owns, so each group is asked for its owners. Only those
      // of a Microsoft 365 group can be given access to a site.
      const teams = groups.filter(({ groupTypes }) => groupTypes?.includes('Unified'))
      const owned = await gather(teams, async ({ id }) => {
        const owners = await graphList(graph, `groups/${id}/owners`, { query: { $select: 'id' } })
        return owners.some((owner) => owner.id === user.id) ? [`owners:${id}`] : []
      })
      return [
        `user:${user.id}`,
        `user:${user.userPrincipalName}`,
        ...groups.map(({ id }) => `group:${id}`),
        ...owned,
        // A guest is given nothing through Everyone unless the tenant has chosen that.
        ...(user.userType === 'Member' ? ['members', 'everyone'] : []),
      ].map((name) => name.toLowerCase())
    }

    return {
      async check() {
        const query = { $select: 'id', $top: 1 }
        await needing('the application permission User.Read.All', graph.get('users', { query }))
        await needing(
          'the application permission GroupMember.Read.All',
          graph.get('groups', { query }),
        )
        for (const site of sites) {
          await needing(
            "a certificate in `auth`, and SharePoint's own application permission Sites.FullControl.All",
            groupsIn(site),
          )
        }
      },

      async namesOf(name) {
        if (!USER.test(name)) return []
        const query = { $select: 'id,userPrincipalName,accountEnabled,userType' }
        const user = await graph.find(`users/${encodeURIComponent(name)}`, { query })
        if (!user?.accountEnabled) return []
        const names = new Set(await directoryNames(user))
        const isUser = ({ LoginName }: ApiJson) => names.has(nameOfLogin(LoginName) ?? '')
        const siteGroups = await gather(sites, async (site) =>
          (await groupsIn(site))
            .filter(({ Users }) => Users.some(isUser))
            .map(({ Id }) => siteGroupName(site.address, Id)),
        )
        return [...names, ...siteGroups]
      },
    }
  },
})
