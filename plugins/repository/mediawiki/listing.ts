import type { ApiJson, ItemSpec } from 'trawld/sdk'
import { batchesOf } from 'trawld/sdk/output'
import type { Site } from './site.ts'
import type { Parameters, Wiki } from './wiki.ts'

/** What is asked about each page. An extension may close a single page to the account. */
const DETAILS = {
  prop: 'info|revisions',
  inprop: 'url',
  intestactions: 'read',
  rvprop: 'timestamp',
}
/** The logs of what changes a page, or its title, with no edit. */
const LOGS = /^(delete|move|import|merge|upload|contentmodel|protect)$/

/** What a listing says of a page. */
export type PageData = { namespace: number; modified: string }

/** The API takes several values divided by bars. */
function joinedBatches(values: Set<string | number>, size: number): string[] {
  return [...batchesOf(values, size, () => 1)].map((batch) => batch.join('|'))
}

/** Finds pages, as items. A page's id is its number, which a move keeps. */
export class Listing {
  constructor(
    private readonly wiki: Wiki,
    private readonly site: Site,
    private readonly heartbeat?: () => void,
  ) {}

  async *all(): AsyncGenerator<ItemSpec[]> {
    for (const gapnamespace of this.site.namespaces) {
      const pages = { gapnamespace, gapfilterredir: 'nonredirects', gaplimit: this.site.batchSize }
      yield* this.#items({ generator: 'allpages', ...pages })
    }
  }

  /** The pages that have changed or gone, and those that include them as templates. */
  async *changedSince(since: string): AsyncGenerator<ItemSpec[]> {
    const { batchSize } = this.site
    const { ids, titles } = await this.#changes(since)
    for (const pageids of joinedBatches(ids, batchSize)) yield* this.#items({ pageids })
    const including = { generator: 'transcludedin', gtilimit: batchSize }
    const gtinamespace = this.site.namespaces.join('|')
    for (const slice of joinedBatches(titles, batchSize)) {
      yield* this.#items({ ...including, gtinamespace, titles: slice })
    }
  }

  /** Whether the wiki, which drops its oldest recent changes, still has all since then. */
  async reachesBackTo(since: string): Promise<boolean> {
    const first = { list: 'recentchanges', rcdir: 'newer', rclimit: 1, rcprop: 'timestamp' }
    const { query } = await this.wiki.call({ action: 'query', ...first })
    return Date.parse(query.recentchanges[0]?.timestamp) <= Date.parse(since)
  }

  async find(page: { pageids: string } | { titles: string }): Promise<ItemSpec | undefined> {
    const { value } = await this.#items(page).next()
    return value?.[0]
  }

  async #changes(since: string) {
    const ids = new Set<number>()
    const titles = new Set<string>()
    const add = ({ pageid, logpage, ns, title, params }: ApiJson) => {
      const isTaken = [ns, params?.target_ns].some((one) => this.site.namespaces.includes(one))
      // In a log, `logpage` had the title at the time, and `pageid` has it now.
      for (const id of [pageid, logpage]) if (id && isTaken) ids.add(id)
      for (const one of [title, params?.target_title]) if (one) titles.add(one)
    }
    const edits = { rcstart: since, rcdir: 'newer', rctype: 'edit|new', rcprop: 'ids|title' }
    const logs = { lestart: since, ledir: 'newer', leprop: 'ids|title|type|details' }
    const lists = { list: 'recentchanges|logevents', rclimit: 'max', lelimit: 'max' }
    for await (const batch of this.wiki.query({ ...lists, ...edits, ...logs })) {
      batch.recentchanges?.forEach(add)
      batch.logevents?.filter(({ type }: ApiJson) => LOGS.test(type)).forEach(add)
      this.heartbeat?.()
    }
    return { ids, titles }
  }

  async *#items(which: Parameters): AsyncGenerator<ItemSpec[]> {
    for await (const { pages = [] } of this.wiki.query({ ...which, ...DETAILS })) {
      const numbered = pages.filter((page: ApiJson) => page.pageid)
      yield numbered.map((page: ApiJson) => this.#itemOf(page))
    }
  }

  #itemOf(page: ApiJson): ItemSpec {
    const id = String(page.pageid)
    const isTaken = !page.missing && !page.redirect && this.site.namespaces.includes(page.ns)
    if (!isTaken || page.actions?.read !== true) return { id, gone: true }
    const data: PageData = { namespace: page.ns, modified: page.revisions?.[0].timestamp }
    // `touched` moves when a template of the page does.
    return { id, url: page.canonicalurl, version: `${page.lastrevid} ${page.touched}`, data }
  }
}
