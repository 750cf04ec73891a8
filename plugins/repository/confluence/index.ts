import { defineRepository } from 'trawld/sdk'
import { createSiteRepository, Site } from 'trawld/sdk/atlassian'
import type { ListedContent } from './content.ts'
import { fetchContent } from './fetching.ts'
import { checkSearch, listSpace } from './listing.ts'
import { options } from './options.ts'
import { Permissions } from './permissions.ts'
import { hasKey, listSpaces, type Space } from './spaces.ts'

export default defineRepository({
  name: 'confluence',
  description: 'The pages, blog posts and attachments of Confluence Cloud or Data Center',
  revision: 1,
  config: options,
  // Listings come from the search index, which may lack a page that exists.
  weakLinks: true,
  concurrency: 4,
  create(config, context) {
    const site = new Site('Confluence', config, context)
    return createSiteRepository<Space, ListedContent>(site, {
      keys: config.spaces,
      describeUnseen: (key) =>
        `the account sees no current space${key ? ` ${key}` : ''}; it needs the space permission "View"`,
      scopes: () => listSpaces(site, config),
      hasKey,
      async check(space) {
        await checkSearch(site, space)
        if (config.permissions) await new Permissions(site, space).spaceLevel()
      },
      list: (space, minutes, heartbeat) => listSpace(site, config, space, minutes, heartbeat),
      fetch: (item, listed) => fetchContent(site, config, item, listed),
    })
  },
})
