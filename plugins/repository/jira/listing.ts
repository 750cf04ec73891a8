import type { ItemSpec } from 'trawld/sdk'
import { type Attachment, type Listed, listedItem, type Site } from 'trawld/sdk/atlassian'
import type { Options } from './options.ts'
import { Permissions } from './permissions.ts'
import type { Project } from './projects.ts'

/** What the listing carries down to an issue, or an issue to its attachment. */
export interface ListedIssue extends Listed {
  key?: string
  updated?: string
  file?: Attachment
}

/** Lists the issues of a project, with their permissions and no content. */
export async function* listProject(
  site: Site,
  options: Options,
  project: Project,
  minutes?: number,
  heartbeat?: () => void,
): AsyncGenerator<ItemSpec[]> {
  const permissions = options.permissions ? new Permissions(site, project, heartbeat) : undefined
  // A date would be read in the account's time zone, and a span needs none.
  const recent = minutes ? ` AND updated >= "-${minutes}m"` : ''
  const query = {
    jql: `project = ${project.id}${recent} ORDER BY created ASC`,
    fields: ['updated', 'project', ...((await permissions?.fields()) ?? [])].join(),
    maxResults: 500,
  }
  const pages = site.isCloud
    ? site.api.pages(`${site.rest}/search/jql`, {
        query,
        paging: { cursor: (page) => !page.isLast && page.nextPageToken, param: 'nextPageToken' },
      })
    : site.api.pages(`${site.rest}/search`, {
        query,
        paging: { offset: 'startAt', items: 'issues', total: 'total' },
      })
  for await (const { issues } of pages) {
    const items: ItemSpec[] = []
    for (const issue of issues) {
      // The index may still have an issue under the project that it has left.
      if (issue.fields.project.id !== project.id) continue
      const access = (await permissions?.accessTo(issue)) ?? {}
      const data = { access, key: issue.key, updated: issue.fields.updated }
      items.push(listedItem<ListedIssue>(`issue/${issue.id}`, data))
    }
    yield items
  }
}
