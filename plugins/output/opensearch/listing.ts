import { type ListCall, type ListedRecord, StopRun } from 'trawld/sdk'
import { acceptedJson, type NodePool, type NodeReply } from 'trawld/sdk/http'
import { listedRecord } from 'trawld/sdk/output'
import type { SearchIndex } from './search-index.ts'

const PAGE_HITS = 1000
/** How long the server waits for the next page to be asked for. */
const KEEP_ALIVE = '15m'
const CLEAR_MS = 3000
const SCROLL_PATH = '/_search/scroll'

interface Hit {
  _id: string
  _source?: { job?: unknown; id?: unknown; part?: unknown }
}

interface Page {
  _scroll_id?: string
  timed_out?: boolean
  _shards: { total: number; successful: number }
  hits: { total: { value: number }; hits: Hit[] }
}

/** Yields a job's records, as they were when the listing began. */
export async function* listRecords(
  nodes: NodePool,
  index: SearchIndex,
  { job, signal }: ListCall,
): AsyncGenerator<ListedRecord> {
  const found = await index.find(signal)
  if (!found) return
  await refresh(nodes, index.path, signal)

  // In an index that someone else mapped, a query on `job` could miss records.
  const canFilter = isExactKeyword(found.properties.job)
  const query = canFilter ? { term: { job } } : { match_all: {} }
  for await (const { _id, _source } of scroll(nodes, index.path, query, signal)) {
    if (!_source && !canFilter) {
      throw new StopRun('an index with no `_source` can be listed only if `job` is a `keyword`')
    }
    if (!canFilter && _source?.job !== job) continue
    const record = listedRecord(_id, _source?.id, _source?.part)
    if (record) yield record
  }
}

function isExactKeyword(mapping: Record<string, unknown> = {}): boolean {
  return mapping.type === 'keyword' && mapping.index !== false && !mapping.normalizer
}

/** A search sees a write only after a refresh. */
async function refresh(nodes: NodePool, indexPath: string, signal: AbortSignal): Promise<void> {
  const reply = await nodes.request({ method: 'POST', path: `${indexPath}/_refresh`, signal })
  if (acceptedJson(reply)._shards?.failed > 0) {
    throw new Error(`${reply.node} could not refresh every shard`)
  }
}

/**
 * A scroll works alike on OpenSearch and Elasticsearch. `search_after` needs a point in time, where
 * their APIs differ, or a sort on `_id`, which Elasticsearch 8 refuses.
 */
async function* scroll(
  nodes: NodePool,
  indexPath: string,
  query: object,
  signal: AbortSignal,
): AsyncGenerator<Hit> {
  let scrollId: string | undefined
  async function ask(path: string, body: object): Promise<Page> {
    const request = { method: 'POST', path, body: JSON.stringify(body), signal } as const
    const reply = await nodes.request(request, { followUp: true })
    scrollId = reply.json?._scroll_id ?? scrollId
    return wholePage(reply)
  }

  try {
    let page = await ask(
      `${indexPath}/_search?scroll=${KEEP_ALIVE}&allow_partial_search_results=false`,
      { query, size: PAGE_HITS, sort: ['_doc'], _source: ['job', 'id', 'part'] },
    )
    let left = page.hits.total.value
    for (;;) {
      const { hits } = page.hits
      yield* hits
      left -= hits.length
      if (left <= 0) return
      // A request that is sent again, after its reply was lost, skips a page.
      if (hits.length === 0) throw new Error(`the listing ended ${left} records short`)
      page = await ask(SCROLL_PATH, { scroll: KEEP_ALIVE, scroll_id: scrollId })
    }
  } finally {
    if (scrollId) await clearScroll(nodes, scrollId)
  }
}

function wholePage(reply: NodeReply): Page {
  if (reply.status === 404) throw new Error('the listing expired, or its index was dropped')
  const page: Page = acceptedJson(reply)
  if (page.timed_out || page._shards.successful < page._shards.total) {
    throw new Error(`${reply.node} listed only a part of the index`)
  }
  return page
}

/** It has a signal of its own, to run after an abort too. If it fails, the scroll expires. */
async function clearScroll(nodes: NodePool, id: string): Promise<void> {
  const body = JSON.stringify({ scroll_id: id })
  const signal = AbortSignal.timeout(CLEAR_MS)
  await nodes.request({ method: 'DELETE', path: SCROLL_PATH, body, signal }).catch(() => {})
}
