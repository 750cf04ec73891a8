import { expect, test } from 'vitest'
import { project, toJsonl } from '../helpers/drop-ins.ts'
import { range } from '../helpers/fakes.ts'

test('a backup, and a dry run, cover a job of several pages of records and links', async () => {
  const files = range(2300).map((name, index) => [`docs/${index % 700}/${name}.txt`, name])
  const jobs = { job: { repository: { use: 'filesystem', path: 'docs' }, ...toJsonl } }
  const here = project({ 'trawld.yaml': { jobs }, ...Object.fromEntries(files) })
  await here.json('run')
  await here.json('backup', 'state.gz')
  here.remove('trawld-data')
  expect(await here.json('restore', 'state.gz')).toMatchObject([{ items: 3001 }])
  expect(await here.json('run', '--dry-run')).toMatchObject([{ added: 0, unchanged: 2300 }])
})

test('restoring one backup twice fetches nothing again', async () => {
  const jobs = { job: { repository: { use: 'filesystem', path: 'docs' }, ...toJsonl } }
  const here = project({ 'trawld.yaml': { jobs }, 'docs/a.txt': 'a' })
  await here.json('run')
  await here.json('backup', 'state.gz')
  here.remove('trawld-data')
  for (const _ of range(2)) {
    await here.json('restore', 'state.gz')
    expect(await here.json('run')).toMatchObject([{ unchanged: 1, bytes: 0 }])
  }
})
