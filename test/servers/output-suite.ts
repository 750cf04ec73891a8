import { hash } from 'node:crypto'
import { type Document, defineOutput, type PluginDefinition } from 'trawld/sdk'
import { checkOutput, createInstance, createTestJob, repositoryOf } from 'trawld/sdk/testing'
import { expect, onTestFinished, test } from 'vitest'
import { listOf } from '../../plugins/output/jsonl/test/fixtures.ts'
import chunk from '../../plugins/transformation/chunk/index.ts'
import type { Server } from './server.ts'

export interface Stored {
  key: string
  id: string
  part?: number
  text?: string
}

/** An output and its server. `name` is that of an index, collection or table. */
export interface Target {
  plugin: PluginDefinition<'output'>
  server(): Server
  options(name: string): Record<string, unknown>
  read(name: string): Promise<Stored[]>
  drop(name: string): Promise<unknown>
  /** Removes every record, and nothing else of the target. */
  empty(name: string): Promise<unknown>
  /** The ids that the README's query shows to a reader. */
  visibleTo(name: string, reader: string[]): Promise<string[]>
  /** What a NUL is stored as. */
  nul: string
}

type Source = (Document & { id: string })[]

/** Long enough for a busy machine to create a core, or to recover an index. */
const PATIENT = { attempts: 10, delay: '100ms' }

export const call = { signal: new AbortController().signal }

export function numbered(count: number): Source {
  return Array.from({ length: count }, (_, at) => ({ id: `${1000 + at}`, text: `text ${at}` }))
}

/** A job that copies `documents`, which the test may edit between runs. */
export async function jobInto(target: Target, name: string, documents: Source, more = {}) {
  const job = await createTestJob({
    repository: repositoryOf(documents),
    outputs: [[target.plugin, target.options(name)]],
    retry: PATIENT,
    ...more,
  })
  onTestFinished(job.close)
  return job
}

export function recordOf(job: string, id: string, part?: number) {
  return { key: hash('md5', `${job}/${part}/${id}`), id, part }
}

export function changesOf(op: string, job: string, records: object[]): any[] {
  return records.map((record) => ({ op, job, ...record }))
}

/** An instance for the job `test`, which is closed when the test ends. */
export async function outputTo(target: Target, name: string, more = {}): Promise<any> {
  const output = await createInstance(target.plugin, { ...target.options(name), ...more })
  onTestFinished(output.close)
  return output
}

export async function expectSuccess(job: { run(): Promise<{ summary: any }>; logs: any[] }) {
  const { summary } = await job.run()
  expect(summary, JSON.stringify([summary, job.logs.slice(-3)])).toMatchObject({
    result: 'succeeded',
  })
  return summary
}

/** The kit names every job `test`, and jobs of one name would delete each other's records. */
function asJob(plugin: Target['plugin'], job: string): Target['plugin'] {
  return {
    ...plugin,
    async create(config, context) {
      const output: any = await plugin.create(config, { ...context, job })
      return {
        ...output,
        write: (changes, call) =>
          output.write(
            changes.map((change) => ({ ...change, job })),
            call,
          ),
        list: (call) => output.list({ ...call, job }),
      }
    },
  }
}

