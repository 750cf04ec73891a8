import {
  type Call,
  type Exclusion,
  type Item,
  type ItemSpec,
  type Outcome,
  PermanentError,
  type PluginContext,
  type Repository,
  type SeedCall,
} from 'trawld/sdk'
import { CredentialScreen, skipSensitive } from 'trawld/sdk/content'
import {
  type HttpClient,
  type HttpClientSettings,
  isGone,
  isSameServer,
  isSameSite,
  lowerCaseNames,
  placeOf,
} from 'trawld/sdk/http'
import { type Feed, KeyedClient, Revalidator, Robots, StatusError, UrlKeys } from 'trawld/sdk/web'
import { download, parse } from './download.ts'
import { type Carried, carry, digest, documentOf, type Entry, newest } from './entries.ts'
import { guidSuffixes } from './guid-owners.ts'
import { entriesById, feedId, isFeedId, nameOf } from './ids.ts'
import { LinkedPages } from './linked-page.ts'
import { KeyMigration } from './migration.ts'
import type { Options } from './options.ts'
import { firstPage, nextPage, type Page } from './paging.ts'
import { Rereader } from './rereader.ts'

/** The version of a page that says that it will never change, and so is not asked for again. */
const ARCHIVED = 'archived'

/** Many feeds name a next page until one is not found. Entries that it once gave stay in any case. */
function outcomeForMissingPage(error: unknown): Outcome {
  if (!(error instanceof StatusError && isGone(error.code))) throw error
  const warning = `${error.message}, so the feed ends before that page`
  return { status: 'container', warning, code: error.code }
}

export class FeedReader implements Repository {
  private readonly feeds: Map<string, URL>
  private readonly feedsByPlace = new Map<string, number>()
  private readonly client: HttpClient
  private readonly revalidator: Revalidator
  private readonly pages: LinkedPages
  private readonly migration: KeyMigration
  private readonly rereader: Rereader

  constructor(
    private readonly options: Options,
    private readonly context: PluginContext,
    /** A test gives none, to store what revision 1 did. */
    private readonly keys = new UrlKeys(options.urls),
  ) {
    this.migration = new KeyMigration(options.urls, keys)
    const urls = options.urls.map((url) => new URL(keys.conceal(url)))
    const headers = lowerCaseNames(options.headers)
    this.feeds = new Map(urls.map((url) => [feedId(url), url]))
    for (const place of [...this.feeds.values()].map(placeOf)) {
      this.feedsByPlace.set(place, (this.feedsByPlace.get(place) ?? 0) + 1)
    }
    const settings: HttpClientSettings = {
      ...options,
      network: context.network,
      trusts: (url) => urls.some((feed) => isSameSite(feed, url)),
      headersFor: (url) => (isSameServer(urls[0] as URL, url) ? headers : undefined),
    }
    this.client = new KeyedClient(settings, keys, context.state)
    this.revalidator = new Revalidator(this.client, context.state)
    const robots = new Robots(this.client, context.throttle)
    const screen = new CredentialScreen(context, () => false)
    this.pages = new LinkedPages(this.revalidator, robots, screen, options)
    this.rereader = new Rereader(this.feeds, async (id, url, signal) =>
      this.entriesOf(id, await this.read(url, signal)),
    )
  }

  async seed({ queue }: SeedCall) {
    await queue.enqueue([...this.feeds].map(([id, url]) => ({ id, bin: url.host })))
    await this.migration.start(queue, this.context)
    return { complete: false }
  }

  async process(item: Item, { signal }: Call): Promise<Outcome> {
    const url = this.feeds.get(item.id)
    if (url) return this.processPage(item, firstPage(item.id, url), signal)
    if (isFeedId(item.id) && this.feeds.has(item.data?.feed)) {
      return this.processPage(item, item.data, signal).catch(outcomeForMissingPage)
    }
    // A feed that is no longer in the options takes back the data that it gave its entries.
    if (isFeedId(item.id)) return { status: 'container' }

    const revisions = (await item.parents()).map(({ data }) => data as Carried)
    const { id, carried } = this.migration.convert(item.id, newest(revisions))
    if (carried && id !== item.id) {
      const outcome = skipSensitive(`its id was made from the feed's key, and is now ${id}`)
      return { ...outcome, links: [this.linkTo(id, carried)] }
    }
    if (!carried && item.refreshed && !item.indexed) {
      const example = this.feeds.keys().next().value
      throw new PermanentError(`no run has seen this entry; refresh its feed, such as ${example}`)
    }
    const entry = carried && (await this.rereader.entryOf(item, carried, signal))
    if (!entry) {
      const reason = 'it left the feed before it could be read'
      if (item.indexed && !item.version) throw new PermanentError(`${reason} again; its copy stays`)
      return item.indexed ? { status: 'unchanged' } : { status: 'skipped', reason }
    }
    if (this.options.content === 'page') return this.pages.process(item, entry, signal)
    return { status: 'ok', document: documentOf(entry), version: digest(entry) }
  }

  async check({ signal }: Call): Promise<void> {
    for (const url of this.feeds.values()) await this.read(url, signal)
  }

  explain(target: string): Exclusion | undefined {
    const id = URL.canParse(target) ? feedId(new URL(this.keys.conceal(target))) : target
    return this.feeds.has(id) ? { id } : undefined
  }

  close(): Promise<void> {
    return this.client.close()
  }

  private async processPage(item: Item, page: Page, signal: AbortSignal): Promise<Outcome> {
    const isArchived = item.version === ARCHIVED
    if (isArchived && !item.refreshed) return { status: 'unchanged' }
    const url = new URL(page.url)
    const { reply, unchanged, version } = await download(
      this.revalidator,
      url,
      signal,
      isArchived ? undefined : item.version,
    )
    if (unchanged) return { status: 'unchanged', code: reply.status }

    const feed = await parse(url, reply)
    const entries = await this.entriesOf(page.feed, feed)
    this.rereader.keep(page.url, entries)
    const isLater = page.number > 1
    const links = [...entries].map(([id, entry]) =>
      this.linkTo(id, carry(entry, page.feed, isLater ? page.url : undefined), entry.url),
    )
    const found = { ids: [...entries.keys()], olderPages: feed.olderPages }
    const { link, warning } = nextPage(page, found, this.options.maxPages)
    return {
      status: 'container',
      links: link ? [...links, link] : links,
      version: isLater && feed.isArchive ? ARCHIVED : version,
      warning,
      code: reply.status,
    }
  }

  private linkTo(id: string, data: Carried, url = data.entry?.url): ItemSpec {
    if (this.options.content === 'entry') return { id, data, version: data.digest, bin: '' }
    return { id, data, bin: url ? new URL(url).host : '' }
  }

  private async read(url: URL, signal: AbortSignal): Promise<Feed> {
    const { reply } = await download(this.revalidator, url, signal)
    return parse(url, reply)
  }

  private async entriesOf(id: string, feed: Feed): Promise<Map<string, Entry>> {
    const url = this.feeds.get(id) as URL
    // Where it can, an id leaves the query out, so that a new key makes no new documents.
    const prefix = this.feedsByPlace.get(placeOf(url)) === 1 ? placeOf(url) : nameOf(url)
    const suffixes = await guidSuffixes(feed, prefix, this.context.state)
    return entriesById(feed, prefix, suffixes, this.options)
  }
}
