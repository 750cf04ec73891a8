import { expect, test } from 'vitest'
import { listen } from '../../../test/helpers/server.ts'
import { call, instanceOf, listOf, upsert } from '../jsonl/test/fixtures.ts'
import solr from './index.ts'

// What a real server cannot be made to do on demand. test/servers has the rest.

async function startNode(json: object) {
  const paths: string[] = []
  const { url } = await listen((request, response) => {
    if (request.method === 'POST') paths.push(request.url as string)
    request.resume().on('end', () => response.end(JSON.stringify(json)))
  })
  return { url, paths }
}

const open = (urls, more = {}) => instanceOf(solr, { urls, collection: 'docs', ...more })

test('commits each request to disk, unless told not to', async () => {
  const { url, paths } = await startNode({})
  await (await open(url, { maxRequestSize: '1B' })).write([upsert('a'), upsert('b')], call)
  await (await open(`${url}/solr/`, { hardCommit: false })).write([upsert('a')], call)
  expect(paths.map((path) => path.includes('commit=true'))).toEqual([true, true, false])
  expect(paths.every((path) => path.startsWith('/solr/docs/update?'))).toBe(true)
})

test('does not take what a tolerant update chain dropped for delivered', async () => {
  const { url } = await startNode({ responseHeader: { errors: [{ message: 'bad date' }] } })
  const writing = (await open(url)).write([upsert('a')], call)
  await expect(writing).rejects.toMatchObject({ name: 'PermanentError', message: 'bad date' })
})

test('does not take partial results for a listing', async () => {
  const { url } = await startNode({ responseHeader: { partialResults: true } })
  await expect(listOf(await open(url))).rejects.toThrow('listed only a part of docs')
})

test('refuses several servers that stand alone', async () => {
  const nodes = [await startNode({ mode: 'std' }), await startNode({ mode: 'std' })]
  const output = await open(nodes.map(({ url }) => url))
  await expect(output.check(call)).rejects.toThrow(/one SolrCloud cluster/)
  await expect(output.generation(call)).rejects.toThrow(/one SolrCloud cluster/)
})
