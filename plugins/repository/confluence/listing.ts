import type { ApiJson, ItemSpec } from 'trawld/sdk'
import { type Access, listedItem, resultPages, type Site } from 'trawld/sdk/atlassian'
import { attachmentOf, type ListedContent, labelsOf } from './content.ts'
import type { Options } from './options.ts'
import { Permissions } from './permissions.ts'
import type { Space } from './spaces.ts'

const PAGES = 'type in (page, blogpost)'
// The ancestors' restrictions are not expanded: with a draft among them, the cloud would answer 404.
const RESTRICTIONS =
  'ancestors,restrictions.read.restrictions.user,restrictions.read.restrictions.group'

function search(site: Site, space: Space, condition: string, expand?: string) {
  const key = space.key.replace(/["\\]/g, '\\$&')
  const cql = `space = "${key}" and ${condition} order by created`
  return resultPages(site, 'rest/api/content/search', { cql, expand, limit: 200 })
}

async function hasChanged(site: Site, space: Space, minutes: number): Promise<boolean> {
  for await (const results of search(site, space, `lastmodified >= now("-${minutes}m")`)) {
    if (results.length > 0) return true
  }
  return false
}

/** Throws if the account may not search the space. */
export async function checkSearch(site: Site, space: Space): Promise<void> {
  await search(site, space, PAGES).next()
}

/** By page, the id and version of each comment, since a comment does not change its page's version. */
async function commentVersions(site: Site, space: Space, heartbeat: () => void) {
  const byPage = new Map<string, Set<string>>()
  for await (const results of search(site, space, 'type = comment', 'version,container')) {
    for (const { id, version, container } of results) {
      const versions = byPage.get(container?.id) ?? new Set()
      byPage.set(container?.id, versions.add(`${id}@${version.number}`))
    }
    heartbeat()
  }
  return byPage
}

/** Lists the pages, blog posts and attachments of a space, with their permissions and no content. */
export async function* listSpace(
  site: Site,
  options: Options,
  space: Space,
  minutes: number | undefined,
  heartbeat: () => void,
): AsyncGenerator<ItemSpec[]> {
  if (minutes && !(await hasChanged(site, space, minutes))) return

  const comments = options.comments ? await commentVersions(site, space, heartbeat) : undefined
  const permissions = options.permissions ? new Permissions(site, space, heartbeat) : undefined
  const accessByPage = new Map<string, Access>()
  async function pageItem(page: ApiJson): Promise<ItemSpec> {
    const ancestors = page.type === 'page' ? page.ancestors : []
    const access = (await permissions?.accessTo(page.id, ancestors)) ?? {}
    accessByPage.set(page.id, access)
    const place = { spaceId: String(space.id), spaceKey: space.key, version: page.version.number }
    const ownComments = [...(comments?.get(page.id) ?? [])].sort()
    const alsoVersioned = [page._links.webui, labelsOf(page), ownComments]
    return listedItem<ListedContent>(`${page.type}/${page.id}`, { access, place }, alsoVersioned)
  }
  const expand = `version,space,metadata.labels${permissions ? `,${RESTRICTIONS}` : ''}`
  for await (const results of search(site, space, PAGES, expand)) {
    // The index may still have a page under the space that it has left.
    const pages = results.filter((page) => String(page.space.id) === String(space.id))
    for (const page of pages) permissions?.note(page)
    const items: ItemSpec[] = []
    for (const page of pages) items.push(await pageItem(page))
    yield items
  }

  if (!options.attachments) return
  for await (const results of search(site, space, 'type = attachment', 'version,container')) {
    yield results.flatMap((attachment) => {
      const access = accessByPage.get(attachment.container?.id)
      if (!access) return []
      const parent = `${attachment.container.type}/${attachment.container.id}`
      const file = attachmentOf(site, attachment, parent, space.key)
      return listedItem<ListedContent>(`${parent}/attachments/${attachment.id}`, { access, file })
    })
  }
}
