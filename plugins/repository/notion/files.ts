import { hash } from 'node:crypto'
import { unescape as unescapeName } from 'node:querystring'
import type { ApiJson } from 'trawld/sdk'

/** A file that was uploaded to Notion. Its `address` is signed, and works for an hour. */
export interface Upload {
  id: string
  name: string
  address: string
}

/** Sound and video are large, and have no text to extract. */
const isSoundOrVideo = (kind: string) => kind === 'audio' || kind === 'video'

function entriesIn(holder: ApiJson): ApiJson[] {
  if (holder.object === 'block') return isSoundOrVideo(holder.type) ? [] : [holder[holder.type]]
  if (holder.object === 'comment') {
    return (holder.attachments ?? []).filter((entry: ApiJson) => !isSoundOrVideo(entry.category))
  }
  return Object.values<ApiJson>(holder.properties ?? {}).flatMap((property) => property.files ?? [])
}

const nameIn = (path: string) => unescapeName(path.slice(path.lastIndexOf('/') + 1))

/** The files of a block, a comment or a page's properties. Links to other sites are not files. */
export function uploadsIn(holder: ApiJson): Upload[] {
  return entriesIn(holder)
    .filter((entry) => entry?.file?.url)
    .map(({ name, file }) => {
      // The query changes with every reply, and the path only with a new upload.
      const { pathname } = new URL(file.url)
      const id = `files/${holder.object}s/${holder.id}/${hash('sha1', pathname).slice(0, 12)}`
      return { id, name: name ?? nameIn(pathname), address: file.url }
    })
}
