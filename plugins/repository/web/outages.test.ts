import { describe, expect, test } from 'vitest'
import { crawl } from './test/crawl.ts'
import { dated, type Handler, page, type Route, redirect, send, urlset } from './test/site.ts'

const paths = (prefix: string, count: number) =>
  Array.from({ length: count }, (_, index) => `/${prefix}${index}`)
/** Pages that each have a text of their own. */
const ownText =
  (start = ''): Handler =>
  (request, response) =>
    send(start + page(`about ${request.url}`))(request, response)
const byPath =
  (routeOf: (path: string) => Handler): Handler =>
  (request, response) =>
    routeOf(request.url as string)(request, response)

const noindex = '<meta name="robots" content="noindex">'
const notice = page('Back soon')
const hidden = paths('hidden', 20)

describe('20 of 120 pages hang from one route, and none is deleted', () => {
  const listing = page('list', ...hidden)
  /** Breaks a route for one run, and then mends it. */
  async function mishap(routes: Record<string, Route>, path: string, broken: Route) {
    const home = page('home', 'route', ...paths('page', 99))
    const all = { '/': home, '/route': 404, '*': ownText(), ...routes }
    const { site, run, texts } = await crawl({ ...all }, { maxSize: '10kB' })
    const before = texts()
    expect(Object.keys(before).length).toBeGreaterThanOrEqual(120)
    site.routes[path] = broken
    const summary = await run()
    expect(summary).toMatchObject({ deleted: 0 })
    expect(texts()).toEqual(before)
    Object.assign(site.routes, all)
    expect(await run()).toMatchObject({ result: 'succeeded', added: 0, updated: 0, deleted: 0 })
    return summary
  }

  describe.each([
    ['a noindex list', { '/route': noindex + listing }],
    ['a redirect', { '/route': redirect('/list'), '/list': listing }],
  ])('when %s', (_, routes) => {
    test.each([
      ['answers 403', 403],
      ['is an empty 200', ''],
      ['is a 204', 204],
      ['is over maxSize', 'x'.repeat(20_000)],
    ])('%s', async (_, broken) => {
      expect(await mishap(routes, '/route', broken)).toMatchObject({ result: 'partial', failed: 1 })
    })

    test.each([
      ['is a soft error page', noindex + notice],
      ['redirects off the site', redirect('http://127.0.0.1:1/status', 302)],
    ])('%s', async (_, broken) => {
      expect((await mishap(routes, '/route', broken)).unlinked).toBeGreaterThanOrEqual(20)
    })
  })

  test('when an indexed list is a soft error page', async () => {
    const home = page('home', 'route', ...paths('page', 98))
    const { site, run } = await crawl({ '/': home, '/route': listing, '*': ownText() })
    site.routes['/route'] = notice
    expect(await run()).toMatchObject({ updated: 1, deleted: 0, unlinked: 20 })
  })

  test.each([
    ['/robots.txt', 403, 'succeeded'],
    ['/robots.txt', 404, 'succeeded'],
    ['/map', 404, 'partial'],
  ])('when they come from a sitemap, and %s answers %i', async (path, status, result) => {
    const routes = { '/robots.txt': 'Sitemap: /map', '/map': urlset(...hidden) }
    expect(await mishap(routes, path, status)).toMatchObject({ result, unchanged: 120 })
  })
})

test('a page stays when its only link moves onto a page that fails', async () => {
  const routes = { '/': page('home', 'a', 'b'), '/a': page('a', 'c'), '*': ownText() }
  const { site, run, indexed } = await crawl(routes)
  Object.assign(site.routes, { '/a': page('a'), '/b': 503 })
  expect(await run()).toMatchObject({ failed: 1, deleted: 0 })
  expect(indexed()).toContain('/c')
})

describe('a site that says "back soon" on every page', () => {
  test.each([
    [
      '101 pages and a sitemap',
      { '/robots.txt': 'Sitemap: /map', '/map': urlset(...paths('p', 100)) },
    ],
    ['11 pages and no sitemap', { '/': page('home', ...paths('p', 10)) }],
  ])('keeps its copies, with %s', async (_, routes) => {
    const healthy = { '/': page('home'), '*': ownText(), ...routes }
    const { site, run, texts } = await crawl({ ...healthy })
    const before = texts()
    Object.assign(site.routes, { '/': notice, '*': notice })
    for (const _ of ['first', 'second']) {
      expect(await run()).toMatchObject({ result: 'partial', deleted: 0 })
      const overwritten = Object.values(texts()).filter((text) => text === 'Back soon')
      expect(overwritten.length).toBeLessThanOrEqual(3)
    }
    Object.assign(site.routes, healthy)
    expect(await run()).toMatchObject({ result: 'succeeded', held: 0, deleted: 0 })
    expect(texts()).toEqual(before)
  })

  test.each([true, false])(
    'is repaired when its older files return (a date in its 304: %s)',
    async (headersOf304) => {
      const textOf = (path: string) => page(path, ...paths('p', 10))
      const files = byPath((path) => dated(textOf(path), 2020, headersOf304))
      const { site, run, texts } = await crawl({ '*': files })
      const before = texts()
      site.routes['*'] = dated(notice, 2021, headersOf304)
      await run()
      site.routes['*'] = files
      expect(await run()).toMatchObject({ result: 'succeeded', held: 0, deleted: 0 })
      expect(texts()).toEqual(before)
    },
  )
})

test('20 links that answer 403 on a first crawl are failures', async () => {
  const { first } = await crawl({ '/': page('home', ...hidden), '*': 403 })
  expect(first).toMatchObject({ result: 'partial', failed: 20 })
})

describe('five pages that turn into', () => {
  const five = paths('five', 5)
  async function turnInto(route: Route) {
    const home = page('home', 'other', ...five)
    const { site, run } = await crawl({ '/': home, '*': ownText() })
    for (const path of five) site.routes[path] = route
    return run()
  }

  test.each([
    ['a page with no text', '<div id="app"></div>'],
    ['one noindex notice', noindex + notice],
    ['a temporary redirect', byPath((path) => redirect(`/other?from=${path}`, 307))],
    ['a redirect off the site', byPath((path) => redirect(`http://127.0.0.1:1/?${path}`, 302))],
    ['a permanent redirect to one place', redirect('/')],
    ['a refresh', '<meta http-equiv="refresh" content="0; url=/other">'],
    ['a copy of their canonical page', '<link rel="canonical" href="/other">about /other'],
    ['an image', send('x', { 'content-type': 'image/png' })],
  ])('%s are held', async (_, route) => {
    expect(await turnInto(route)).toMatchObject({ result: 'partial', held: 5, deleted: 0 })
  })

  const noindexFile = { 'content-type': 'text/plain', 'x-robots-tag': 'noindex' }
  test.each([
    ['noindex pages of their own', ownText(noindex)],
    ['noindex files of their own', byPath((path) => send(path, noindexFile))],
    ['permanent redirects of their own', byPath((path) => redirect(`/view?page=${path}`))],
  ])('%s go at once', async (_, route) => {
    expect(await turnInto(route)).toMatchObject({ result: 'succeeded', held: 0, deleted: 5 })
  })
})

test('a robots.txt that now forbids everything deletes, under the guard', async () => {
  const { site, job, run, indexed } = await crawl({ '/': page('home', ...hidden), '*': ownText() })
  site.routes['/robots.txt'] = 'User-agent: *\nDisallow: /'
  expect(await run()).toMatchObject({ held: 21, deleted: 0 })
  await job.run({ approveDeletions: true })
  expect(indexed()).toEqual([])
})
