import { gzipSync } from 'node:zlib'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import web from './index.ts'
import { crawl } from './test/crawl.ts'
import { page, redirect, send, serve, urlset } from './test/site.ts'

describe('robots.txt', () => {
  const routes = () => ({ '/': page('home', 'private', 'open'), '*': page('leaf') })
  const file = '\ufeffUser-agent: *\r\nDisallow: /private'

  test('is obeyed, with a BOM and behind a redirect', async () => {
    const { site, why } = await crawl({ ...routes(), '/robots.txt': redirect('/r'), '/r': file })
    expect(site.paths()).toEqual(['/r', '/', '/open'])
    expect(await why('/private')).toContain('robots.txt forbids it (Disallow: /private)')
    expect(await why('/private/unlinked')).toContain('robots.txt forbids it')
  })

  test('is read up to its limit, however long it is', async () => {
    const { indexed } = await crawl({ ...routes(), '/robots.txt': file + '\n#'.repeat(500_000) })
    expect(indexed()).toEqual(['/', '/open'])
  })

  test('can be turned off', async () => {
    const { indexed } = await crawl({ ...routes(), '/robots.txt': file }, { obeyRobots: false })
    expect(indexed()).toContain('/private')
  })

  test('that answers 503 allows no fetch and no deletion', async () => {
    const { site, run, indexed } = await crawl(routes())
    site.routes['/robots.txt'] = 503
    site.requests.length = 0
    expect(await run()).toMatchObject({ result: 'failed', deleted: 0 })
    expect(site.paths()).toEqual([])
    expect(indexed()).toHaveLength(3)
  })
})

test('Crawl-delay and Retry-After slow the whole host', async () => {
  const site = await serve({
    '/robots.txt': 'User-agent: *\nCrawl-delay: 2',
    '/': send('', { 'retry-after': '7' }, 429),
  })
  const throttle = vi.fn()
  const config = web.config.parse({ urls: [site.origin] })
  const instance = await web.create(config, { throttle, network: {} } as any)
  onTestFinished(() => instance.close())
  const call = { signal: new AbortController().signal, queue: {} }
  await expect(instance.process({ id: `${site.origin}/`, attempt: 1 }, call)).rejects.toMatchObject(
    {
      name: 'RetryLater',
      after: 7000,
      pauseBin: true,
    },
  )
  expect(throttle).toHaveBeenCalledWith(`127.0.0.1:${site.port}`, { rate: 0.5 })
})

test('noindex and nofollow are obeyed, in a tag or a header', async () => {
  const meta = (content: string) => `<meta name="robots" content="${content}">`
  const { indexed } = await crawl({
    '/': page('home', 'a', 'b', 'c', 'd'),
    '/a': meta('noindex') + page('a', 'below-a'),
    '/b': meta('nofollow') + page('b', 'below-b'),
    '/c': send(page('c', 'below-c'), { 'x-robots-tag': 'max-snippet: 9, noindex, nofollow' }),
    '/d': send(page('d'), { 'x-robots-tag': 'otherbot: noarchive, noindex' }),
    '*': page('leaf'),
  })
  expect(indexed()).toEqual(['/', '/b', '/below-a', '/d'])
})

describe('a sitemap', () => {
  const listing = (...paths: string[]) => ({
    '/robots.txt': 'Sitemap: /map.xml',
    '/map.xml': urlset(...paths),
    '*': page('leaf'),
  })

  test('index leads through CDATA, gzip, plain XML named .gz and a text list', async () => {
    const maps = ['<![CDATA[ /1.xml.gz ]]>', '/2.xml.gz', '/3.txt', '/map.xml']
    const entries = maps.map((loc) => `<sitemap><loc>${loc}</loc></sitemap>`)
    const { first, indexed } = await crawl({
      ...listing(),
      '/map.xml': `\ufeff<?xml version="1.0"?><sitemapindex>${entries.join('')}</sitemapindex>`,
      '/1.xml.gz': send(gzipSync(urlset('/a?x=1&amp;y=2')), { 'content-type': 'application/gzip' }),
      '/2.xml.gz': `<urlset><url><i:image><i:loc>/no</i:loc></i:image><loc>/b</loc></url></urlset>`,
      '/3.txt': (request, response) => response.end(`http://${request.headers.host}/c\r\n`),
    })
    expect(first.result).toBe('succeeded')
    expect(indexed()).toEqual(['/', '/a?x=1&y=2', '/b', '/c'])
  })

  test('lets a page go that leaves it and is gone, and reports one that is still there', async () => {
    const { site, run, indexed } = await crawl(listing('/a', '/b'))
    Object.assign(site.routes, { '/map.xml': urlset('/a'), '/b': 404 })
    expect(await run()).toMatchObject({ deleted: 1 })
    site.routes['/map.xml'] = '<urlset xmlns="x"/>'
    expect(await run()).toMatchObject({ result: 'succeeded', deleted: 0, unlinked: 1 })
    expect(indexed()).toEqual(['/', '/a'])
  })

  test.each([500, 403, '<html>Maintenance</html>', '<urlset><url><loc>/a</loc></url>'])(
    'that becomes %s loses no page',
    async (broken) => {
      const { site, run } = await crawl(listing('/a', '/b'))
      site.routes['/map.xml'] = broken
      expect(await run()).toMatchObject({ failed: 1, deleted: 0, unchanged: 3 })
    },
  )

  test('that never was one is a dead link, unless the job names it', async () => {
    const routes = { ...listing(), '/map.xml': '<html>Not found</html>' }
    expect((await crawl(routes)).first.result).toBe('succeeded')
    const named = await crawl(routes, (origin) => ({ sitemaps: [`${origin}/map.xml`] }))
    expect(named.first).toMatchObject({ result: 'partial', failed: 1 })
  })

  test('is not looked for when discovery is off', async () => {
    expect((await crawl(listing('/a'), { discoverSitemaps: false })).indexed()).toEqual(['/'])
  })

  test('saves requests by lastmod only when that is trusted', async () => {
    const dated = (day: string) =>
      `<urlset><url><loc>/a</loc><lastmod>${day}</lastmod></url></urlset>`
    for (const trustLastmod of [false, true]) {
      const routes = { ...listing(), '/map.xml': dated('2020-01-01') }
      const { site, run, texts } = await crawl(routes, { trustLastmod })
      site.routes['/a'] = page('edited')
      await run()
      expect(texts()['/a']).toBe(trustLastmod ? 'leaf' : 'edited')
      site.routes['/map.xml'] = dated('2020-01-02')
      await run()
      expect(texts()['/a']).toBe('edited')
    }
  })
})
