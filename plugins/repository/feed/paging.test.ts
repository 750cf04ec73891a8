import { expect, test } from 'vitest'
import { type Handler, hashed, send, serve } from '../web/test/site.ts'
import { follow, item } from './test/follow.ts'

const entry = (id: string, text = id, year = 2020) =>
  `<entry><id>urn:${id}</id><updated>${year}-01-01T00:00:00Z</updated><content>${text}</content></entry>`
const link = (href: string, rel = 'next') => `<link rel="${rel}" href="${href}"/>`
const atom = (...inside: string[]) =>
  `<feed xmlns="http://www.w3.org/2005/Atom" xmlns:fh="http://purl.org/syndication/history/1.0">${inside.join('')}</feed>`
const json = (id: string, next_url?: string) =>
  JSON.stringify({
    version: 'https://jsonfeed.org/version/1.1',
    next_url,
    items: [{ id, content_text: id }],
  })

test.each([
  ['next', atom(link('2'), entry('a')), atom(entry('b'))],
  ['prev-archive', atom(link('2', 'prev-archive'), entry('a')), atom(entry('b'))],
  [
    'a loop',
    atom(link('2'), entry('a')),
    atom(link('feed'), link('2', 'prev-archive'), entry('b')),
  ],
  [
    'atom:link',
    `<rss xmlns:a="http://www.w3.org/2005/Atom"><channel><a:link rel="next" href="2"/>${item('a', 'a')}</channel></rss>`,
    atom(entry('b')),
  ],
  ['next_url', json('a', '2'), json('b')],
])('follows %s, and asks for each page once in a run', async (_, one, two) => {
  const { site, job, texts } = await follow({ '/feed': hashed(one), '/2': hashed(two) })
  expect(texts()).toEqual(['a', 'b'])
  expect(await job.run()).toMatchObject({ summary: { result: 'succeeded' }, changes: [] })
  expect(site.paths()).toEqual(['/feed', '/2', '/feed', '/2'])
})

test('reads both pages and archives, and asks for an archive only once', async () => {
  const { site, run, texts } = await follow({
    '/feed': atom(link('2'), link('old', 'prev-archive'), entry('a')),
    '/2': atom(entry('b')),
    '/old': atom('<fh:archive/>', entry('c')),
  })
  await run()
  expect(texts()).toEqual(['a', 'b', 'c'])
  expect(site.paths().slice(3)).toEqual(['/feed', '/2'])
})

test.each([
  ['at maxPages', (number: number) => entry(`e${number}`), 5],
  ['where the entries repeat', () => entry('same'), 2],
  ['where they run out', (number: number) => (number < 3 ? entry(`e${number}`) : ''), 3],
])('pages without end stop %s', async (_, entryOf, requests) => {
  const endless: Handler = (request, response) => {
    const number = Number(request.url?.split('=')[1] ?? 1)
    send(atom(link(`?page=${number + 1}`), entryOf(number)))(request, response)
  }
  const { site } = await follow({ '*': endless }, { maxPages: 5 })
  expect(site.paths()).toHaveLength(requests)
})

test('the latest revision wins, on whichever page it is', async () => {
  const { site, job, texts } = await follow({
    '/feed': atom(link('2'), entry('a', 'new a', 2021), entry('b', 'old b'), entry('c', 'first c')),
    '/2': atom(entry('a', 'old a'), entry('b', 'new b', 2021), entry('c', 'second c')),
  })
  expect(texts()).toEqual(['first c', 'new a', 'new b'])
  expect((await job.run()).changes).toEqual([])
  site.routes['/2'] = atom(entry('a', 'newer a', 2022), entry('b', 'new b', 2021))
  await job.run()
  expect(texts()).toEqual(['first c', 'new b', 'newer a'])
})

test.each([
  [500, 'partial'],
  ['<p>Back soon', 'partial'],
  [404, 'succeeded'],
])('a later page that gives %s loses nothing', async (broken, result) => {
  const routes = { '/feed': atom(link('2'), entry('a')), '/2': atom(link('3'), entry('b')) }
  const { site, run, texts } = await follow({ ...routes, '/3': atom(entry('c')) })
  Object.assign(site.routes, { '/feed': atom(link('2'), entry('d')), '/2': broken })
  expect(await run()).toMatchObject({ result, deleted: 0 })
  expect(texts()).toEqual(['a', 'b', 'c', 'd'])
  site.routes['/2'] = atom(entry('e'))
  expect(await run()).toMatchObject({ result: 'succeeded', added: 1, deleted: 0 })
})

test('a long entry is read from its own page', async () => {
  const [a, b] = ['a'.repeat(100_000), 'b'.repeat(100_000)]
  const routes = { '/feed': atom(link('2'), entry('a', a)), '/2': atom(link('3'), entry('b', b)) }
  expect((await follow({ ...routes, '/3': atom() })).texts()).toEqual([a, b])
})

test("the headers and the key reach the feed's own pages, and no others", async () => {
  const other = await serve({ '*': atom(entry('c')) })
  const token = 'fake-token-0123'
  const routes = {
    [`/feed?token=${token}`]: atom(link(`2?token=${token}`), entry('a')),
    [`/2?token=${token}`]: atom(link(`${other.origin}/3?token=REDACTED-token`), entry('b')),
  }
  const options = { headers: { 'X-Key': 'key' }, allowPrivateAddresses: true }
  const { site, texts } = await follow(routes, options, [`/feed?token=${token}`])
  expect(texts()).toEqual(['a', 'b', 'c'])
  expect(site.requests.map(({ headers }) => headers['x-key'])).toEqual(['key', 'key'])
  expect(other.requests[0].headers['x-key']).toBeUndefined()
  expect(other.paths().join()).not.toContain(token)
})
