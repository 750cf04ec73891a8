import { z } from 'trawld/sdk'
import { itemSchema } from '../config/item-schema.ts'
import { listRuns } from '../jobs/history.ts'
import type { Job } from '../jobs/job.ts'
import { itemStates, itemStatuses } from '../lists.ts'
import { explainAccess } from '../plugin-calls/search/explain-access.ts'
import { listDocuments } from '../reports/documents.ts'
import { explain, explanationShape } from '../reports/explain.ts'
import {
  type Groups,
  groupFailures,
  groupings,
  groupQueue,
  groupsShape,
} from '../reports/groups.ts'
import { type ItemView, itemShape } from '../reports/item-view.ts'
import { countsOf } from '../reports/job-view.ts'
import { listQueue, listSeeds, type Page } from '../reports/listings.ts'
import { runSummaryShape } from '../run/summary.ts'
import { pageShape, shape } from '../shapes.ts'
import { describeHeld } from '../sync/held.ts'
import { named, operation, paging } from './operation.ts'

const MAX_ENQUEUED = 10_000

const status = z.enum(itemStatuses).optional().describe('The last outcome')
const code = z.number().optional().describe("The last outcome's code")
const prefix = z.string().optional().describe('What the ids start with')

const itemsShape = shape('Items', 'A page of items', () => pageShape(itemShape()))

function queueShape() {
  const sizes = {
    waiting: z.int().describe('Items in the queue'),
    active: z.int().describe('Items being processed'),
  }
  return z.union([itemsShape().extend(sizes), groupsShape().extend(sizes)])
}

function report<Query, Result>(
  job: Job,
  read: (job: Job, query: Query) => Promise<Result>,
  query: Query,
) {
  return job.writer.yieldTo(read(job, query))
}

export const reportOperations = {
  getQueue: operation({
    method: 'GET',
    path: '/jobs/{name}/queue',
    scope: 'read',
    summary: 'The items in its queue or, with `groupBy`, groups of them.',
    input: named.extend({ groupBy: z.enum(groupings).optional(), prefix, ...paging }),
    output: queueShape,
    async run(daemon, { name, groupBy, ...query }) {
      const job = daemon.job(name)
      const { waiting, active } = countsOf(job)
      const page = groupBy ? groupQueue(job, groupBy, query) : listQueue(job, query)
      return { waiting, active, ...(await job.writer.yieldTo<Groups | Page<ItemView>>(page)) }
    },
  }),
  enqueue: operation({
    method: 'POST',
    path: '/jobs/{name}/queue',
    scope: 'operate',
    summary: 'Adds pinned seeds.',
    input: named.extend({
      items: z
        .array(z.preprocess((item) => (typeof item === 'object' ? item : { id: item }), itemSchema))
        .max(MAX_ENQUEUED)
        .describe('Ids, or items with details'),
    }),
    output: () => z.object({ queued: z.int() }),
    run: async (daemon, { name, items }) => ({ queued: await daemon.job(name).enqueue(items) }),
  }),
  purge: operation({
    method: 'DELETE',
    path: '/jobs/{name}/queue',
    scope: 'operate',
    summary: 'Unqueues waiting items and pinned seeds, or clears matching outcomes.',
    input: named.extend({ status, code }),
    output: () => z.object({ purged: z.int() }),
    run: async (daemon, { name, ...filter }) => ({ purged: await daemon.job(name).purge(filter) }),
  }),
  listRuns: operation({
    method: 'GET',
    path: '/jobs/{name}/runs',
    scope: 'read',
    summary: 'Summaries of its runs, newest first.',
    input: named.extend(paging),
    output: () => pageShape(runSummaryShape()),
    run: (daemon, { name, limit, cursor }) =>
      listRuns(daemon.store, daemon.job(name).name, limit, cursor),
  }),
  listDocuments: operation({
    method: 'GET',
    path: '/jobs/{name}/documents',
    scope: 'read',
    summary: 'Its items, with state, status, retries and next action.',
    input: named.extend({
      state: z.enum(itemStates).optional(),
      status,
      code,
      warned: z.boolean().optional(),
      accepted: z.boolean().optional().describe('It failed in a way that is accepted'),
      prefix,
      contains: z.string().max(1000).optional().describe('What the ids have, in any case'),
      ...paging,
    }),
    output: () =>
      itemsShape().extend({
        total: z.int().optional().describe('How many match, where the counts tell'),
      }),
    run: (daemon, { name, ...query }) => report(daemon.job(name), listDocuments, query),
  }),
  listFailures: operation({
    method: 'GET',
    path: '/jobs/{name}/failures',
    scope: 'read',
    summary: 'Failed items, grouped by cause.',
    input: named.extend({ limit: paging.limit }),
    output: groupsShape,
    run: (daemon, { name, limit }) => report(daemon.job(name), groupFailures, limit),
  }),
  getHeld: operation({
    method: 'GET',
    path: '/jobs/{name}/held',
    scope: 'read',
    summary: 'What waits for approval.',
    input: named,
    output: () =>
      z.object({
        count: z.int().describe('Deletions and new texts'),
        changes: z.int().describe('The new texts among them'),
        digest: z.string().describe('Give it to `approve-deletions`, to approve just these'),
      }),
    run: (daemon, { name }) => describeHeld(daemon.job(name).writer),
  }),
  listSeeds: operation({
    method: 'GET',
    path: '/jobs/{name}/seeds',
    scope: 'read',
    summary: 'The seeds of its last run, and its pinned seeds.',
    input: named.extend(paging),
    output: itemsShape,
    run: (daemon, { name, ...query }) => report(daemon.job(name), listSeeds, query),
  }),
  explain: operation({
    method: 'GET',
    path: '/jobs/{name}/explain',
    scope: 'read',
    summary: 'Why an item is, or is not, in the outputs.',
    input: named.extend({
      id: z.string().min(1).describe('An id, URL or path'),
      user: z
        .string()
        .min(1)
        .max(1000)
        .optional()
        .describe('Also says whether this user can find it'),
    }),
    output: explanationShape,
    async run(daemon, { name, id, user }) {
      const explanation = await explain(daemon.job(name), id, daemon)
      if (user === undefined || !explanation.known) return explanation
      const access = await explainAccess(user, { job: name, id: explanation.id }, daemon)
      return { ...explanation, access }
    },
  }),
}
