import { SkipDocument } from 'trawld/sdk'
import { expect, test } from 'vitest'
import { ok, repositoryWith, testJob, transformationWith } from '../helpers/fakes.ts'

const step = (name: string, transform) => transformationWith(transform, { name })

test('blocks reach each step while they fit the text, and never an output', async () => {
  const blocks = [{ type: 'paragraph', start: 0, end: 4 }]
  const given = {
    kept: blocks,
    edited: blocks,
    long: [{ ...blocks[0], end: 99 }],
    foreign: [{ id: 1 }],
  }
  const seen = {}
  const job = await testJob({
    repository: repositoryWith({
      seed: ({ queue }) => queue.enqueue(Object.keys(given)),
      process: ({ id }) => ({
        status: 'ok',
        document: { text: `text of ${id}`, blocks: given[id] },
      }),
    }),
    transformations: [
      step('edit', (it) => (it.id === 'edited' ? Object.assign(it, { text: 'another text' }) : it)),
      step('look', (it) => {
        seen[it.id] = it.blocks
        return it
      }),
    ],
  })
  expect((await job.run()).summary).toMatchObject({ result: 'succeeded', added: 4 })
  expect(seen).toEqual({ kept: blocks })
  expect(job.records().filter((record) => 'blocks' in record)).toEqual([])
})

test('a warning is counted and explained until the item is read in full', async () => {
  let version = '1'
  const job = await testJob({
    repository: repositoryWith({
      seed: ({ queue }) =>
        queue.enqueue(['fetch', 'part', 'none', 'fine'].map((id) => ({ id, version }))),
      process: ({ id }) => ({
        ...ok(id),
        warning: id === 'fetch' && version === '1' ? 'no browser' : undefined,
      }),
    }),
    transformations: [
      step('read', (document) => {
        if (version !== '1') return document
        if (document.id === 'none') throw new SkipDocument('a scan', { warn: true })
        return document.id === 'part' ? { ...document, warning: 'page 2 is a scan' } : document
      }),
      step('split', ({ text }) => [{ text }]),
    ],
  })
  const warnings = () =>
    Promise.all(
      ['fetch', 'part', 'none', 'fine'].map(async (id) => (await job.explain(id)).warning),
    )

  expect((await job.run()).summary).toMatchObject({ added: 3, skipped: 1, warnings: 3 })
  expect((await job.run()).summary).toMatchObject({ unchanged: 3, warnings: 3 })
  expect(await warnings()).toEqual(['no browser', 'page 2 is a scan', 'a scan', undefined])
  version = '2'
  expect((await job.run()).summary.warnings).toBeUndefined()
  expect((await warnings()).filter(Boolean)).toEqual([])
})
