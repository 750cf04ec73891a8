import { defineOutput, defineRepository, defineTransformation, PermanentError, z } from 'trawld/sdk'
import type { FakeClock } from '../helpers/fake-clock.ts'
import { never } from '../helpers/fake-clock.ts'
import type { Random } from './random.ts'
import type { World } from './world.ts'

export interface Target {
  records: Map<string, any>
  generation: number
  writes: number
}

/** What the simulated plugins share with the simulation. */
export interface Stage {
  world: World
  random: Random
  clock: FakeClock
  /** The chance, in percent, that any one call goes wrong. */
  faults: number
  /** Pages that cannot be fetched, and pages that cannot be transformed. */
  down: Set<string>
  poisoned: Set<string>
  /** Pages that answer as if they were empty, and pages that answer with an error page. */
  hollow: Set<string>
  outage?: { pages: Set<string>; asked: Set<string>; text: string; noindex: boolean }
  targets: Record<string, Target>
  /** The ids that were fetched, and the cursors that seeding was given. */
  calls: string[]
  cursors: unknown[]
  /** Called when an output has lost the last record of a document, and when it takes an error page. */
  deleted(job: string, id: string, target: string): void
  overwritten(job: string, id: string): void
}

export interface Traits {
  ownLoop: boolean
  listsVersions: boolean
  weakLinks: boolean
  /** What the outputs' `list` yields, if they have one. */
  listing?: 'keys' | 'ids'
}

/** Takes some time, and then may throw or hang. A dead runner does nothing more. */
async function mishap(stage: Stage, dead: AbortSignal, certain = false): Promise<void> {
  const { random, clock } = stage
  if (random.chance(50)) await clock.sleep(random.below(300))
  if (dead.aborted) return never()
  if (!certain && !random.chance(stage.faults)) return
  if (random.chance(15)) return never()
  throw random.chance(15) ? new PermanentError('refused') : new Error('unreachable')
}

export function repository(stage: Stage, { ownLoop, listsVersions, weakLinks }: Traits) {
  const { world } = stage
  const untruth = (id: string) => {
    const { hollow, outage } = stage
    if (hollow.has(id)) return { status: 'container', version: 'hollow' }
    if (!outage?.pages.has(id)) return undefined
    outage.asked.add(id)
    const { text, noindex } = outage
    if (noindex) return { status: 'skipped', reason: 'noindex', shown: text, version: text }
    const fields = { kind: 'error', parts: 0 }
    return { status: 'ok', version: text, document: { text, fields } }
  }
  const fetch = async (item, enqueue, dead) => {
    await mishap(stage, dead, stage.down.has(item.id))
    const carried = (await item.parents()).map(({ data }) => data)
    stage.calls.push(item.id)
    const lie = untruth(item.id)
    if (lie) return lie
    const page = structuredClone(world.pages.get(item.id))
    if (!page || page.kind === 'gone') return { status: 'gone' }
    const version = world.version(item.id)
    if (item.version === version) return { status: 'unchanged' }

    const versions = page.links.map(({ to }) => (listsVersions ? world.linkVersion(to) : undefined))
    const text = world.textOf(item.id, carried)
    for (const [at, { to, data, linkType }] of page.links.entries()) {
      await enqueue({ id: to, data, linkType, version: versions[at] })
      if (stage.random.chance(20)) await mishap(stage, dead)
    }
    if (page.kind === 'container') return { status: 'container', version }
    if (page.kind === 'skipped') return { status: 'skipped', reason: 'not wanted', version }
    const { kind, parts, reader } = page
    const acl = reader ? [{ allow: [reader] }] : undefined
    return {
      status: 'ok',
      version,
      document: { text, fields: { kind, parts }, acl },
    }
  }

  return defineRepository({
    name: 'source',
    revision: 1,
    reportsDeletions: world.feed,
    weakLinks,
    parallel: true,
    create: (_, { dead }: any): any => ({
      async seed({ queue, cursor }) {
        stage.cursors.push(cursor)
        const end = world.changes.length
        const onlyChanges = world.feed && cursor !== undefined
        for (const id of onlyChanges
          ? world.changes.slice(cursor)
          : world.seeds.map(({ to }) => to)) {
          if (stage.random.chance(30)) await mishap(stage, dead)
          const gone = onlyChanges && world.pages.get(id)?.kind === 'gone'
          await queue.enqueue({ id, gone, version: listsVersions ? world.version(id) : undefined })
        }
        return world.feed ? { cursor: end } : undefined
      },
      process: ownLoop ? undefined : (item, { queue }) => fetch(item, queue.enqueue, dead),
      crawl: ownLoop
        ? async ({ queue }) => {
            for (let item = await queue.getNextItem(); item; item = await queue.getNextItem()) {
              await item.settle(await fetch(item, (links) => item.enqueue(links), dead))
            }
          }
        : undefined,
    }),
  })
}

