import { expect, test } from 'vitest'
import { ok, range, repositoryWith, testJob } from '../helpers/fakes.ts'

/** A job whose `copy…` items are duplicates for as long as `original` is a document. */
async function copiesOf(source: { version?: string; fails?: boolean }, copies = ['copy']) {
  const fetched: string[] = []
  const repository = repositoryWith({
    seed: ({ queue }) => queue.enqueue([...copies, 'other', 'original']),
    async process({ id, version }, { queue }) {
      if (id === 'original' && source.fails) throw new Error('down')
      if (id === 'original') return source.version ? { ...ok(id), ...source } : { status: 'gone' }
      if (version) return { status: 'unchanged' }
      if (id === 'other') return { ...ok(id), version: '1' }
      fetched.push(id)
      const [found] = await queue.findDocuments(['original', 'unknown'])
      if (!found || !source.version) {
        return { ...ok(id), version: '1', dependsOn: [{ id: 'original' }] }
      }
      const dependsOn = [{ id: found, version: source.version, duplicate: true }]
      return { status: 'skipped', reason: 'a duplicate', version: '1', dependsOn }
    },
  })
  const job = await testJob({ repository, retry: { attempts: 1 } })
  const run = async () => {
    fetched.length = 0
    const { summary } = await job.run()
    return { ...summary, fetched, ids: job.records().map(({ id }) => id) }
  }
  await run()
  return run
}

test('an item is redone when what it depends on changes or goes, and only then', async () => {
  const source: { version?: string; fails?: boolean } = { version: '1' }
  const run = await copiesOf(source)
  expect(await run()).toMatchObject({ fetched: [], ids: ['original', 'other'] })
  source.fails = true
  expect(await run()).toMatchObject({ fetched: [], ids: ['original', 'other'] })
  Object.assign(source, { version: '2', fails: false })
  expect(await run()).toMatchObject({ fetched: ['copy'], ids: ['original', 'other'] })
  source.version = undefined
  expect(await run()).toMatchObject({ fetched: ['copy'], ids: ['copy', 'other'] })
})

test('the guard does not hold the copies of duplicates', async () => {
  const source: { version?: string } = {}
  const run = await copiesOf(source, range(30, 'copy'))
  source.version = '1'
  expect(await run()).toMatchObject({
    result: 'succeeded',
    deleted: 30,
    ids: ['original', 'other'],
  })
})
