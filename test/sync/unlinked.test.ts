import { expect, test } from 'vitest'
import { range } from '../helpers/fakes.ts'
import { DAY, served } from '../helpers/served.ts'

/** A site whose `hub` alone links to `a` and `b`, which link to each other. */
async function site(job = {}, traits: object = { weakLinks: true }) {
  const pages = {
    '/': { links: ['hub', 'other'] },
    hub: { links: ['a', 'b'] },
    other: {},
    a: { links: ['b'] },
    b: { links: ['a'] },
  }
  const kit = await served(pages, job, { traits })
  await kit.run()
  kit.source.pages.hub.links = []
  return kit
}

test('an unlinked page is kept current and reported, and goes when its time is up', async () => {
  const { run, source, clock, texts, call, machine } = await site()
  source.pages.a.text = 'edited'
  expect(await run()).toMatchObject({ result: 'succeeded', unlinked: 2, updated: 1, deleted: 0 })
  expect(texts().a).toBe('edited')
  expect((await call('listDocuments', { state: 'unlinked' })).items).toMatchObject([
    { id: 'a', unlinkedSince: expect.stringContaining('2026-01-01') },
    { id: 'b' },
  ])

  await clock.pass(7 * DAY - 1000)
  await machine.restart()
  expect(await run()).toMatchObject({ unlinked: 2, deleted: 0 })
  await clock.pass(1000)
  expect(await run()).toMatchObject({ unlinked: 0, deleted: 2 })
})

test('one that is gone goes at once, and one that fails stays', async () => {
  const { run, source, output } = await site()
  delete source.pages.a
  source.pages.b.fail = true
  expect(await run()).toMatchObject({ deleted: 1, failed: 1, unlinked: 1 })
  expect(output.ids()).toEqual(['/', 'b', 'hub', 'other'])
})

test('a link starts the time afresh, and an unlinked page leads to nothing new', async () => {
  const { run, source, clock, output } = await site()
  Object.assign(source.pages, { a: { links: ['b', 'new'] }, new: {} })
  await run()
  expect(output.ids()).not.toContain('new')

  await clock.pass(6 * DAY)
  source.pages.hub.links = ['a']
  expect(await run()).toMatchObject({ unlinked: 0, added: 1 })
  source.pages.hub.links = []
  await clock.pass(6 * DAY)
  expect(await run()).toMatchObject({ unlinked: 3, deleted: 0 })
})

test.each([
  ['unlinkedFor is 0s', { unlinkedFor: '0s' }, { weakLinks: true }],
  ['the repository declares nothing', {}, {}],
])('a missing link is proof where %s', async (_, job, traits) => {
  const { run } = await site(job, traits)
  expect(await run()).toMatchObject({ deleted: 2, unlinked: 0 })
})

test('more newly unlinked pages than the guard would let go make one run partial', async () => {
  const pages = {
    '/': { links: range(30) },
    ...Object.fromEntries(range(30).map((id) => [id, {}])),
  }
  const { run, source } = await served(pages, {}, { traits: { weakLinks: true } })
  await run()
  source.pages['/'].links = range(10)
  expect(await run()).toMatchObject({
    result: 'partial',
    unlinked: 20,
    causes: [expect.stringContaining('20')],
  })
  expect(await run()).toMatchObject({ result: 'succeeded', unlinked: 20 })
})

test('a lower hop limit deletes at once, and a detour past the limit does not', async () => {
  const pages = {
    '/': { links: ['a', 'b'] },
    a: { links: ['c'] },
    b: { links: ['d'] },
    c: { links: ['d'] },
    d: {},
  }
  const { run, source, edit, output } = await served(
    pages,
    { maxHops: 2 },
    { traits: { weakLinks: true } },
  )
  await run()
  source.pages.b.links = []
  expect(await run()).toMatchObject({ deleted: 0, unlinked: 1 })
  expect(await run()).toMatchObject({ deleted: 0, unlinked: 1 })
  await edit({ maxHops: 0, deletionGuard: false })
  await run()
  expect(output.ids()).toEqual(['/'])
})
