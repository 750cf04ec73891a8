import { defineRepository, defineTransformation, SkipDocument } from 'trawld/sdk'
import { expect, test } from 'vitest'
import { fakeSource, idsIn, repositoryWith, testJob } from '../helpers/fakes.ts'
import { served } from '../helpers/served.ts'

function readerOfScans() {
  const machine = { engine: undefined as string | undefined }
  const step = defineTransformation({
    name: 'step',
    create: () => ({
      capabilities: () => machine.engine,
      transform(document) {
        if (machine.engine || document.id === 'text') return document
        if (document.id === 'mixed') return { ...document, warning: 'it needs an engine' }
        throw new SkipDocument('it needs an engine')
      },
    }),
  })
  return { machine, step }
}

test('new capabilities redo, once, what was skipped or has a warning, and nothing else', async () => {
  const { machine, step } = readerOfScans()
  const source = fakeSource(['mixed', 'scan', 'text'])
  const job = await testJob({ repository: source.plugin, transformations: [step] })
  const fetchedAnew = async () => {
    await job.run()
    return source.calls.splice(0).filter((id) => source.seen[id].version === undefined)
  }
  await fetchedAnew()
  expect(await fetchedAnew()).toEqual([])
  machine.engine = '1'
  expect(await fetchedAnew()).toEqual(['mixed', 'scan'])
  expect(idsIn(job).sort()).toEqual(['mixed', 'scan', 'text'])
  expect(await fetchedAnew()).toEqual([])
})

test('they do so in a run that lists only changes', async () => {
  const { machine, step } = readerOfScans()
  const repository = repositoryWith(
    {
      async seed({ queue, cursor }) {
        if (!cursor) await queue.enqueue(['scan', 'text'])
        return { cursor: 1 }
      },
      process: ({ id }) => ({ status: 'ok', version: '1', document: { text: id } }),
    },
    { reportsDeletions: true },
  )
  const job = await testJob({ repository, transformations: [step] })
  await job.run()
  machine.engine = '1'
  expect((await job.run()).summary).toMatchObject({ added: 1, unchanged: 0 })
})

test('a transformation outlasts the item timeout only while it sends heartbeats', async () => {
  const slow = defineTransformation({
    name: 'slow',
    create: () => ({
      async transform(document, call) {
        for (let minute = 0; minute < 10; minute++) {
          await clock.sleep(60_000)
          if (document.id === 'alive') call.heartbeat?.()
        }
        return document
      },
    }),
  })
  const job = { transformations: ['slow'] }
  const { clock, output, run } = await served(['alive', 'stuck'], job, { plugins: [slow] })
  expect(await run()).toMatchObject({ added: 1, failed: 1 })
  expect(output.ids()).toEqual(['alive'])
})

test('a seed and an item outlast the item timeout only while they send heartbeats', async () => {
  const work = async (heartbeat) => {
    for (let minute = 0; minute < 10; minute++) {
      await clock.sleep(60_000)
      heartbeat?.()
    }
  }
  const slow = defineRepository({
    name: 'slow',
    create: () => ({
      async seed({ queue }) {
        await work(queue.heartbeat)
        await queue.enqueue(['alive', 'stuck'])
      },
      async process({ id }, { queue }) {
        await work(id === 'alive' ? queue.heartbeat : undefined)
        return { status: 'ok', document: { text: id } }
      },
    }),
  })
  const { clock, output, run } = await served([], { repository: 'slow' }, { plugins: [slow] })
  expect(await run()).toMatchObject({ added: 1, failed: 1 })
  expect(output.ids()).toEqual(['alive'])
})