export function splitter(stage: Stage, revision: number) {
  return defineTransformation({
    name: 'split',
    revision,
    create: (_, { dead }: any) => ({
      async transform({ id, text, fields }: any) {
        await mishap(stage, dead, stage.poisoned.has(id))
        if (fields.kind === 'dropped') return null
        const part = (index: number | string) => ({
          text: `${revision} ${index} ${text}`,
          title: fields.kind,
        })
        return fields.parts === 0
          ? part('-')
          : Array.from({ length: fields.parts }, (_, index) => part(index))
      },
    }),
  })
}

/** The second output's own transformation. */
export const sieve = defineTransformation({
  name: 'sieve',
  revision: 1,
  create: () => ({
    transform: (document) => (document.title === 'half-dropped' ? null : document),
  }),
})

/** The source of another job, which shares an output and some ids. */
export const neighbour = defineRepository({
  name: 'neighbour',
  revision: 1,
  create: () => ({
    seed: async ({ queue }) => void (await queue.enqueue(['p0', 'p1'])),
    process: ({ id }) => ({ status: 'ok', document: { text: id } }),
  }),
})

export function output(stage: Stage, { listing }: Traits) {
  return defineOutput({
    name: 'target',
    config: z.object({ which: z.string() }),
    create({ which }, { dead, job }: any) {
      const target = stage.targets[which]
      async function* list({ job }) {
        for (const { key, id, part, job: owner } of [...target.records.values()]) {
          if (stage.random.chance(10)) await mishap(stage, dead)
          if (owner === job) yield listing === 'keys' ? key : { key, id, part }
        }
      }
      return {
        generation: () => `${which} ${target.generation}`,
        list: listing && list,
        async hide(records) {
          await mishap(stage, dead)
          for (const { key } of records) {
            const record = target.records.get(key)
            if (record) target.records.set(key, { ...record, acl: [{ allow: [] }] })
          }
        },
        async write(changes) {
          await mishap(stage, dead)
          const failures: any[] = []
          const emptied = new Set<string>()
          for (const change of changes) {
            // A refusal may come with or without the change having landed.
            const refused = stage.random.chance(stage.faults)
            if (refused) {
              failures.push({ key: change.key, reason: 'busy', retry: stage.random.chance(70) })
            }
            if (refused && stage.random.chance(50)) continue
            target.writes++
            const before = target.records.get(change.key)
            if (change.op === 'upsert') target.records.set(change.key, change)
            else if (target.records.delete(change.key)) emptied.add(before.id)
            if (change.op === 'upsert' && change.title === 'error')
              stage.overwritten(job, change.id)
          }
          for (const record of target.records.values()) {
            if (record.job === job) emptied.delete(record.id)
          }
          for (const id of emptied) stage.deleted(job, id, which)
          // The reply may be lost after the changes have landed.
          await mishap(stage, dead)
          return { failures }
        },
      }
    },
  })
}
