import { createInstance } from 'trawld/sdk/testing'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import web from './index.ts'
import { crawl } from './test/crawl.ts'
import { dated, type Handler, page, send, serve, urlset } from './test/site.ts'

/** A file with an `ETag`, whose 304 repeats its other headers unless it is given its own. */
const tagged =
  (body: string, headers = {}, headersOf304 = headers): Handler =>
  (request, response) => {
    if (request.headers['if-none-match'] !== '"1"') {
      return send(body, { etag: '"1"', ...headers })(request, response)
    }
    return response.writeHead(304, { etag: '"1"', ...headersOf304 }).end()
  }

/** The methods of the requests for pages in one more run, which must change nothing. */
async function methodsOfRun({ site, job }: Awaited<ReturnType<typeof crawl>>) {
  site.requests.length = 0
  expect(await job.run()).toMatchObject({ summary: { result: 'succeeded' }, changes: [] })
  return site.requests.filter(({ url }) => url !== '/robots.txt').map(({ method }) => method)
}

describe('a server with dates and no ETag', () => {
  const files = (headersOf304: boolean) => ({
    '/': dated(page('home', 'a'), 2020, headersOf304),
    '/a': dated(page('a'), 2020, headersOf304),
  })

  test.each([
    [true, 'GET'],
    [false, 'HEAD'],
  ])('is asked once for each page (a date in its 304: %s)', async (headersOf304, method) => {
    const crawled = await crawl(files(headersOf304))
    await crawled.run()
    expect(await methodsOfRun(crawled)).toEqual([method, method])
  })

  test('keeps its connection open after a HEAD', async () => {
    const paths = Array.from({ length: 40 }, (_, index) => `p${index}`)
    const crawled = await crawl({ '/': dated(page('home', ...paths), 2020), '*': dated('x', 2020) })
    await methodsOfRun(crawled)
    const sockets = new Set(crawled.site.requests.map(({ socket }) => socket))
    expect(sockets.size).toBeLessThan(paths.length / 2)
  })

  test.each([404, 405, 501])('that answers %i to HEAD is asked by GET', async (status) => {
    const refusing =
      (handler: Handler): Handler =>
      (request, response) =>
        (request.method === 'HEAD' ? send('', {}, status) : handler)(request, response)
    const crawled = await crawl({ '/': refusing(dated('back soon', 2021)) })
    expect(await crawled.run()).toMatchObject({ result: 'succeeded', unchanged: 1 })
    crawled.site.routes['/'] = refusing(dated('home', 2020))
    await crawled.run()
    expect(crawled.texts()).toEqual({ '/': 'home' })
  })

  test('is not believed if a file keeps its date and changes its size', async () => {
    const sized =
      (body: string): Handler =>
      (request, response) =>
        dated(body, 2020)(request, response.setHeader('content-length', body.length))
    const { site, run, texts } = await crawl({ '/': sized('back soon') })
    site.routes['/'] = sized('home')
    await run()
    expect(texts()).toEqual({ '/': 'home' })
  })
})

test('a 304 with another ETag is not believed, but one with a weaker ETag is', async () => {
  const crawled = await crawl({ '/': tagged('back soon', {}, { etag: 'W/"1"' }) })
  expect(await methodsOfRun(crawled)).toEqual(['GET'])
  crawled.site.routes['/'] = tagged('home', { etag: '"2"' })
  await crawled.run()
  expect(crawled.texts()).toEqual({ '/': 'home' })
})

test.each([
  ['etag "1"', tagged('home')],
  ['date Wed, 01 Jan 2020 00:00:00 GMT', dated('home', 2020)],
])('the version %s, from an earlier release, is accepted', async (version, home) => {
  const { origin } = await serve({ '/': home })
  const instance = await createInstance(web, { urls: [origin] })
  onTestFinished(() => instance.close())
  const item = { id: `${origin}/`, version, indexed: true, attempt: 1 }
  const call = { signal: new AbortController().signal, queue: {} }
  const outcome = await instance.process(item, call)
  expect(outcome.status).toBe('unchanged')
})

describe('a header that arrives on a 304', () => {
  const routes = () => ({ '/': page('home', 'a', 'b'), '/b': page('b'), '/c': page('c') })

  test.each([
    [{ 'x-robots-tag': 'noindex' }, ['/', '/b', '/c']],
    [{ 'x-robots-tag': 'nofollow' }, ['/', '/a', '/b']],
    [{ link: ['</s.css>; rel=preload', '</b>; rel="canonical"'] }, ['/', '/b', '/c']],
  ])('%o is obeyed until it is taken off', async (headers, left) => {
    const a = page('b', 'c')
    const crawled = await crawl({ ...routes(), '/a': tagged(a) }, {}, { unlinkedFor: '0s' })
    crawled.site.routes['/a'] = tagged(a, headers)
    await crawled.run()
    expect(crawled.indexed()).toEqual(left)
    crawled.site.routes['/a'] = tagged(a)
    await crawled.run()
    expect(crawled.indexed()).toEqual(['/', '/a', '/b', '/c'])
  })

  test('costs no second request where the 304 leaves it out', async () => {
    const crawled = await crawl({ '/': tagged('home', { 'x-robots-tag': 'nofollow' }, {}) })
    await crawled.run()
    expect(await methodsOfRun(crawled)).toEqual(['HEAD'])
  })
})

describe('with trustLastmod', () => {
  const listing = (day: string) => urlset('/a').replace('</loc>', `</loc><lastmod>${day}</lastmod>`)
  const start = (a: string) => {
    const routes = { '/robots.txt': 'Sitemap: /map', '/map': listing('2020-01-01'), '/': 'home' }
    return crawl({ ...routes, '/a': a }, { trustLastmod: true })
  }
  function waitADay() {
    onTestFinished(() => void vi.useRealTimers())
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 86_400_000, shouldAdvanceTime: true })
  }

  test('a notice that replaced a page is repaired by the next run', async () => {
    const { site, run, texts } = await start('old')
    Object.assign(site.routes, { '/map': listing('2020-01-02'), '/a': 'back soon' })
    await run()
    await run()
    site.routes['/a'] = 'new'
    await run()
    expect(texts()['/a']).toBe('new')
  })

  test('a first copy is checked after a day, and left alone once it is confirmed', async () => {
    const { site, run, texts } = await start('back soon')
    site.routes['/a'] = 'real'
    waitADay()
    await run()
    expect(texts()['/a']).toBe('real')
    waitADay()
    await run()
    waitADay()
    site.requests.length = 0
    await run()
    expect(site.paths()).not.toContain('/a')
  })
})
