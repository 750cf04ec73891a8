import { checkTransformation, createTestJob, repositoryOf } from 'trawld/sdk/testing'
import { expect, onTestFinished, test } from 'vitest'
import { call, instanceOf } from '../../output/jsonl/test/fixtures.ts'
import filter from './index.ts'

const documents = [
  { id: 'page', mimeType: 'Text/HTML; charset=utf-8', title: 'Draft one', text: 'ééé' },
  {
    id: 'a.pdf',
    url: 'https://example.org/a',
    body: new Blob(['x'.repeat(99)]),
  },
  { id: 'row', text: 'hello', fields: { year: 2026, tags: ['a', 'b'], owner: null } },
]

async function kept(options) {
  const instance = await instanceOf(filter, options)
  const results = await Promise.allSettled(
    documents.map(async (document) => instance.transform(document, call)),
  )
  for (const { reason } of results) if (reason) expect(reason.name).toBe('SkipDocument')
  return results.flatMap(({ value }) => value?.id ?? [])
}

test('keeps the contract', async () => {
  const records = await checkTransformation(filter, { keep: { text: 'hello' } }, documents)
  expect(records).toMatchObject([{ id: 'row' }])
})

test('explain names the condition that dropped a document', async () => {
  const job = await createTestJob({
    repository: repositoryOf(documents),
    transformations: [[filter, { drop: { fields: { year: 2026 } } }]],
  })
  onTestFinished(job.close)
  expect((await job.run()).summary).toMatchObject({ added: 2, skipped: 1 })
  expect(JSON.stringify(await job.explain('row'))).toContain("meets the filter's drop.fields.year")
})

test.each([
  [{ types: ['text/*'] }, ['page', 'row']],
  [{ types: ['text/html', 'application/pdf'] }, ['page', 'a.pdf']],
  [{ largerThan: '5B' }, ['page', 'a.pdf']],
  [{ smallerThan: '99B' }, ['page', 'row']],
  [{ id: '\\.PDF$' }, ['a.pdf']],
  [{ url: 'example' }, ['a.pdf']],
  [{ title: '^draft\\b' }, ['page']],
  [{ text: '^$' }, ['a.pdf']],
  [{ fields: { year: '2026' } }, ['row']],
  [{ fields: { tags: ['b', 'c'] } }, ['row']],
  [{ fields: { owner: ['null', 'undefined'] } }, []],
])('%j is met by %j', async (condition, ids) => {
  const others = documents.map(({ id }) => id).filter((id) => !ids.includes(id))
  expect(await kept({ keep: condition })).toEqual(ids)
  expect(await kept({ drop: condition })).toEqual(others)
})

test('keep needs every condition, and drop needs one', async () => {
  const both = { largerThan: '5B', text: '.' }
  expect(await kept({ keep: both })).toEqual(['page'])
  expect(await kept({ drop: both })).toEqual([])
})

test.each([
  [{ drop: {} }, 'give a condition'],
  [{ keep: { id: '*.pdf' } }, 'Invalid regular expression'],
  [{ keep: { types: ['pdf'] } }, 'such as text/html'],
])('%j is refused', async (options, reason) => {
  await expect(instanceOf(filter, options)).rejects.toThrow(reason)
})

test('refuses a number that has lost its last digits', async () => {
  const options = { drop: { fields: { owner: [2 ** 60] } } }
  await expect(instanceOf(filter, options)).rejects.toThrow('put it in quotes')
})
