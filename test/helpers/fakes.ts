import { defineOutput, defineRepository, defineTransformation, secret, tuning, z } from 'trawld/sdk'
import { createTestJob } from 'trawld/sdk/testing'
import { onTestFinished } from 'vitest'

export async function testJob(definition) {
  const job = await createTestJob(definition)
  onTestFinished(job.close)
  return job
}

export const range = (count: number, prefix = 'd') =>
  Array.from({ length: count }, (_, index) => `${prefix}${String(index).padStart(3, '0')}`)

/** Changes as `+id` and `-id`, with `#part`, sorted. */
export const written = ({ changes }) =>
  changes
    .map(
      ({ op, id, part }) =>
        `${op === 'upsert' ? '+' : '-'}${id}${part === undefined ? '' : `#${part}`}`,
    )
    .sort()

export const idsIn = (job) => [...new Set(job.records().map(({ id }) => id))]

export const repositoryWith = (instance, traits = {}) =>
  defineRepository({
    name: 'source',
    revision: 1,
    ...traits,
    create: (_, context) => (typeof instance === 'function' ? instance(context) : instance),
  })

export const transformationWith = (transform, traits = {}) =>
  defineTransformation({ name: 'step', ...traits, create: () => ({ transform }) })

export const ok = (text: string, more = {}) => ({ status: 'ok', document: { text, ...more } })

/**
 * A source whose pages a test edits. A page is `{ text, links, acl, container, fail, wait }`, and
 * its version is its content. The seeds are `/` if there is such a page, and otherwise every page.
 */
export function fakeSource(initial: Record<string, any> | string[], traits = {}) {
  const pages = Array.isArray(initial) ? Object.fromEntries(initial.map((id) => [id, {}])) : initial
  const source = {
    pages: pages as Record<string, any>,
    seeds: undefined as any[] | undefined,
    /** The ids that `process` was called for, and the last item that it saw of each. */
    calls: [] as string[],
    seen: {} as Record<string, any>,
    before: undefined as ((item: any, call: any) => unknown) | undefined,
    plugin: repositoryWith(
      {
        async seed({ queue }) {
          await queue.enqueue(
            source.seeds ?? (source.pages['/'] ? ['/'] : Object.keys(source.pages)),
          )
        },
        async process(item, call) {
          source.calls.push(item.id)
          source.seen[item.id] = item
          await source.before?.(item, call)
          const page = source.pages[item.id]
          if (!page) return { status: 'gone', code: 404 }
          await page.wait?.()
          if (page.fail) throw page.fail === true ? new Error('it is down') : page.fail
          if (page.shown) return { status: 'skipped', reason: 'noindex', shown: page.shown }
          const { text = item.id, links, acl, container } = page
          const version = JSON.stringify([text, links, acl, container])
          if (item.version === version) return { status: 'unchanged' }
          if (container) return { status: 'container', links }
          return {
            status: 'ok',
            version,
            links,
            document: { text, acl, fields: { data: item.data } },
          }
        },
      },
      traits,
    ),
  }
  return source
}

/** An output whose records a test reads, and whose writes it can intercept. */
export function fakeOutput(name = 'target', lists?: 'keys' | 'ids') {
  const output = {
    records: new Map<string, any>(),
    batches: [] as any[][],
    generation: 1,
    before: undefined as ((changes: any[], config: any) => any) | undefined,
    after: undefined as ((changes: any[]) => unknown) | undefined,
    ids: () => [...new Set([...output.records.values()].map(({ id }) => id))].sort(),
    plugin: defineOutput({
      name,
      config: z.object({
        index: z.string().default('main'),
        host: tuning(z.string()).optional(),
        password: secret(z.string()).optional(),
      }),
      create: (config) => ({
        generation: () => String(output.generation),
        list:
          lists &&
          (({ job }) =>
            [...output.records.values()]
              .filter((record) => record.job === job)
              .map((record) => (lists === 'keys' ? record.key : record))),
        async write(changes) {
          const result = await output.before?.(changes, config)
          const refused = new Set(result?.failures?.map(({ key }) => key))
          output.batches.push(changes)
          for (const change of changes.filter(({ key }) => !refused.has(key))) {
            if (change.op === 'upsert') output.records.set(change.key, change)
            else output.records.delete(change.key)
          }
          await output.after?.(changes)
          return result
        },
      }),
    }),
  }
  return output
}
