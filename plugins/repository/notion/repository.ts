import {
  type ApiJson,
  type Item,
  type ItemSpec,
  type Outcome,
  PermanentError,
  type PluginContext,
  type QueueService,
  type Repository,
} from 'trawld/sdk'
import { downloadAttachment } from 'trawld/sdk/content'
import { check } from './check.ts'
import { Client, isCutShort } from './client.ts'
import { uploadsIn } from './files.ts'
import type { Options } from './options.ts'
import { PageReader, SEARCHING, versionOf } from './page.ts'
import { receive } from './webhook.ts'

/** Times are rounded to the minute, so a page edited within this time may change again and keep its time. */
const RECENT_MS = 120_000
const gone: Outcome = { status: 'gone', reason: 'it is in the trash, or no longer shared' }

function itemOf(entry: ApiJson): ItemSpec {
  const id = `${entry.object}s/${entry.id}`
  // A trashed entry has no version, so that Notion is asked about it.
  return entry.object === 'page' && !entry.in_trash ? { id, version: versionOf(entry) } : { id }
}

export function createNotion(options: Options, context: PluginContext): Repository {
  const client = new Client(options, context)
  const downloads = context.http({ baseUrl: options.url, bin: 'files', maxSize: options.maxSize })
  const acl = options.public ? undefined : [{ allow: options.readers }]

  async function seed(queue: QueueService): Promise<void> {
    let isWhole = true
    await queue.beginEvent(SEARCHING)
    for (const kind of ['page', 'data_source'] as const) {
      for await (const list of client.search(kind)) {
        await queue.enqueue(list.results.map(itemOf))
        isWhole &&= !isCutShort(list)
      }
    }
    await queue.completeEvent(SEARCHING)
    if (isWhole) return
    context.log.warn("Notion's search was cut short, so each known page is asked for")
    await queue.enqueueExisting({ indexed: true, status: ['ok', 'unchanged', 'failed'] })
  }

  async function readPage(id: string, item: Item, queue: QueueService): Promise<Outcome> {
    const { found: page, now } = await client.find('pages', id)
    if (!page) return gone
    const version = versionOf(page)
    if (!version) throw new PermanentError('Notion gave only its id; grant "Read content"')
    // A push may be for a comment, which changes no version.
    if (version === item.version && !item.refreshed) return { status: 'unchanged' }
    const document = await new PageReader(client, options, queue, page).read()
    const isRecent = now - Date.parse(page.last_edited_time) < RECENT_MS
    return { status: 'ok', document: { ...document, acl }, version: isRecent ? 'recent' : version }
  }

  async function readDatabase(id: string): Promise<Outcome> {
    try {
      const { found } = await client.find('databases', id)
      if (!found) return gone
      const links = found.data_sources.map((source: ApiJson) => `data_sources/${source.id}`)
      return { status: 'container', links }
    } catch (error) {
      const { code, message } = Object(error)
      if (code !== 400 || !/linked database|data sources accessible/i.test(message)) throw error
      return { status: 'skipped', reason: 'it is a view of a database that is elsewhere' }
    }
  }

  async function readRows(id: string, queue: QueueService): Promise<Outcome> {
    if (!(await client.find('data_sources', id)).found) return gone
    for await (const rows of client.rows(id)) await queue.enqueue(rows.map(itemOf))
    return { status: 'container' }
  }

  /** The address that its page gave may have expired, so its holder is asked for a new one. */
  async function readFile({ id, url, data, version }: Item): Promise<Outcome> {
    if (!options.attachments) return { status: 'skipped', reason: '`attachments` is off' }
    const [, kind = '', holderId = ''] = id.split('/')
    const { found: page } = data ? await client.find('pages', data.page) : {}
    if (!page) return gone
    const holder = kind === 'pages' ? page : (await client.find(kind, holderId)).found
    const upload = holder && uploadsIn(holder).find((one) => one.id === id)
    if (!upload) return gone
    if (version === upload.name) return { status: 'unchanged' }
    const document = { title: upload.name, url, fields: { parent: data.page }, acl }
    return downloadAttachment(downloads, upload.address, document)
  }

  async function read(item: Item, queue: QueueService): Promise<Outcome> {
    const [kind, id = ''] = item.id.split('/')
    if (kind === 'pages') return readPage(id, item, queue)
    if (kind === 'subpages') return { status: 'container', links: [`pages/${id}`] }
    if (kind === 'databases') return readDatabase(id)
    if (kind === 'data_sources') return readRows(id, queue)
    if (kind === 'files') return readFile(item)
    return { status: 'skipped', reason: 'it is no id of this repository, such as pages/<id>' }
  }

  return {
    check: () => check(client, options),
    seed: ({ queue }) => seed(queue),
    process(item, { queue }) {
      item.declareAcl(acl)
      return read(item, queue)
    },
    receive: (request) => receive(request, options.hookSecret, context.log),
  }
}
