import { PermanentError } from 'trawld/sdk'
import { expect, test } from 'vitest'
import {
  fakeSource,
  ok,
  range,
  repositoryWith,
  testJob,
  transformationWith,
} from '../helpers/fakes.ts'
import { served } from '../helpers/served.ts'

/** A job of twelve documents that has run once. */
async function twelve(job = {}) {
  const kit = await served(range(12), job)
  await kit.run()
  const show = (page: object, ids = range(12)) => {
    for (const id of ids) kit.source.pages[id] = { ...page }
  }
  const holding = (start: string) =>
    Object.values(kit.texts()).filter((text) => text.startsWith(start)).length
  return { ...kit, show, holding }
}

test('one text on every page overwrites one, over runners, restarts and new wordings', async () => {
  const { run, show, holding, machine, events } = await twelve({ workers: 3, batchSize: 1 })
  show({ text: 'back soon' })
  expect(await run()).toMatchObject({
    result: 'partial',
    held: 11,
    failed: 0,
    causes: [expect.stringContaining('outage')],
  })
  expect(events('deletions.held')).toHaveLength(1)
  for (const text of ['back soon', 'back at five', 'back at six']) {
    await machine.restart()
    show({ text })
    expect(await run()).toMatchObject({ result: 'partial', held: 11 })
    expect(holding('back')).toBe(1)
  }

  show({})
  show({ text: 'a real edit' }, ['d005'])
  expect(await run()).toMatchObject({ result: 'succeeded', held: 0 })
  expect([holding('back'), holding('a real edit')]).toEqual([0, 1])
})

test('three may turn into one text, and a fourth in a later run may not', async () => {
  const { run, show, holding } = await twelve()
  show({ text: 'moved' }, range(3))
  expect(await run()).toMatchObject({ result: 'succeeded', updated: 3 })
  show({ text: 'moved' }, range(4))
  expect(await run()).toMatchObject({ result: 'partial', held: 1 })
  expect(holding('moved')).toBe(3)
})

test('approval lets the text through, for as long as any document has it', async () => {
  const { run, show, holding, call, rest } = await twelve()
  show({ text: 'closed' }, range(6))
  await run()
  expect((await call('listDocuments', { state: 'held' })).items).toHaveLength(5)
  expect(await call('approve-deletions', { count: 5 })).toMatchObject({ approved: 5 })
  expect((await rest()).lastRun).toMatchObject({ result: 'succeeded', updated: 5 })
  show({ text: 'closed' })
  expect(await run()).toMatchObject({ result: 'succeeded', updated: 6 })

  show({})
  await run()
  show({ text: 'closed' })
  await run()
  expect(holding('closed')).toBe(1)
})

test('copies of one document change together, and new permissions are never held', async () => {
  const { run, source } = await served(
    Object.fromEntries(range(8).map((id) => [id, { text: 'licence' }])),
  )
  await run()
  for (const page of Object.values(source.pages)) page.text = 'new licence'
  expect(await run()).toMatchObject({ result: 'succeeded', updated: 8 })

  const other = await twelve()
  other.show({ text: 'redacted', acl: [{ allow: ['legal'] }] })
  expect(await other.run()).toMatchObject({ result: 'succeeded', updated: 12 })
})

test('an error page that is no document deletes nothing, even below the guard', async () => {
  const { run, show, output } = await twelve()
  show({ shown: 'back soon' }, range(5))
  for (let runs = 0; runs < 2; runs++) expect(await run()).toMatchObject({ held: 5, deleted: 0 })
  expect(output.ids()).toHaveLength(12)
})

test('the pages of an outage keep their links, the overwritten one too', async () => {
  const hubs = range(5, 'hub')
  const pages = Object.fromEntries(
    hubs.flatMap((id) => [
      [id, { links: [`${id}/leaf`] }],
      [`${id}/leaf`, {}],
    ]),
  )
  const { run, source } = await served(pages, { deletionGuard: false })
  source.seeds = hubs
  await run()
  for (const id of hubs) source.pages[id] = { text: 'back soon' }
  for (let runs = 0; runs < 2; runs++) expect(await run()).toMatchObject({ held: 4, deleted: 0 })
})

test("the listing's version does not keep an error page alive", async () => {
  let [version, isDown] = ['1', false]
  const job = await testJob({
    repository: repositoryWith({
      seed: ({ queue }) => queue.enqueue(range(5).map((id) => ({ id, version }))),
      process: ({ id }) => ok(isDown ? 'error' : `${id} ${version}`),
    }),
  })
  await job.run()
  version = '2'
  isDown = true
  await job.run()
  isDown = false
  await job.run()
  expect(job.records().map(({ text }) => text)).toEqual(range(5).map((id) => `${id} 2`))
})

test('an error page that fails in a transformation keeps its copy and its links too', async () => {
  const hubs = range(5, 'hub')
  const source = fakeSource(
    Object.fromEntries(
      hubs.flatMap((id) => [
        [id, { links: [`${id}/leaf`], acl: [{ allow: ['a'] }] }],
        [`${id}/leaf`, {}],
      ]),
    ),
  )
  source.seeds = hubs
  const strict = transformationWith((document) => {
    if (document.text === 'back soon') throw new PermanentError('it is no ticket')
    return document
  })
  const job = await testJob({
    repository: source.plugin,
    transformations: [strict],
    deletionGuard: false,
  })
  await job.run()
  for (const id of hubs) source.pages[id] = { text: 'back soon' }
  expect((await job.run()).changes).toEqual([])
})

/** A hub that is the first to show an error page, over five pages that then show it too. */
async function hubInOutage() {
  const below = range(5)
  const pages = { '/': { links: ['hub'] }, hub: { links: [...below, 'leaf'] }, leaf: {} }
  for (const id of below) pages[id] = {}
  const kit = await served(pages, { deletionGuard: false, concurrency: 1 })
  await kit.run()
  kit.source.seeds = ['hub', ...below]
  for (const id of kit.source.seeds) pages[id] = { text: 'back soon' }
  expect((await kit.run()).heldChanges).toBe(5)
  return kit
}

test('a page that showed an error page, and then is gone, keeps no links alive', async () => {
  const { run, source, output } = await hubInOutage()
  source.seeds = ['/']
  delete source.pages.hub
  await run()
  expect(output.ids()).toEqual(['/'])
})

test('clearing a failure in mid-run does not let the run delete what it may hide', async () => {
  const pages = { '/': { links: ['old', 'slow'] }, old: {}, slow: {} }
  const { run, call, rest, clock, source, output } = await served(pages, { retry: { attempts: 1 } })
  await run()
  source.pages['/'].links = ['new hub', 'slow']
  source.pages['new hub'] = { fail: true, links: ['old'] }
  source.pages.slow.wait = () => clock.sleep(5000)
  await call('start')
  await clock.pass(2000)
  expect(await call('purge', { status: 'failed' })).toEqual({ purged: 1 })
  expect((await rest()).lastRun).toMatchObject({ deleted: 0, incomplete: expect.any(String) })
  expect(output.ids()).toContain('old')
})

test('a page that showed an error page, and then fails, keeps its former links', async () => {
  const { run, source, output } = await hubInOutage()
  for (const id of range(5)) source.pages[id] = {}
  source.pages.hub = { fail: true }
  await run()
  expect(output.ids()).toContain('leaf')
})
