import type { ListCall, ListedRecord } from 'trawld/sdk'
import { acceptedJson, type NodePool } from 'trawld/sdk/http'
import { listedRecord } from 'trawld/sdk/output'

const PAGE_ROWS = 1000
/** About the most records that one cursor goes through. */
const RANGE_ROWS = 16 * PAGE_ROWS
const FORM = 'application/x-www-form-urlencoded'

interface Page {
  responseHeader?: { partialResults?: boolean }
  response: { numFound: number; docs: { id: string; id_s?: string; part_i?: number }[] }
  nextCursorMark?: string
}

type Select = (parameters: Record<string, string>) => Promise<Page>

/** Yields a job's records. Solr holds nothing between pages. */
export async function* listRecords(
  nodes: NodePool,
  collection: string,
  call: ListCall,
): AsyncGenerator<ListedRecord> {
  // A search sees a write only after a commit that opens a new searcher.
  const path = `/${collection}/update?wt=json&softCommit=true&waitSearcher=true`
  const commit = await nodes.request({ method: 'POST', path, body: '{}', signal: call.signal })
  if (commit.status === 404) return
  acceptedJson(commit)

  const select = selectOf(nodes, collection, call)
  const { numFound } = (await select({ q: '*:*', rows: '0' })).response
  for (const q of keyRanges(numFound)) yield* followCursor(select, q)
}

/**
 * Solr visits every match for each page, so one cursor over a whole job would take quadratic time.
 * Keys are hashes, and their first digits divide them evenly.
 */
function* keyRanges(count: number): Generator<string> {
  if (count === 0) return
  let digits = 0
  while (count / 16 ** digits > RANGE_ROWS) digits++
  for (let range = 0; range < 16 ** digits; range++) {
    yield digits === 0 ? '*:*' : `id:${range.toString(16).padStart(digits, '0')}*`
  }
}

async function* followCursor(select: Select, q: string): AsyncGenerator<ListedRecord> {
  const wanted = { q, fl: 'id,id_s,part_i', sort: 'id asc', rows: `${PAGE_ROWS}` }
  let cursorMark = '*'
  for (;;) {
    const { response, nextCursorMark } = await select({ ...wanted, cursorMark })
    for (const { id, id_s, part_i } of response.docs) {
      const record = listedRecord(id, id_s, part_i)
      if (record) yield record
    }
    if (!nextCursorMark) throw new Error('Solr answered a listing without a cursor')
    if (nextCursorMark === cursorMark) return
    cursorMark = nextCursorMark
  }
}

/** Searches among a job's records, whatever defaults the collection gives to searches. */
function selectOf(nodes: NodePool, collection: string, { job, signal }: ListCall): Select {
  const fixed = {
    wt: 'json',
    omitHeader: 'false',
    defType: 'lucene',
    fq: `{!term f=job_s}${job}`,
    'shards.tolerant': 'requireZkConnected',
    // Some types of replica learn of a commit only later.
    'shards.preference': 'replica.leader:true',
  }
  return async (parameters) => {
    const path = `/${collection}/select`
    const body = new URLSearchParams({ ...fixed, ...parameters }).toString()
    const reply = await nodes.request({ method: 'POST', path, type: FORM, body, signal })
    const page: Page = acceptedJson(reply)
    if (page.responseHeader?.partialResults) {
      throw new Error(`${reply.node} listed only a part of ${collection}`)
    }
    return page
  }
}
