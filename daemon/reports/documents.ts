import type { ItemStatus } from 'trawld/sdk'
import { escapeRegExp } from '../../plugin-sdk/patterns.ts'
import type { Job } from '../jobs/job.ts'
import type { ItemState } from '../lists.ts'
import { countOf, HELD_INDEXES, type Index, QUEUE_INDEXES } from '../store/indexes.ts'
import type { JobState } from '../store/records.ts'
import type { ItemView } from './item-view.ts'
import { decodeCursor, type Page, type Paging, pageOf } from './listings.ts'

export interface DocumentFilter {
  state?: ItemState
  status?: ItemStatus
  code?: number
  warned?: boolean
  accepted?: boolean
  prefix?: string
  contains?: string
}

const indexesByState: Partial<Record<ItemState, Index[]>> = {
  waiting: ['ready', 'parked'],
  retrying: ['deferred'],
  active: ['ready'],
  held: [...HELD_INDEXES],
  unlinked: ['unlinked'],
  deleting: ['pending', 'approved'],
}

/** The indexes that hold every match, or else `undefined` for all records. */
function sourcesOf({ state, status, warned, accepted }: DocumentFilter): (Index | undefined)[] {
  if (accepted) return ['accepted']
  if (warned) return ['warned']
  const ofStatus: (Index | undefined)[] =
    status === 'failed' ? ['failed', 'accepted', 'deferred'] : [undefined]
  return (state && indexesByState[state]) ?? ofStatus
}

function countInState(job: JobState, state: ItemState): number | undefined {
  const indexes = indexesByState[state]
  if (indexes) return countOf(job, ...indexes)
  // An item that waits for something is in another state, whether or not it is a document.
  if (countOf(job, ...HELD_INDEXES, 'pending', 'approved', 'adopted') > 0) return undefined
  const documents = countOf(job, 'documents')
  return state === 'indexed'
    ? documents - countOf(job, 'unlinked')
    : countOf(job, 'items') - documents
}

/** For each condition, how many items meet it, if the job's counts tell. */
function countsOf(job: JobState, filter: DocumentFilter): (number | undefined)[] {
  const { state, status, warned, accepted, code, prefix, contains } = filter
  // A queued item keeps its last outcome, but is not counted under it.
  const isQuiet = countOf(job, ...QUEUE_INDEXES) === 0
  const counts: (number | undefined)[] = []
  if (state) counts.push(isQuiet ? countInState(job, state) : undefined)
  if (status) counts.push(isQuiet ? countOf(job, `last:${status}`) : undefined)
  if (warned !== undefined) counts.push(warned ? countOf(job, 'warned') : undefined)
  if (accepted !== undefined) counts.push(accepted ? countOf(job, 'accepted') : undefined)
  if (code !== undefined || prefix || contains) counts.push(undefined)
  return counts.length > 0 ? counts : [countOf(job, 'items')]
}

/** An address has its spaces and accents escaped, and people type them plain. */
function idTest(contains: string): (id: string) => boolean {
  const typed = contains.toWellFormed()
  const forms = [typed, encodeURI(typed), encodeURI(typed.toLowerCase())]
  const literals = forms.map(escapeRegExp)
  const pattern = new RegExp([...new Set(literals)].join('|'), 'i')
  return (id) => pattern.test(id)
}

export async function listDocuments(
  job: Job,
  query: DocumentFilter & Paging,
): Promise<Page<ItemView> & { total?: number }> {
  const { state, status, code, warned, accepted, contains, cursor } = query
  const counts = countsOf(job.writer.state, query)
  if (counts.includes(0)) {
    if (cursor) decodeCursor(cursor, /^\d/)
    return { items: [], total: 0 }
  }
  const hasId = contains ? idTest(contains) : undefined
  const page = await pageOf(job, sourcesOf(query), { ...query, hasId }, (view) =>
    [
      [state, view.state],
      [status, view.status],
      [code, view.code],
      [warned, view.warning !== undefined],
      [accepted, view.accepted === true],
    ].every(([want, has]) => want === undefined || want === has),
  )
  const isAll = !cursor && !('next' in page)
  return { ...page, total: isAll ? page.items.length : counts.length === 1 ? counts[0] : undefined }
}
