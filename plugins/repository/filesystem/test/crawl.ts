import { createTestJob } from 'trawld/sdk/testing'
import { onTestFinished } from 'vitest'
import extract from '../../../transformation/extract/index.ts'
import filesystem from '../index.ts'

/** A job that crawls a folder, which lasts as long as the test. */
export async function createCrawl(path: string, definition = {}) {
  const job = await createTestJob({
    repository: [filesystem, { path }],
    transformations: [extract],
    ...definition,
  })
  onTestFinished(() => job.close())
  const run = async (options = {}) => {
    const { summary, changes } = await job.run(options)
    return { ...summary, changes: changes.map(({ op, id }) => `${op} ${id}`).sort() }
  }
  const texts = () => Object.fromEntries(job.records().map(({ id, text }) => [id, text]))
  return { job, run, texts }
}
