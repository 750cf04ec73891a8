import { defineRepository } from 'trawld/sdk'
import { createSiteRepository, Site } from 'trawld/sdk/atlassian'
import { fetchIssue } from './fetching.ts'
import { type ListedIssue, listProject } from './listing.ts'
import { options } from './options.ts'
import { Permissions } from './permissions.ts'
import { hasKey, listProjects, type Project } from './projects.ts'

export default defineRepository({
  name: 'jira',
  description: 'The issues and attachments of Jira Cloud or Data Center',
  revision: 1,
  config: options,
  // Listings come from the search index, which may lack an issue that exists.
  weakLinks: true,
  concurrency: 4,
  create(config, context) {
    const site = new Site('Jira', config, context)
    return createSiteRepository<Project, ListedIssue>(site, {
      keys: config.projects,
      describeUnseen: (key) =>
        `the account sees no project${key ? ` ${key}` : ''}; it needs the project permission "Browse projects"`,
      scopes: () => listProjects(site, config),
      hasKey,
      async check(project) {
        if (config.permissions) await new Permissions(site, project).check()
        // One page of the listing shows whether the account may search.
        await listProject(site, config, project).next()
      },
      list: (project, minutes, heartbeat) => listProject(site, config, project, minutes, heartbeat),
      fetch: (item, listed) => fetchIssue(site, config, item, listed),
    })
  },
})
