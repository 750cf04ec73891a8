import { defineTransformation } from 'trawld/sdk'
import { expect, test } from 'vitest'
import { repositoryWith, testJob, transformationWith, written } from '../helpers/fakes.ts'

const giving = (bodyOf) =>
  repositoryWith({
    seed: ({ queue }) => queue.enqueue(['a', 'b']),
    process: ({ id }) => ({ status: 'ok', document: { body: bodyOf(id) } }),
  })
const bytesOf = (id: string) => new TextEncoder().encode(id)
const texts = (job) => job.records().map(({ text }) => text)

test('bytes reach a transformation and an output as a Blob', async () => {
  const shout = transformationWith(async ({ body }) => ({
    body: bytesOf((await body.text()).toUpperCase()),
  }))
  const job = await testJob({ repository: giving(bytesOf), transformations: [shout] })
  await job.run()
  expect(await Promise.all(job.records().map(({ body }) => body.text()))).toEqual(['A', 'B'])
})

test('a step that takes bytes gets them as they were, though their buffer is used again', async () => {
  const buffer = new Uint8Array(1)
  const step = defineTransformation({
    name: 'step',
    create: () => ({
      takesBytes: true,
      async transform({ body }) {
        await new Promise(setImmediate)
        return { text: Buffer.isBuffer(body) ? body.toString() : 'a Blob' }
      },
    }),
  })
  const repository = giving((id) => buffer.fill(id.charCodeAt(0)))
  const job = await testJob({ repository, transformations: [step], concurrency: 1 })
  await job.run()
  expect(texts(job)).toEqual(['a', 'b'])
})

test('the same content is not written again for coming as bytes', async () => {
  let wrap = (bytes) => new Blob([bytes])
  const job = await testJob({ repository: giving((id) => wrap(bytesOf(id))) })
  expect(written(await job.run())).toEqual(['+a', '+b'])
  wrap = (bytes) => bytes
  expect((await job.run()).summary).toMatchObject({ unchanged: 2, updated: 0 })
})

test('a body of any other kind fails its item, with the cause', async () => {
  const job = await testJob({ repository: giving((id) => (id === 'a' ? 'text' : bytesOf(id))) })
  await job.run()
  expect((await job.explain('a')).reason).toContain('body: expected a Blob or a Uint8Array')
})
