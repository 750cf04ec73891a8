import type { Api } from 'trawld/sdk'
import { type Drive, gather, graphList, needing, siteBase } from 'trawld/sdk/drives'
import { openDrive } from './drive.ts'
import type { Options } from './options.ts'

const select = ($select: string) => ({ query: { $select } })

/** Graph finds a site by its host and path, as in `sites/acme.sharepoint.com:/sites/hr`. */
function sitePath(address: string): string {
  const { hostname, pathname } = new URL(siteBase(address))
  return pathname === '/' ? `sites/${hostname}` : `sites/${hostname}:${pathname}`
}

/** The libraries of the job's sites, and its users' OneDrives. */
export async function findDrives(
  graph: Api,
  { sites, users, acl }: Options,
  heartbeat?: () => void,
): Promise<Drive[]> {
  async function librariesOf(site: string) {
    const { id } = await graph.get(sitePath(site), select('id'))
    const found = await graphList(graph, `sites/${id}/drives`, select('id,name'))
    return found.map(({ id: key, name }) => ({ key, name, site }))
  }
  async function driveOf(user: string) {
    const { id } = await graph.get(`users/${encodeURIComponent(user)}/drive`, select('id'))
    return { key: id, name: user.toLowerCase() }
  }
  async function open(place: { key: string; name: string }) {
    const root = await graph.get(`drives/${encodeURIComponent(place.key)}/root`, select('id'))
    return openDrive(graph, { ...place, rootId: root.id, acl })
  }
  const libraries = await gather(sites, librariesOf, heartbeat)
  const personal = await gather(users, driveOf, heartbeat)
  return gather([...libraries, ...personal], open, heartbeat)
}

export async function check(graph: Api, options: Options): Promise<void> {
  await needing('the application permission Sites.Read.All', findDrives(graph, options))
  if (!options.acl) return
  // Without it, the feed leaves out changes of permission and gives no error. This request does.
  await needing(
    'the application permission Sites.FullControl.All, or `acl: false`',
    graph.get('sites/root/permissions'),
  )
}
