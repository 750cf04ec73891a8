import { defineOutput } from 'trawld/sdk'
import { expect, test } from 'vitest'
import { fakeSource, idsIn, range, testJob } from '../helpers/fakes.ts'

async function withVanished(acl?: object[]) {
  const source = fakeSource(
    Object.fromEntries(range(45).map((id) => [id, id === 'd000' ? { acl } : {}])),
  )
  const hidden: string[] = []
  const written: string[] = []
  const hiding = defineOutput({
    name: 'hiding',
    create: () => ({
      write: (changes) => void written.push(...changes.map(({ op }) => op)),
      hide: (records) => hidden.push(...records.map(({ id }) => id)),
    }),
  })
  const job = await testJob({ repository: source.plugin, outputs: [hiding] })
  await job.run()
  source.seeds = range(30)
  written.length = 0
  expect((await job.run()).summary).toMatchObject({ result: 'partial', held: 15, deleted: 0 })
  return { job, source, hidden, written }
}

test('in a job with permissions, a held document is hidden, or else deleted, until it is back', async () => {
  const { job, source, hidden, written } = await withVanished([{ allow: ['staff'] }])
  await job.run()
  expect([hidden.length, written, idsIn(job).length]).toEqual([15, [], 30])
  source.seeds = undefined
  expect((await job.run()).summary).toMatchObject({ result: 'succeeded', updated: 15 })
  expect([written.length, idsIn(job).length]).toEqual([15, 45])
})

test('in a job with none, it stays as it is', async () => {
  const { job, hidden } = await withVanished()
  expect([hidden, idsIn(job).length]).toEqual([[], 45])
})
