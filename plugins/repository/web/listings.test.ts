import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { crawl } from './test/crawl.ts'
import { type Handler, page, type Route, redirect, send, serve, urlset } from './test/site.ts'

const rss = (...paths: string[]) =>
  `<rss version="2.0"><channel>${paths.map((path) => `<item><link>${path}</link></item>`).join('')}</channel></rss>`
const atom = (path: string, more = '') =>
  `<?xml version="1.0"?><!-- news --><feed xmlns="http://www.w3.org/2005/Atom">${more}<entry><link href="${path}"/></entry></feed>`
const pages = { '/a': page('a', '/unlisted'), '/b': page('b'), '/unlisted': page('unlisted') }
const both = urlset('/a', '/b')
const textList: Handler = (request, response) =>
  response.end(['a', 'b'].map((name) => `http://${request.headers.host}/${name}\n`).join(''))
const gzipped = (type: string) => send(gzipSync(both), { 'content-type': type })
const seeded = (path: string, routes: Record<string, Route>, options = {}) =>
  crawl({ ...pages, ...routes }, (origin) => ({ urls: [origin + path], ...options }))

describe('a seed', () => {
  test.each<[string, Route]>([
    ['a sitemap', send(both, { 'content-type': 'text/xml', 'x-robots-tag': 'noindex' })],
    ['in UTF-16', send(Buffer.from(`\ufeff${both}`, 'utf16le'), { 'content-type': 'text/xml' })],
    ['an index', '<sitemapindex><sitemap><loc>/maps/1</loc></sitemap></sitemapindex>'],
    ['gzipped', gzipped('application/x-gzip')],
    ['gzipped, with no type', gzipped('application/octet-stream')],
    ['a list of URLs', textList],
    ['RSS', rss('/a', '/b')],
    ['Atom in two pages', atom('/a', '<link rel="next" href="older"/>')],
    [
      'a JSON Feed',
      '{"items":[{"url":"/a"},{"url":"/b"}],"version":"https://jsonfeed.org/version/1"}',
    ],
    ['a redirect to a sitemap', redirect('/maps/1')],
    ['a redirect to a gzipped one', redirect('/maps/all.xml.gz')],
  ])('that is %s gives what it lists outside its directory, and no more', async (_, route) => {
    const { first, run, indexed } = await seeded('/maps/main', {
      '/maps/main': route,
      '/maps/1': send(both, { 'content-type': 'application/xml' }),
      '/maps/older': atom('/b'),
      '/maps/all.xml.gz': gzipped('application/gzip'),
    })
    expect(first.result).toBe('succeeded')
    expect(await run()).toMatchObject({ result: 'succeeded', unchanged: 2, deleted: 0 })
    expect(indexed()).toEqual(['/a', '/b'])
  })

  test('at the root opens the whole site, within the patterns', async () => {
    const routes = { '/sitemap.xml.gz': gzipped('application/gzip') }
    const { indexed } = await seeded('/sitemap.xml.gz', routes, { exclude: ['/b'] })
    expect(indexed()).toEqual(['/a', '/unlisted'])
  })

  test("is followed through its pages' redirects, but not off its site", async () => {
    const other = await serve({ '*': 'other' })
    const routes = { '/blog/feed/': rss('/old', `${other.origin}/x`), '/old': redirect('/b') }
    expect((await seeded('/blog/feed/', routes)).indexed()).toEqual(['/b'])
    expect(other.requests).toEqual([])
  })

  test('that lists nothing to crawl fails', async () => {
    const { first } = await seeded('/map', { '/map': urlset('http://127.0.0.1:1/a') })
    expect(first.error).toContain('no page that the scope and the patterns allow')
  })

  test.each([
    404,
    500,
    '',
    '<urlset/>',
    '<p>Back soon',
    both.slice(0, 40),
    rss('/a').slice(0, -20),
  ])('that becomes %j fails, and changes nothing', async (broken) => {
    const routes = { ...pages, '/maps/main': both }
    const options = (origin: string) => ({ urls: [`${origin}/maps/main`] })
    const { site, run, indexed } = await crawl(routes, options, { unlinkedFor: '0s' })
    site.routes['/maps/main'] = broken
    expect((await run()).result).toBe('failed')
    expect(indexed()).toEqual(['/a', '/b'])
  })
})

test('a feed works as a sitemap, in the options and in robots.txt', async () => {
  const routes = {
    '/': 'home',
    '/robots.txt': 'Sitemap: /one',
    '/one': rss('/a'),
    '/two': atom('/b'),
  }
  const { indexed } = await crawl({ ...routes, '/a': 'a', '/b': 'b' }, (origin) => ({
    sitemaps: [`${origin}/two`],
  }))
  expect(indexed()).toEqual(['/', '/a', '/b'])
})

test('a linked feed or sitemap gives links within the scope, and other XML is a document', async () => {
  const { first, indexed } = await seeded('/d/', {
    '/d/': page('home', 'feed/', 'map.xml', 'cut', 'stock.xml', 'urls.txt'),
    '/d/feed/': rss('/d/one', '/a'),
    '/d/map.xml': urlset('/d/two', '/b'),
    '/d/cut': rss('/a').slice(0, -20),
    '/d/stock.xml': send('<feed><sack>oats</sack></feed>', { 'content-type': 'text/xml' }),
    '/d/urls.txt': textList,
    '*': 'leaf',
  })
  expect(first.result).toBe('succeeded')
  expect(indexed()).toEqual(['/d/', '/d/one', '/d/stock.xml', '/d/two', '/d/urls.txt'])
})
