import { defineOutput } from 'trawld/sdk'
import { describe, expect, test } from 'vitest'
import { fakeSource, range, testJob } from '../helpers/fakes.ts'
import { served } from '../helpers/served.ts'

async function filled(lists?: 'keys' | 'ids', job = {}) {
  const kit = await served(range(30), job, { lists })
  await kit.run()
  return kit
}

describe.each(['keys', 'ids'] as const)('an output that lists %s', (lists) => {
  test('loses what went while the store was lost, and nothing else', async () => {
    const { machine, source, run, output } = await filled(lists)
    delete source.pages.d007
    await machine.loseStore()
    output.batches = []
    expect(await run()).toMatchObject({ result: 'succeeded', added: 29, deleted: 1 })
    expect(output.batches.flat().filter(({ op }) => op === 'delete')).toHaveLength(1)
    expect(output.ids()).toEqual(Object.keys(source.pages))
  })

  test('is under the guard, and a held record that comes back is not deleted', async () => {
    const { machine, source, run, output, call, rest } = await filled(lists)
    source.seeds = range(5)
    await machine.loseStore()
    expect(await run()).toMatchObject({ result: 'partial', held: 25 })
    source.seeds = range(10)
    expect(await run()).toMatchObject({ held: 20 })
    await call('approve-deletions')
    await rest()
    expect(output.ids()).toEqual(range(10))
  })

  test('keeps what a failure may be hiding, until a clean run', async () => {
    const pages = { '/': { links: ['folder'] }, folder: { links: ['file'] }, file: {} }
    const { machine, source, run, output } = await served(pages, {}, { lists })
    await run()
    await machine.loseStore()
    source.pages.folder.fail = true
    expect(await run()).toMatchObject({ result: 'partial', deleted: 0 })
    source.pages.folder = {}
    expect(await run()).toMatchObject({ result: 'succeeded', deleted: 1 })
    expect(output.ids()).toEqual(['/', 'folder'])
  })

  test('is mended when it is restored from a dump', async () => {
    const { source, run, output } = await filled(lists)
    const dump = new Map(output.records)
    delete source.pages.d007
    await run()
    output.records = dump
    output.generation++
    expect(await run()).toMatchObject({ result: 'succeeded', deleted: 1 })
    expect(output.ids()).not.toContain('d007')
  })

  test('gets back on a full run just what was deleted by hand', async () => {
    const { run, output } = await filled(lists)
    output.records.delete([...output.records.keys()][3])
    expect(await run('job', { mode: 'full' })).toMatchObject({ updated: 1, unchanged: 29 })
    expect(output.ids()).toHaveLength(30)
  })
})

test.each([undefined, 'ids'] as const)(
  'a deleted job that is restored fills its outputs again (listing: %s)',
  async (lists) => {
    const { call, run, rest, machine, output, usual } = await served(range(30), null as any, {
      lists,
    })
    await call('putJob', { definition: usual })
    await run()
    const backup = await machine.backup()
    await call('deleteJob')
    await rest()
    expect(output.ids()).toEqual([])
    await machine.restore(backup)
    await run()
    expect(output.ids()).toHaveLength(30)
  },
)

test('after a restore, a document that is fetched again is written again', async () => {
  const { machine, source, run, texts } = await filled('ids')
  const backup = await machine.backup()
  source.pages.d001.text = 'written after the backup'
  await run()
  await machine.loseStore()
  await machine.restore(backup)
  source.pages.d001 = { links: [] }
  expect(await run()).toMatchObject({ updated: 1, unchanged: 29 })
  expect(texts().d001).toBe('d001')
})

test('with reconcile: false, unknown records stay', async () => {
  const { machine, source, run, output } = await filled('ids', {
    outputs: [{ use: 'target', reconcile: false }],
  })
  delete source.pages.d007
  await machine.loseStore()
  await run()
  expect(output.ids()).toHaveLength(30)
})

test.each([
  ['is refused', () => Promise.reject(new Error('no right to read')), 'no right to read'],
  ['has no keys', () => ['a'], '32 hex digits'],
  ["has another job's record", () => [{ key: 'f'.repeat(32), id: 'a' }], 'is not that of "a"'],
])('a listing that %s makes runs partial until it works', async (_, broken: any, cause) => {
  let list = broken
  const output = defineOutput({
    name: 'lister',
    create: () => ({ write() {}, list: () => list() }),
  })
  const job = await testJob({ repository: fakeSource(['a']).plugin, outputs: [output] })
  const causes = [expect.stringContaining(cause)]
  expect((await job.run()).summary).toMatchObject({ result: 'partial', added: 1, causes })
  expect((await job.run()).summary).toMatchObject({ result: 'partial', causes })
  list = () => []
  expect((await job.run()).summary).toMatchObject({ result: 'succeeded', updated: 1 })
})
