import type { Api, ApiJson, RequestOptions } from 'trawld/sdk'
import {
  type Drive,
  type Entry,
  graphList,
  graphPaging,
  type Page,
  type Removal,
} from 'trawld/sdk/drives'
import { readersOf } from './permissions.ts'

// The feed leaves `cTag` out, so a file's version is its `eTag`.
const LISTED = 'id,name,eTag,parentReference,file,folder,package,deleted,shared'
const DETAILED = `${LISTED},size,webUrl,lastModifiedDateTime,createdBy`

/** With these, the feed reports changes of permission, and marks as `shared` only what does not inherit. */
const SHARING =
  'deltashowremovedasdeleted, deltatraversepermissiongaps, deltashowsharingchanges, hierarchicalsharing'

interface Place extends Pick<Drive, 'key' | 'name' | 'rootId'> {
  /** The address of the site, unless this is a OneDrive. */
  site?: string
  acl: boolean
}

function entryOf(item: ApiJson): Entry {
  return {
    id: item.id,
    name: item.name,
    parent: item.parentReference?.id,
    // Whatever is not a file counts as a folder: a package, such as a notebook, or a shortcut.
    isFolder: !item.file,
    version: item.eTag,
    size: item.size,
    url: item.webUrl,
    modified: item.lastModifiedDateTime,
    author: item.createdBy?.user?.displayName,
  }
}

function changeOf(item: ApiJson): Entry | Removal {
  if (!item.deleted) return { ...entryOf(item), inherits: !item.shared }
  const hasKind = item.file || item.folder || item.package
  return { id: item.id, removed: true, isFolder: hasKind ? !item.file : undefined }
}

export function openDrive(graph: Api, { key, name, rootId, site, acl }: Place): Drive {
  const base = `drives/${encodeURIComponent(key)}`
  const itemPath = (id: string) => `${base}/items/${encodeURIComponent(id)}`

  async function* delta(path: string, options: RequestOptions): AsyncIterable<Page> {
    const headers = { ...options.headers, ...(acl && { prefer: SHARING }) }
    for await (const page of graph.pages(path, { ...options, headers, paging: graphPaging })) {
      yield { entries: page.value.map(changeOf), cursor: page['@odata.deltaLink'] }
    }
  }

  return {
    key,
    name,
    rootId,
    list: () => delta(`${base}/root/delta`, { query: { $select: LISTED } }),
    // Any folder in the feed makes us list the whole drive, so a changed file's parents are left out.
    changes: (link) => delta(link, { expired: [410], headers: { deltaExcludeParent: 'true' } }),
    async find(id) {
      const item = await graph.find(itemPath(id), { query: { $select: DETAILED } })
      return item && !item.deleted ? entryOf(item) : undefined
    },
    async access(id) {
      const permissions = await graphList(graph, `${itemPath(id)}/permissions`)
      return { readers: permissions.flatMap((permission) => readersOf(permission, site)) }
    },
    download: ({ id }) => graph.blob(`${itemPath(id)}/content`),
  }
}
