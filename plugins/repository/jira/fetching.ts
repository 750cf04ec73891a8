import type { ApiJson, Item, Outcome } from 'trawld/sdk'
import {
  type Access,
  type Attachment,
  listedItem,
  readAttachment,
  type Site,
  textOf,
} from 'trawld/sdk/atlassian'
import type { ListedIssue } from './listing.ts'
import type { Options } from './options.ts'
import { Permissions } from './permissions.ts'
import { allEntries, isWanted } from './projects.ts'

const ITEM_ID = /^issue\/(\d+)(?:\/attachments\/(\d+))?$/
const FIELDS =
  'summary,description,project,issuetype,status,priority,labels,assignee,reporter,updated,attachment'

function commentsOn(site: Site, id: string): Promise<ApiJson[]> {
  const expand = site.isCloud ? 'renderedBody' : 'renderedBody,properties'
  return allEntries(site, `issue/${id}/comment`, 'comments', { expand })
}

/** Data Center has no `jsdPublic`, and marks a service desk's internal note with this property. */
const marksInternal = ({ key, value }: ApiJson) =>
  key === 'sd.public.comment' && String(value?.internal) === 'true'

/** Whether fewer may read a comment than may read its issue. */
const isRestricted = ({ visibility, jsdPublic, properties }: ApiJson) =>
  Boolean(visibility) || jsdPublic === false || properties?.some(marksInternal)

/** An attachment has the restriction of the comment that it came with. Only the text links the two. */
function attachmentsOf(site: Site, issue: ApiJson, comments: ApiJson[]) {
  const restricted = JSON.stringify(
    comments.filter(isRestricted).map(({ body, renderedBody }) => [body, renderedBody]),
  )
  const isNamed = ({ id, filename }: ApiJson) =>
    restricted.includes(JSON.stringify(filename).slice(1, -1)) || restricted.includes(`/${id}`)
  const parent = `issue/${issue.id}`
  const files: ApiJson[] = issue.fields.attachment ?? []
  return files
    .filter((file) => !isNamed(file))
    .map(({ id, filename, size, mimeType, created }): [string, Attachment] => {
      const webPath = `secure/attachment/${id}/${encodeURIComponent(filename)}`
      const file = {
        title: filename,
        url: `${site.webUrl}/${webPath}`,
        download: site.isCloud ? `${site.rest}/attachment/content/${id}` : webPath,
        size,
        mimeType,
        modified: created,
        fields: { project: issue.fields.project.key, parent },
      }
      return [`${parent}/attachments/${id}`, file]
    })
}

async function accessTo(site: Site, issue: ApiJson, listed?: ListedIssue): Promise<Access> {
  // An issue that was edited or moved since the listing may have other readers by now.
  if (listed && listed.key === issue.key && listed.updated === issue.fields.updated) {
    return listed.access
  }
  const permissions = new Permissions(site, issue.fields.project)
  const query = { fields: (await permissions.fields()).join() }
  const { fields = {} } = await site.api.get(`${site.rest}/issue/${issue.id}`, { query })
  return permissions.accessTo({ id: issue.id, fields })
}

function documentOf(site: Site, { key, fields, renderedFields }: ApiJson, comments: ApiJson[]) {
  const title = `${key}: ${fields.summary}`
  const url = `${site.webUrl}/browse/${key}`
  const shown = comments.map(({ author, created, renderedBody }) => ({
    author: author?.displayName,
    date: created,
    html: renderedBody ?? '',
  }))
  return {
    url,
    title,
    ...textOf(title, renderedFields.description ?? '', shown, url),
    modified: fields.updated,
    fields: {
      key,
      project: fields.project.key,
      kind: fields.issuetype?.name,
      status: fields.status?.name,
      priority: fields.priority?.name,
      labels: fields.labels,
      assignee: fields.assignee?.displayName,
      reporter: fields.reporter?.displayName,
    },
  }
}

export async function fetchIssue(
  site: Site,
  options: Options,
  item: Item,
  listed: ListedIssue | undefined,
): Promise<Outcome> {
  if (listed?.file) return readAttachment(site, listed.file, listed.access, options.maxSize)
  const [, id, attachmentId] = ITEM_ID.exec(item.id) ?? []
  if (!id) return { status: 'skipped', reason: 'ids look like issue/10001' }
  const query = { fields: FIELDS, expand: 'renderedFields' }
  const issue = await site.api.find(`${site.rest}/issue/${id}`, { query })
  if (!issue) return { status: 'gone' }
  if (!isWanted(issue.fields.project, options)) {
    return { status: 'skipped', reason: 'its project is archived, or not among `projects`' }
  }
  const access = options.permissions ? await accessTo(site, issue, listed) : {}
  item.declareAcl(access.acl)

  const hasFiles = options.attachments && issue.fields.attachment?.length > 0
  const comments = options.comments || hasFiles ? await commentsOn(site, id) : []
  const files = new Map(hasFiles ? attachmentsOf(site, issue, comments) : [])

  if (attachmentId) {
    const file = files.get(item.id)
    return file ? readAttachment(site, file, access, options.maxSize) : { status: 'gone' }
  }
  const shown = options.comments ? comments.filter((comment) => !isRestricted(comment)) : []
  return {
    status: 'ok',
    document: { ...documentOf(site, issue, shown), acl: access.acl },
    links: [...files].map(([link, file]) => listedItem<ListedIssue>(link, { access, file })),
    warning: access.warning,
  }
}
