import {
  type Call,
  type Item,
  type ItemSpec,
  type Outcome,
  PermanentError,
  type PluginContext,
  type Repository,
  type SeedCall,
} from 'trawld/sdk'
import { CredentialScreen, decodeMarkup, skipSensitive } from 'trawld/sdk/content'
import {
  type HttpClient,
  type HttpClientSettings,
  isSameServer,
  isSameSite,
  lowerCaseNames,
  type Reply,
} from 'trawld/sdk/http'
import { assertWhole, KeyedClient, Revalidator, Robots, StatusError, UrlKeys } from 'trawld/sdk/web'
import { type Carried, digest, documentOf, type Entry, entriesOf } from './entries.ts'
import { type RawFeed, readFeed } from './formats.ts'
import { feedId, isFeedId, nameOf, placeOf } from './ids.ts'
import { LinkedPages } from './linked-page.ts'
import { KeyMigration } from './migration.ts'
import type { Options } from './options.ts'

/** An item's data may take 64 kB. A longer entry is read from its feed again. */
const MAX_CARRIED_BYTES = 60_000

function carry(entry: Entry, feed: string): Carried {
  const fits = Buffer.byteLength(JSON.stringify(entry)) <= MAX_CARRIED_BYTES
  return { feed, digest: digest(entry), entry: fits ? entry : undefined }
}

export class FeedReader implements Repository {
  private readonly feeds: Map<string, URL>
  private readonly feedsByPlace = new Map<string, number>()
  private readonly client: HttpClient
  private readonly revalidator: Revalidator
  private readonly pages: LinkedPages
  private readonly migration: KeyMigration
  /** The feed read last, kept for its long entries. */
  private recent?: { feed: string; entries: Promise<Map<string, Entry>> }

  constructor(
    private readonly options: Options,
    private readonly context: PluginContext,
    keys = new UrlKeys(options.urls),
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
  }

  async seed({ queue }: SeedCall) {
    await queue.enqueue([...this.feeds].map(([id, url]) => ({ id, bin: url.host })))
    await this.migration.start(queue, this.context)
    return { complete: false }
  }

  async process(item: Item, { signal }: Call): Promise<Outcome> {
    if (this.feeds.has(item.id)) return this.processFeed(item, signal)
    // A feed that is no longer in the options takes back the data that it gave its entries.
    if (isFeedId(item.id)) return { status: 'container' }

    const { id, carried } = this.migration.convert(item.id, item.data)
    if (carried && id !== item.id) {
      const outcome = skipSensitive(`its id was made from the feed's key, and is now ${id}`)
      return { ...outcome, links: [this.linkTo(id, carried)] }
    }
    const entry = carried && (carried.entry ?? (await this.reread(item.id, carried, signal)))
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

  close(): Promise<void> {
    return this.client.close()
  }

  private async processFeed(item: Item, signal: AbortSignal): Promise<Outcome> {
    const url = this.feeds.get(item.id) as URL
    const { reply, unchanged, version } = await this.download(url, signal, item.version)
    if (unchanged) return { status: 'unchanged', code: reply.status }

    const entries = this.parse(url, reply)
    this.recent = { feed: item.id, entries: Promise.resolve(entries) }
    const links = [...entries].map(([id, entry]) =>
      this.linkTo(id, carry(entry, item.id), entry.url),
    )
    return { status: 'container', links, version, code: reply.status }
  }

  private linkTo(id: string, data: Carried, url = data.entry?.url): ItemSpec {
    if (this.options.content === 'entry') return { id, data, version: data.digest, bin: '' }
    return { id, data, bin: url ? new URL(url).host : '' }
  }

  private async reread(id: string, carried: Carried, signal: AbortSignal) {
    const { feed } = carried
    const kept = this.recent?.feed === feed ? await this.recent.entries.catch(() => {}) : undefined
    const entry = kept?.get(id)
    if (entry && digest(entry) === carried.digest) return entry

    const url = this.feeds.get(feed)
    if (!url) return undefined
    const entries = this.read(url, signal)
    this.recent = { feed, entries }
    return (await entries).get(id)
  }

  private async read(url: URL, signal: AbortSignal): Promise<Map<string, Entry>> {
    const { reply } = await this.download(url, signal)
    return this.parse(url, reply)
  }

  private async download(url: URL, signal: AbortSignal, known?: string) {
    const accept = 'application/atom+xml, application/rss+xml, application/feed+json, */*;q=0.8'
    const result = await this.revalidator.follow(url, known, { signal, headers: { accept } })
    const { reply, unchanged } = result
    if (unchanged) return result
    assertWhole(reply)
    if (reply.status >= 300) throw new StatusError(reply)
    if (reply.body.length === 0) throw new StatusError(reply, 'with nothing in it')
    return result
  }

  private parse(url: URL, reply: Reply): Map<string, Entry> {
    let feed: RawFeed
    try {
      feed = readFeed(decodeMarkup(reply.body, reply.charset))
    } catch (error) {
      const cause = reply.mimeType === 'text/html' ? 'it is a web page' : (error as Error).message
      throw new PermanentError(`${placeOf(url)} is not a readable RSS, Atom or JSON feed: ${cause}`)
    }
    // Where it can, an id leaves the query out, so that a new key makes no new documents.
    const prefix = this.feedsByPlace.get(placeOf(url)) === 1 ? placeOf(url) : nameOf(url)
    return entriesOf(feed, prefix, reply.url, this.options)
  }
}
