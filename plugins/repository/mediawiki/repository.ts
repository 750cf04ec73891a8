import { hash } from 'node:crypto'
import {
  type ApiJson,
  CursorExpired,
  type Item,
  type ItemSpec,
  type Outcome,
  type PluginContext,
  type Repository,
} from 'trawld/sdk'
import { credentialKind, readHtml, skipSensitive, tooLargeReason } from 'trawld/sdk/content'
import { Listing, type PageData } from './listing.ts'
import type { Options } from './options.ts'
import { readSite, type Site } from './site.ts'
import { Wiki } from './wiki.ts'

const FILE_NAMESPACE = 6
/** A change is recorded a little after the time that it is given, so runs overlap by this much. */
const OVERLAP_MS = 600_000
const ID = /^([1-9]\d{0,9})(\/file)?$/
const RENDERING = {
  action: 'parse',
  prop: 'text|categories',
  disableeditsection: 1,
  disabletoc: 1,
  disablelimitreport: 1,
}

/** By the wiki's clock: when the last run began, and the last that listed every page. */
type Cursor = { since: string; listed: string }

export function createMediawiki(options: Options, context: PluginContext): Repository {
  const { readers, maxSize } = options
  const wiki = new Wiki(options, context)
  const acl = readers && [{ allow: readers }]
  let site: Site | undefined

  async function findPage(page: Parameters<Listing['find']>[0]) {
    site ??= await readSite(wiki, options.namespaces)
    return new Listing(wiki, site).find(page)
  }

  /** The current upload of a file's page, unless it has none or is another wiki's. */
  async function uploadOf(pageids: string) {
    const details = { prop: 'imageinfo', iiprop: 'url|size|sha1|mime|timestamp' }
    const { query } = await wiki.call({ action: 'query', pageids, ...details })
    const [{ title, imageinfo, imagerepository }] = query.pages
    return imagerepository === 'local' ? { ...imageinfo[0], title } : undefined
  }

  async function download({ url, title, sha1 }: ApiJson): Promise<Buffer> {
    const body = Buffer.from(await (await wiki.download(url)).arrayBuffer())
    // A cache may still have the old file, and a login page has the status 200 too.
    if (hash('sha1', body) !== sha1) throw new Error(`what was sent for ${title} is not that file`)
    return body
  }

  async function checkFiles(): Promise<void> {
    const first = { list: 'allimages', ailimit: 1, aimaxsize: maxSize, aiprop: 'url|sha1' }
    const [upload] = (await wiki.call({ action: 'query', ...first })).query.allimages
    if (!upload) return
    await download(upload).catch(({ message }) => {
      const remedy = "a private wiki gives files only to an account's own name and password"
      throw new Error(`cannot download ${upload.title}, and ${remedy}: ${message}`)
    })
  }

  async function readFile(pageId: string): Promise<Outcome> {
    const upload = await uploadOf(pageId)
    if (!upload) return { status: 'gone' }
    const { title, size } = upload
    if (size > maxSize) return { status: 'skipped', reason: tooLargeReason('file', size, maxSize) }
    const body = await download(upload)
    const kind = credentialKind(title, body)
    if (kind) return skipSensitive(`it is ${kind}`)
    const { url, mime: mimeType, timestamp: modified } = upload
    return { status: 'ok', document: { url, title, body, mimeType, modified, acl } }
  }

  async function readPage({ id, url, version, data }: ItemSpec): Promise<Outcome> {
    const { namespace, modified } = data as PageData
    const { parse } = await wiki.call({ ...RENDERING, pageid: id })
    const { text, blocks } = readHtml(parse.text, { url, whole: true })
    const categories = parse.categories
      .filter(({ hidden }: ApiJson) => !hidden)
      .map(({ category }: ApiJson) => category.replaceAll('_', ' '))
    const upload = namespace === FILE_NAMESPACE && (await uploadOf(id))
    const links = upload ? [{ id: `${id}/file`, version: `${upload.sha1} ${upload.title}` }] : []
    const fields = { categories }
    const document = { url, title: parse.title, text, blocks, modified, fields, acl }
    return { status: 'ok', version, document, links }
  }

  async function read({ id, url, data, refreshed }: Item): Promise<Outcome> {
    const [, pageids, isFile] = ID.exec(id) ?? []
    if (!pageids) return { status: 'gone', reason: "an id is a page's number" }
    const isListed = data && !refreshed
    const page: ItemSpec | undefined = isListed ? { id, url, data } : await findPage({ pageids })
    if (!page || page.gone) return { status: 'gone' }
    if (isFile) return readFile(pageids)
    return readPage(page).catch((error) => {
      if (!/^(nosuchpageid|permissiondenied)$/.test(error.wikiCode)) throw error
      return { status: 'gone', reason: error.message }
    })
  }

  return {
    async check() {
      const { namespaces } = await readSite(wiki, options.namespaces)
      if (namespaces.includes(FILE_NAMESPACE)) await checkFiles()
    },

    async seed({ queue, cursor }) {
      site = await readSite(wiki, options.namespaces)
      const { now } = site
      const listing = new Listing(wiki, site, queue.heartbeat)
      const last: Cursor | undefined = cursor
      const isRecent = last && Date.parse(now) - Date.parse(last.listed) < options.listEvery
      if (isRecent) {
        if (!(await listing.reachesBackTo(last.since))) {
          throw new CursorExpired("the wiki's recent changes do not reach back to the last run")
        }
        const since = new Date(Date.parse(last.since) - OVERLAP_MS).toISOString()
        for await (const items of listing.changedSince(since)) await queue.enqueue(items)
        return { cursor: { ...last, since: now } }
      }
      for await (const items of listing.all()) await queue.enqueue(items)
      // The listing goes by title, so it may have missed a page that was moved meanwhile.
      for await (const items of listing.changedSince(now)) await queue.enqueue(items)
      if (last) await queue.removeNotInQueue()
      return { cursor: { since: now, listed: now } }
    },

    process(item) {
      item.declareAcl(acl)
      return read(item)
    },

    async explain(target) {
      if (target.includes('|')) return undefined
      const [, pageids] = ID.exec(target) ?? []
      const page = await findPage(pageids ? { pageids } : { titles: target })
      const reason = 'it is deleted, a redirect, outside `namespaces`, or closed to the account'
      return page && { id: page.id, reason: page.gone ? reason : undefined }
    },
  }
}
