import type { ApiJson, Item, Outcome } from 'trawld/sdk'
import {
  type Access,
  allResults,
  type Comment,
  readAttachment,
  type Site,
  textOf,
} from 'trawld/sdk/atlassian'
import { attachmentOf, type ListedContent, labelsOf } from './content.ts'
import type { Options } from './options.ts'
import { Permissions } from './permissions.ts'
import { isWanted, type Space } from './spaces.ts'
import { storageToHtml } from './storage.ts'

const ITEM_ID = /^(page|blogpost)\/(\d+)(?:\/attachments\/(\w+))?$/
const GONE: Outcome = { status: 'gone' }

/** The cloud answers 200 for what is in the trash or the archive. */
const ifCurrent = (content: ApiJson) => (content?.status === 'current' ? content : undefined)

async function findPage(site: Site, type: string, id: string, withBody: boolean) {
  if (site.isCloud) {
    const query = withBody ? { 'body-format': 'storage', 'include-labels': true } : {}
    return ifCurrent(await site.api.find(`api/v2/${type}s/${id}`, { query }))
  }
  const expand = `version,space,ancestors${withBody ? ',body.storage,metadata.labels' : ''}`
  const page = ifCurrent(await site.api.find(`rest/api/content/${id}`, { query: { expand } }))
  return page?.type === type ? page : undefined
}

async function findAttachment(site: Site, id: string, pageId: string) {
  const file = site.isCloud
    ? await site.api.find(`api/v2/attachments/${id}`)
    : await site.api.find(`rest/api/content/${id}`, { query: { expand: 'version,container' } })
  const holder = file?.pageId ?? file?.blogPostId ?? file?.container?.id
  return holder === pageId ? ifCurrent(file) : undefined
}

async function commentsOn(site: Site, id: string): Promise<Comment[]> {
  const path = `rest/api/content/${id}/descendant/comment`
  const all = await allResults(site, path, { expand: 'body.storage,history', limit: 100 })
  // Pages of a listing may overlap.
  const comments = new Map(all.map((comment) => [comment.id, comment]))
  return [...comments.values()].map(({ history, body }) => ({
    author: history?.createdBy?.displayName,
    date: history?.createdDate,
    html: storageToHtml(body.storage.value),
  }))
}

/** A page's space and readers. Nothing if the options leave that space out. */
async function locate(
  site: Site,
  options: Options,
  page: ApiJson,
  type: string,
  listed?: ListedContent,
): Promise<{ spaceKey: string; access: Access } | undefined> {
  const spaceId = String(page.spaceId ?? page.space.id)
  // A page that was edited or moved since the listing may have other readers by now.
  if (listed?.place?.spaceId === spaceId && listed.place.version === page.version.number) {
    return { spaceKey: listed.place.spaceKey, access: listed.access }
  }
  const space: Space = page.space ?? (await site.api.get(`api/v2/spaces/${spaceId}`))
  if (!isWanted(space, options)) return undefined
  if (!options.permissions) return { spaceKey: space.key, access: {} }
  const ancestors = type === 'page' ? page.ancestors : []
  const access = await new Permissions(site, space).accessTo(page.id, ancestors)
  return { spaceKey: space.key, access }
}

export async function fetchContent(
  site: Site,
  options: Options,
  item: Item,
  listed: ListedContent | undefined,
): Promise<Outcome> {
  if (listed?.file) return readAttachment(site, listed.file, listed.access, options.maxSize)
  const [, type, id, attachmentId] = ITEM_ID.exec(item.id) ?? []
  if (!type || !id) return { status: 'skipped', reason: 'ids look like page/123 or blogpost/123' }
  if (attachmentId && !options.attachments) {
    return { status: 'skipped', reason: '`attachments` is off' }
  }
  const page = await findPage(site, type, id, !attachmentId)
  if (!page) return GONE
  const place = await locate(site, options, page, type, listed)
  if (!place) return { status: 'skipped', reason: 'its space is archived, or not among `spaces`' }
  const { spaceKey, access } = place
  item.declareAcl(access.acl)

  if (attachmentId) {
    const found = await findAttachment(site, attachmentId, id)
    if (!found) return GONE
    const file = attachmentOf(site, found, `${type}/${id}`, spaceKey)
    return readAttachment(site, file, access, options.maxSize)
  }
  const url = site.webUrl + page._links.webui
  const comments = options.comments ? await commentsOn(site, id) : []
  const document = {
    url,
    title: page.title,
    ...textOf(page.title, storageToHtml(page.body.storage.value), comments, url),
    modified: page.version.createdAt ?? page.version.when,
    fields: { space: spaceKey, kind: type, labels: labelsOf(page) },
    acl: access.acl,
  }
  return { status: 'ok', document, warning: access.warning }
}
