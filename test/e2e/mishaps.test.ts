import { chmodSync, mkdirSync, readFileSync, renameSync } from 'node:fs'
import { gunzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { project } from '../helpers/drop-ins.ts'
import { range } from '../helpers/fakes.ts'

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
  expect(await here.cli('check')).toMatchObject({ code: 0 })
  expect((await here.cli('config', 'export')).stdout).not.toContain('old')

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

test('files that move into a private folder are not found by outsiders while held', async () => {
  const names = range(45).map((name) => `${name}.txt`)
  const repository = { ...job.repository, acl: true }
  const here = project({
    ...Object.fromEntries(names.map((name) => [`docs/${name}`, `apple ${name}`])),
    'trawld.yaml': { jobs: { job: { repository } } },
  })
  for (const path of ['', 'docs', ...names.map((name) => `docs/${name}`)])
    chmodSync(here.path(path), 0o755)
  await here.json('run')
  mkdirSync(here.path('docs/private'), { mode: 0o700 })
  for (const name of names.slice(30))
    renameSync(here.path(`docs/${name}`), here.path(`docs/private/${name}`))
  expect(await here.json('run')).toMatchObject([{ held: 15 }])
  expect(await hits(here, '--reader', 'outsider', '--limit', '99')).toHaveLength(30)
})

test('a check with no data directory keeps a token that it has rotated', async () => {
  const rotating = `import { defineRepository } from 'trawld/sdk'
export default defineRepository({
  name: 'rotating',
  create: (_, { state }) => ({
    check: () => state.update('refresh', (used = 0) => used + 1),
    seed: async ({ queue }) => void (await queue.enqueue('token ' + (await state.get('refresh')))),
    process: () => ({ status: 'ok', document: { text: 'x' } }),
  }),
})`
  const here = project({
    'plugins/rotating.ts': rotating,
    'trawld.yaml': { jobs: { job: { repository: 'rotating', outputs: [log] } } },
  })
  await here.json('check')
  await here.json('run')
  expect(Object.keys(here.texts())).toEqual(['token 1'])
})

test('an edit made while the daemon starts is applied', async () => {
  // The plugin is loaded after the file is read, and before it is watched.
  const editor = `import { writeFileSync } from 'node:fs'
import { defineOutput } from 'trawld/sdk'
writeFileSync('trawld.yaml', ${JSON.stringify(JSON.stringify({ jobs: { late: job } }))})
export default defineOutput({ name: 'editor', create: () => ({ write() {} }) })`
  const here = project({ ...files, 'plugins/editor.ts': editor, 'trawld.yaml': { jobs: { job } } })
  const { api } = await here.serve()
  expect(await api('GET', 'jobs')).toMatchObject([{ name: 'late' }])
})

test('backups made at once to one path leave a whole one, and a garbled one is refused', async () => {
  const here = project({ ...files, 'trawld.yaml': { jobs: { job } } })
  const { api, run } = await here.serve()
  await run('job')
  const replies = await Promise.all(range(6).map(() => api('POST', 'backup', { file: 'state.gz' })))
  expect(replies.map(({ items }) => items)).toEqual(Array(6).fill(4))
  const bytes = readFileSync(here.path('state.gz'))
  expect(gunzipSync(bytes).toString()).toMatch(/{"end":true}\n$/)

  bytes[bytes.length - 6] ^= 1
  here.write({ 'garbled.gz': bytes })
  expect(await api('POST', 'restore', { file: 'garbled.gz' })).toMatchObject({ type: 'bad_backup' })
})

test('trying a definition that lacks its own plugin folder does not block the job', async () => {
  const own = `import { defineRepository } from 'trawld/sdk'
export default defineRepository({ name: 'own', create: () => ({ seed() {}, process() {} }) })`
  const here = project({ 'own/own.js': own })
  const { api } = await here.serve()
  await api('PUT', 'jobs/job', { repository: 'own', pluginDirs: ['own'] })
  const tried = await api('POST', 'jobs/job/check', { definition: { repository: 'own' } })
  expect(tried.message).toContain('own')
  expect(await api('GET', 'plugins')).toContainEqual(expect.objectContaining({ name: 'own' }))
  expect(await api('GET', 'jobs/job')).toMatchObject({ state: 'idle' })
})
