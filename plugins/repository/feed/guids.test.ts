import { expect, test } from 'vitest'
import { follow, rss } from './test/follow.ts'

const post = (name: string, { link = `/${name}`, text = name, title = name, day = 0 } = {}) =>
  `<item><guid>urn:news</guid><title>${title}</title><link>${link}</link><description>${text}</description>
  <pubDate>${day ? `${day} Jun 2026` : ''}</pubDate></item>`

test('entries that share a guid keep their ids as others come and go', async () => {
  const { site, job, run, texts } = await follow({ '/feed': rss(post('a')) })
  for (const names of ['cba', 'dc', 'd', 'e', 'ea']) {
    site.routes['/feed'] = rss(...[...names].map((name) => post(name)))
    expect(await run()).toMatchObject({ updated: 0, deleted: 0 })
  }
  expect(texts()).toEqual([...'abcde'])
  expect(job.records()[0]).toMatchObject({ id: 'urn:news', text: 'a' })

  site.routes['/feed'] = rss(post('e', { text: 'e edited' }), post('a', { text: 'a edited' }))
  expect(await run()).toMatchObject({ added: 0, updated: 2 })
})

test.each([
  ['link and text', [post('a', { title: 'Notice' }), post('b', { title: 'Notice' })]],
  ['link and title', [post('a', { text: 'Read on' }), post('b', { text: 'Read on' })]],
  ['title and text, with no link', [post('a', { link: '' }), post('b', { link: '' })]],
])('entries that differ in %s are distinct', async (_, posts) => {
  expect((await follow({ '/feed': rss(...posts) })).texts()).toHaveLength(2)
})

test('an entry that takes the place and the guid of another is distinct', async () => {
  const { site, run, texts } = await follow({ '/feed': rss(post('a', { day: 1 })) })
  site.routes['/feed'] = rss(post('b', { day: 2 }))
  await run()
  expect(texts()).toEqual(['a', 'b'])
})

test.each([
  ['link', post('b', { link: '/a', day: 2 })],
  ['text', post('b', { text: 'a', day: 2 })],
  ['date', post('b', { day: 1 })],
])('a revision that keeps only its %s stays one document', async (_, revised) => {
  const { site, run } = await follow({ '/feed': rss(post('a', { day: 1 })) })
  site.routes['/feed'] = rss(revised)
  expect(await run()).toMatchObject({ added: 0, updated: 1 })
})

test('of two revisions in one feed, the later one is the document', async () => {
  const body = rss(post('a', { day: 1 }), post('a', { text: 'edited', day: 2 }))
  const { job } = await follow({ '/feed': body })
  expect(job.records()).toMatchObject([{ id: 'urn:news', text: 'edited' }])
})
