import { createTestJob, repositoryOf } from 'trawld/sdk/testing'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import embed from '../../plugins/transformation/embed/index.ts'
import { startOllama } from './ollama.ts'
import { isX64 } from './programs.ts'

describe.runIf(isX64)('Ollama', () => {
  let ollama: Awaited<ReturnType<typeof startOllama>>
  beforeAll(async () => {
    ollama = await startOllama()
  })
  afterAll(() => ollama?.server.close())

  async function run(texts: string[], options: object) {
    const job = await createTestJob({
      repository: repositoryOf(texts.map((text, at) => ({ id: `${at}`, text }))),
      transformations: [[embed, { url: `${ollama.url}/v1`, model: 'tiny', ...options }]],
    })
    onTestFinished(job.close)
    const { summary } = await job.run()
    const records = job.records().sort((a, b) => a.id.localeCompare(b.id))
    return { job, summary, vectors: records.map(({ vector }) => vector) }
  }

  const long = (ending: string) => 'one '.repeat(100) + ending

  test("cuts long texts short through OpenAI's API", async () => {
    const { vectors } = await run([long('two'), long('three'), 'two'], { api: 'openai' })
    expect(vectors).toHaveLength(3)
    expect(vectors[0]).toEqual(vectors[1])
    expect(vectors[0]).not.toEqual(vectors[2])
  })

  test('fails only the long text through its own', async () => {
    const options = { api: 'ollama', dimensions: 8 }
    const { job, summary, vectors } = await run(['one', long('two'), 'three'], options)
    expect(summary).toMatchObject({ added: 2, failed: 1 })
    expect(JSON.stringify(await job.explain('1'))).toMatch(/400: the input length exceeds/)
    expect(vectors.map((vector) => vector?.length)).toEqual([8, 8])
  })

  test('fails the run for a model that it lacks', async () => {
    const { summary } = await run(['one'], { api: 'ollama', model: 'absent' })
    expect(summary.error).toMatch(/404: model "absent" not found/)
  })
})
