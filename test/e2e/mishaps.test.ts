import { renameSync } from 'node:fs'
import { expect, test } from 'vitest'
import { project } from '../helpers/drop-ins.ts'

const files = { 'docs/a.txt': 'apple pie', 'docs/b.txt': 'apple tart', 'docs/c.txt': 'apple cake' }
const log = { use: 'jsonl', path: 'out.jsonl' }
const job = { repository: { use: 'filesystem', path: 'docs' }, outputs: ['search', log] }

async function hits(here, ...flags: string[]) {
  const [{ items }] = await here.json('search', 'apple', ...flags)
  return items.map(({ job, id }) => `${job} ${id}`).sort()
}

test('a renamed job is retired, left out of search, and deleted by renamedFrom', async () => {
  const here = project({ ...files, 'trawld.yaml': { jobs: { old: job } } })
  await here.json('run')
  here.remove('docs/a.txt')
  here.write({ 'trawld.yaml': { jobs: { next: job } } })
  expect(await here.json('run')).toMatchObject([{ job: 'next', added: 2 }])
  expect(await hits(here)).toEqual(['next b.txt', 'next c.txt'])
  expect((await here.cli('status')).stdout).toMatch(/old +retired +3/)

  here.write({ 'trawld.yaml': { jobs: { next: { ...job, renamedFrom: 'old' } } } })
  expect((await here.cli('run')).stderr).toContain('old: deleted')
  expect(Object.keys(here.texts()).sort()).toEqual(['b.txt', 'c.txt'])

  here.write({ 'trawld.yaml': { jobs: { next: { ...job, outputs: [log] } } } })
  expect(await hits(here)).toEqual([])
})

test('a file that went while the store was lost goes from every output', async () => {
  const here = project({ ...files, 'trawld.yaml': { jobs: { job } } })
  await here.json('run')
  here.remove('trawld-data/store')
  here.remove('docs/a.txt')
  expect(await here.json('run')).toMatchObject([{ result: 'succeeded', deleted: 1 }])
  expect(await hits(here)).toEqual(['job b.txt', 'job c.txt'])
  expect(here.changes().at(-1)).toMatchObject({ op: 'delete', id: 'a.txt' })
})

test('moving a folder with its configuration changes no step with an absolute path', async () => {
  const here = project(files)
  const outputs = [{ ...log, path: here.path('out.jsonl') }, 'search']
  const repository = { use: 'filesystem', path: here.path('docs') }
  here.write({ 'one/trawld.yaml': { jobs: { job: { repository, outputs } } } })
  await here.json('run', '--config', 'one/trawld.yaml')
  here.write({ 'deeper/keep': '' })
  renameSync(here.path('one'), here.path('deeper/two'))
  const [summary] = await here.json('run', '--config', 'deeper/two/trawld.yaml')
  expect(summary).toMatchObject({ unchanged: 3, bytes: 0 })
  expect(await hits(here, '--data', 'deeper/two/trawld-data')).toHaveLength(3)
})
