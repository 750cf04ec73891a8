import { type ItemInput, z } from 'trawld/sdk'
import type { Needs } from '../context.ts'
import type { Definitions } from '../definitions/definitions.ts'
import { resolveJob } from '../definitions/resolve-job.ts'
import { forRunner, type ResolvedStep } from '../definitions/resolve-step.ts'
import { itemStatuses } from '../lists.ts'
import type { Previewed, QueueApi } from '../runner/protocol.ts'
import { type FieldsOf, shape } from '../shapes.ts'
import { aclShape } from './search/document.ts'

const MAX_REDIRECTS = 5

export const previewShape = shape('Preview', 'What an item would become', () =>
  z.object({
    id: z.string().describe('After any redirects'),
    status: z.enum(itemStatuses),
    reason: z.string().optional().describe('Why it gives no document'),
    warning: z.string().optional().describe('What could not be read of it'),
    title: z.string().optional(),
    url: z.string().optional(),
    acl: aclShape().optional(),
    parts: z
      .array(
        z.object({
          text: z.string().optional(),
          fields: z.record(z.string(), z.unknown()).optional(),
        }),
      )
      .optional(),
    isCut: z.boolean().optional().describe('It has more than 50 parts or 100,000 characters'),
  } satisfies FieldsOf<Previewed>),
)

/** The queue of a job that has nothing else, and takes nothing. */
function emptyQueue(onLinks: (items: ItemInput[]) => void): Partial<QueueApi> {
  const none = async () => 0
  const nothing = async () => {}
  return {
    link: ({ items }) => onLinks(items),
    enqueue: none,
    enqueueExisting: none,
    purge: none,
    size: none,
    isEnqueued: async () => false,
    findDocuments: async () => [],
    parents: () => [],
    beginEvent: () => true,
    completeEvent: nothing,
    removeNotInQueue: nothing,
    takeNow: nothing,
    stop: nothing,
    demand: nothing,
    batchEnded: nothing,
  }
}

/** Fetches one item and transforms it. Nothing is queued, embedded or written. */
export function previewItem(
  { job, target, signal }: { job: string; target: string; signal: AbortSignal },
  definitions: Definitions,
  { catalog, pluginCalls, scrubber }: Needs<'catalog' | 'pluginCalls' | 'scrubber'>,
): Promise<Previewed> {
  const { resolved } = resolveJob(job, definitions, catalog)
  const setup = {
    repository: forRunner(resolved.repository as ResolvedStep),
    // An endpoint may charge for each of the many previews that editing a form brings.
    transformations: resolved.transformations.map(forRunner).filter(({ name }) => name !== 'embed'),
    jobContext: definitions.jobContextFor(job),
    timeout: resolved.settings.itemTimeout,
  }
  const codes = [setup.repository, ...setup.transformations].map(({ code }) => code)
  return pluginCalls.withRunner({ stallTimeout: setup.timeout, codes }, signal, async (rpc) => {
    const redirects: string[] = []
    const noteRedirects = (links: ItemInput[]) => {
      for (const link of links)
        if (Object(link).linkType === 'redirect') redirects.push(Object(link).id)
    }
    rpc.handle(emptyQueue(noteRedirects))
    let previewed = await rpc.call('preview', { ...setup, target })
    for (let count = 0; count < MAX_REDIRECTS && previewed.status === 'container'; count++) {
      const next = redirects.pop()
      if (next === undefined) break
      previewed = await rpc.call('preview', { ...setup, target: next })
    }
    return { ...previewed, reason: previewed.reason && scrubber.scrub(previewed.reason) }
  })
}