/** What every output to a server must do. */
export function testOutput(target: Target) {
  const contents = async (name: string) =>
    (await target.read(name)).map(({ id, part, text }) => `${id} ${part ?? '-'} ${text}`).sort()

  test('keeps the contract of an output', () =>
    checkOutput(target.plugin, target.options('contract'), { read: () => target.read('contract') }))

  test('converges after an addition, an edit, a deletion and a shrinking', async () => {
    const documents = [
      { id: 'a', text: 'one\n\ntwo\n\nsix' },
      { id: 'b', text: 'old' },
      { id: 'c', text: 'gone' },
    ]
    const transformations = [[chunk, { size: 5, overlap: 0 }]]
    const job = await jobInto(target, 'converge', documents, { transformations })
    await expectSuccess(job)
    expect(await contents('converge')).toEqual([
      'a 0 one',
      'a 1 two',
      'a 2 six',
      'b 0 old',
      'c 0 gone',
    ])

    documents.splice(
      0,
      3,
      { id: 'a', text: 'one' },
      { id: 'b', text: 'new' },
      { id: 'd', text: 'born' },
    )
    await expectSuccess(job)
    expect(await contents('converge')).toEqual(['a 0 one', 'b 0 new', 'd 0 born'])
    expect(await expectSuccess(job)).toMatchObject({ unchanged: 3 })
  })

  test('fills a dropped target again', async () => {
    const job = await jobInto(target, 'dropped', numbered(5))
    await expectSuccess(job)
    await target.drop('dropped')
    await expectSuccess(job)
    expect(await target.read('dropped')).toHaveLength(5)
  })

  test('fills an emptied target again, once', async () => {
    const documents = numbered(5)
    const job = await jobInto(target, 'cleared', documents)
    await expectSuccess(job)
    for (const _ of ['once', 'twice']) {
      await target.empty('cleared')
      await expectSuccess(job)
      expect(await target.read('cleared')).toHaveLength(5)
      expect(await expectSuccess(job)).toMatchObject({ unchanged: 5 })
    }
  })

  test('lists nothing in an absent target', async () => {
    expect(await listOf(await outputTo(target, 'absent'), 'test')).toEqual([])
  })

  test('lists ids exactly or not at all, and no record that trawld did not write', async () => {
    const output = await outputTo(target, 'ids')
    await output.generation(call)
    const ids = ['\0', ' é 🙂 "\\u0000"\n', '東'.repeat(8192), '007', 'true']
    const records = ids.map((id, at) => recordOf('test', id, at % 2 ? undefined : at))
    await output.write(changesOf('upsert', 'test', [...records, { key: 'theirs', id: 'a' }]), call)
    const expected = records.map((record) =>
      record.id === '\0' && target.nul !== '\0' ? record.key : record,
    )
    const listed = await listOf(output, 'test')
    expect(listed).toHaveLength(ids.length)
    expect(listed).toEqual(expect.arrayContaining(expected))
  })

  test('lists many pages while another job writes', async () => {
    const output = await outputTo(target, 'pages')
    await output.generation(call)
    const recordsOf = (job, count) => numbered(count).map(({ id }) => recordOf(job, id))
    const [mine, theirs] = [recordsOf('test', 17_000), recordsOf('other', 3000)]
    await output.write(changesOf('upsert', 'test', mine), call)
    await output.write(changesOf('upsert', 'other', theirs), call)

    const keys: string[] = []
    for await (const { key } of output.list({ ...call, job: 'test' })) {
      if (keys.length % 5000 === 0) {
        await output.write(changesOf('delete', 'other', theirs.splice(0, 500)), call)
        expect(await listOf(output, 'other')).toHaveLength(theirs.length)
      }
      keys.push(key)
    }
    expect(keys.sort()).toEqual(mine.map(({ key }) => key).sort())
  })

  test('has a new generation after a drop in the middle of a run', async () => {
    const output = await outputTo(target, 'midway')
    const before = await output.generation?.(call)
    await target.drop('midway')
    const secret = { op: 'upsert', key: 'k', job: 'test', id: 'a', acl: [{ allow: ['ann'] }] }
    const write = async () => output.write([secret as any], call)
    await write().catch(write)
    expect(await output.generation?.(call)).not.toBe(before)
    expect(await target.visibleTo('midway', ['ann'])).toEqual(['a'])
    expect(await target.visibleTo('midway', ['bob'])).toEqual([])
  })

  test('lets several jobs create one target at once', async () => {
    const jobs = []
    for (const id of 'abc') {
      const outputs = [[asJob(target.plugin, id), target.options('shared')]]
      jobs.push(await jobInto(target, '', [{ id, vector: [1, 0] }], { outputs }))
    }
    await Promise.all(jobs.map(expectSuccess))
    expect(await target.read('shared')).toHaveLength(3)
    for (const job of jobs) expect(await expectSuccess(job)).toMatchObject({ unchanged: 1 })
  })

  test('keeps quotes, NUL bytes and odd fields as data', async () => {
    const odd = `'); DROP TABLE x; -- "q" \\u0000 \\ $1 {"delete":{}}\n\0 é 🙂`
    const job = await jobInto(target, 'odd', [
      { id: odd, text: odd, title: odd, fields: { [odd]: odd, '': 1, a: 1, 'a.b': [1, 'x'] } },
      {
        id: 'b',
        text: 'b',
        fields: { a: { b: { set: null } }, id: 'x', long: 'y'.repeat(40_000) },
      },
      { id: 'c', text: 'c', title: 'half \ud83d', fields: { a: 'word', '': true, none: [] } },
      { id: 'd', text: 'd', url: `data:${'z'.repeat(40_000)}`, modified: '0001-01-01' },
    ])
    await expectSuccess(job)
    const stored = odd.replace('\0', target.nul)
    expect(await contents('odd')).toEqual([`${stored} - ${stored}`, 'b - b', 'c - c', 'd - d'])
  })

  test("shows each reader what the README's query allows", async () => {
    const acls = {
      open: undefined,
      blank: [{}],
      nobody: [{ allow: [] }],
      staff: [{ allow: ['staff'] }],
      notBob: [{ deny: ['bob'] }],
      both: [{ allow: ['staff'] }, { deny: ['eve'] }, { allow: ['ann', 'eve'] }],
      quoted: [{ allow: ['a "b" \\ c:*'] }],
    }
    const documents = Object.entries(acls).map(([id, acl]) => ({ id, text: id, acl }))
    await expectSuccess(await jobInto(target, 'acl', documents))
    const seen = async (...reader: string[]) =>
      (await target.visibleTo('acl', reader)).sort().join()
    expect(await seen()).toBe('blank,notBob,open')
    expect(await seen('ann')).toBe('blank,notBob,open')
    expect(await seen('ann', 'staff')).toBe('blank,both,notBob,open,staff')
    expect(await seen('eve', 'staff')).toBe('blank,notBob,open,staff')
    expect(await seen('bob', 'staff')).toBe('blank,open,staff')
    expect(await seen('a "b" \\ c:*', '*')).toBe('blank,notBob,open,quoted')
  })

  test('loses nothing when the server is killed in the middle of a run', async () => {
    let writes = 0
    const killer = defineOutput({
      name: 'killer',
      create: () => ({ write: () => (++writes === 4 ? target.server().kill() : undefined) }),
    })
    const outputs = [[target.plugin, target.options('killed')], killer]
    const documents = numbered(300)
    const job = await jobInto(target, 'killed', documents, { outputs, batchSize: 20, retry: {} })
    expect((await job.run()).summary.result).toBe('failed')

    await target.server().start()
    await job.edit({ retry: PATIENT })
    const summary = await expectSuccess(job)
    expect(summary.unchanged).toBeGreaterThan(0)
    expect(await contents('killed')).toEqual(documents.map(({ id, text }) => `${id} - ${text}`))
  })
}
