import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, beforeAll } from 'vitest'
import { project } from '../helpers/drop-ins.ts'
import { range } from '../helpers/fakes.ts'
import { listen } from '../helpers/server.ts'
import { startPostgres } from './databases.ts'

/** A repository and an output that leave everything to the test's server, and say who is calling. */
export const PLUGIN = `
import { defineOutput, defineRepository, z } from 'trawld/sdk'
const config = z.object({ url: z.string() })
const caller = ({ url }, { job }) => async (method, input) => {
  const body = JSON.stringify({ method, input, job, who: process.env.WHO })
  return (await fetch(url, { method: 'POST', body })).json()
}
export default [
  defineRepository({
    name: 'source',
    config,
    create(options, context) {
      const call = caller(options, context)
      return {
        seed: async ({ queue }) => void (await queue.enqueue(await call('seed'))),
        async process({ id }, { queue }) {
          const { text, counts, locks } = await call('fetch', id)
          const countOne = async (count = 0) => (await call('count', count)) + 1
          if (counts) await context.state.update('count', countOne)
          if (locks && (await queue.beginEvent('only'))) await call('locked')
          return { status: 'ok', document: { text } }
        },
      }
    },
  }),
  defineOutput({
    name: 'target',
    config,
    create(options, context) {
      const call = caller(options, context)
      return { write: (changes) => call('write', changes), list: ({ job }) => call('list', job) }
    },
  }),
]`

/** The world outside a cluster: one source, one target, and a record of every call to them. */
export async function outside(size: number) {
  const world = {
    texts: Object.fromEntries(range(size).map((id) => [id, `text of ${id}`])),
    records: new Map<string, any>(),
    calls: [] as any[],
    notices: [] as any[],
    /** What every fetch answers beside its text. */
    extra: {},
    latency: 20,
    /** Each call waits for this before it takes effect. */
    before: async (_call: any): Promise<unknown> => undefined,
    /** The most calls of each method that were under way at once. */
    most: {} as Record<string, number>,
    of: (method: string) => world.calls.filter((call) => call.method === method),
    fetchers: (from = 0) =>
      [
        ...new Set(
          world
            .of('fetch')
            .slice(from)
            .map(({ who }) => who),
        ),
      ].sort(),
    output: () => Object.fromEntries([...world.records.values()].map(({ id, text }) => [id, text])),
  }
  const methods = {
    seed: () => Object.entries(world.texts).map(([id, version]) => ({ id, version, bin: 'all' })),
    fetch: (id) => sleep(world.latency, { text: world.texts[id], ...world.extra }),
    list: (job) => [...world.records.values()].filter((record) => record.job === job),
    count: (count) => count,
    locked: () => sleep(world.latency, {}),
    write(changes) {
      for (const change of changes) {
        if (change.op === 'upsert') world.records.set(change.key, change)
        else world.records.delete(change.key)
      }
      return {}
    },
  }
  const active: Record<string, number> = {}
  const { url } = await listen(async (request, response) => {
    const call: any = await json(request).catch(() => undefined)
    if (!call?.method) return response.end(String(call && world.notices.push(call)))
    const { method, input } = call
    world.calls.push(call)
    active[method] = (active[method] ?? 0) + 1
    world.most[method] = Math.max(world.most[method] ?? 0, active[method])
    await world.before(call)
    const result = await methods[method](input)
    active[method]--
    response.end(JSON.stringify(result))
  })
  const job = {
    repository: { use: 'source', url },
    transformations: [],
    outputs: [{ use: 'target', url }],
    notifications: [{ use: 'webhook', url }],
    workers: 1,
    concurrency: 2,
  }
  return Object.assign(world, { job, url })
}

/** A daemon's folder, as if on a machine of its own. */
export function machine(who: string, settings: object, files = {}) {
  const here = project({
    'trawld.yaml': { machine: who, ...settings },
    'plugins/outside.ts': PLUGIN,
    ...files,
  })
  here.env.WHO = who
  return here
}

export async function daemon(who: string, settings: object, files = {}) {
  const here = machine(who, settings, files)
  return Object.assign(await here.serve(), { here })
}

/** Daemons named a, b and so on, oldest first. */
export async function daemons(count: number, settings: object) {
  const all: Awaited<ReturnType<typeof daemon>>[] = []
  for (const who of 'abcd'.slice(0, count)) all.push(await daemon(who, settings))
  return all
}

export const notesOf = async (one) =>
  (await one.api('GET', 'status')).daemons.map(({ notes }) => notes.join('\n'))

/** One PostgreSQL for a file of tests. `shared` adds a new database in it to some settings. */
export function sharedStore() {
  let started: Awaited<ReturnType<typeof startPostgres>>
  beforeAll(async () => {
    started = await startPostgres()
  })
  afterAll(() => started.server.close())
  return {
    postgres: () => started,
    shared: async (settings = {}) => ({ store: await started.newDatabase(), ...settings }),
  }
}
