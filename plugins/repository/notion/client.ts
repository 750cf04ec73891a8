import { type Api, type ApiJson, PermanentError, type PluginContext } from 'trawld/sdk'
import type { Options } from './options.ts'

const VERSION = '2026-03-11'
const page_size = 100
const paging = { cursor: 'next_cursor', param: 'start_cursor' }

/** Notion ends a listing at 10,000 results as if it were whole, and says so only here. */
export const isCutShort = (list: ApiJson) => list.request_status?.type === 'incomplete'

/** Notion's API, with its ways of paging. */
export class Client {
  readonly api: Api

  constructor({ url, token }: Options, { http }: PluginContext) {
    const headers = { 'notion-version': VERSION }
    this.api = http({ baseUrl: url.replace(/\/*$/, '/v1'), auth: { token }, headers })
  }

  /** An object, or nothing if it is in the trash or no longer shared, and Notion's time as it answered. */
  async find(kind: string, id: string): Promise<{ found?: ApiJson; now: number }> {
    const response = await this.api.request(`${kind}/${encodeURIComponent(id)}`, { expect: [404] })
    const body = response.json()
    const now = Date.parse(response.headers.get('date') ?? '') || Date.now()
    if (response.status !== 404) return { found: body.in_trash ? undefined : body, now }
    if (body.code === 'object_not_found') return { now }
    throw new PermanentError(`${response.url} answered 404, but not as Notion does`)
  }

  /** The whole of a short listing. */
  async list(path: string, query = {}): Promise<ApiJson[]> {
    const all = []
    for await (const list of this.api.pages(path, { query: { ...query, page_size }, paging })) {
      if (isCutShort(list)) throw new PermanentError(`Notion cut the listing at ${path} short`)
      all.push(...list.results)
    }
    return all
  }

  /** The latest edits come first, so that a search that is cut short still has them. */
  search(value: 'page' | 'data_source'): AsyncGenerator<ApiJson> {
    const sort = { timestamp: 'last_edited_time', direction: 'descending' }
    const json = { filter: { property: 'object', value }, sort, page_size }
    return this.api.pages('search', { json, paging })
  }

  /** A query that is cut short is followed by one that starts at its last row. */
  async *rows(sourceId: string): AsyncGenerator<ApiJson[]> {
    const path = `data_sources/${encodeURIComponent(sourceId)}/query`
    const timestamp = 'created_time'
    const sorts = [{ timestamp, direction: 'ascending' }]
    for (let from: string | undefined; ; ) {
      const filter = from && { timestamp, created_time: { on_or_after: from } }
      const json = { sorts, filter, page_size }
      let reached = from
      let hasMore = false
      for await (const list of this.api.pages(path, { json, paging })) {
        yield list.results
        reached = list.results.findLast((row: ApiJson) => row.created_time)?.created_time ?? reached
        hasMore ||= isCutShort(list)
      }
      if (!hasMore) return
      if (reached === from) {
        throw new PermanentError(`more rows were made at ${from} than Notion will list`)
      }
      from = reached
    }
  }
}
