import { brotliCompressSync, gzipSync } from 'node:zlib'
import { createInstance } from 'trawld/sdk/testing'
import { describe, expect, test } from 'vitest'
import web from './index.ts'
import { crawl } from './test/crawl.ts'
import { type Handler, page, send, serve } from './test/site.ts'

const hang: Handler = () => {}
const small = () => ({ '/': page('home', 'hub'), '/hub': page('hub', 'a'), '/a': page('a') })

describe('nothing is deleted', () => {
  test('while the site refuses connections or answers 503', async () => {
    const { site, run, indexed } = await crawl(small())
    site.stop()
    const refused = await run()
    expect(refused.result).toBe('failed')
    expect(refused.error).toContain(`${site.origin}/robots.txt: the connection was refused`)
    await site.restart()
    Object.assign(site.routes, { '/': 503, '/hub': 503, '/a': 503 })
    expect(await run()).toMatchObject({ result: 'failed', deleted: 0 })
    expect(indexed()).toHaveLength(3)
  })

  test('below a page that hangs, and its children are still checked', async () => {
    const { site, run, texts } = await crawl(
      small(),
      { timeout: '400ms' },
      { retry: { attempts: 1 } },
    )
    Object.assign(site.routes, { '/hub': hang, '/a': page('edited') })
    expect(await run()).toMatchObject({ result: 'partial', failed: 1, deleted: 0 })
    expect(texts()).toEqual({ '/': 'home', '/hub': 'hub', '/a': 'edited' })
  })

  test('when every page answers 404, and the hold lapses with no writes', async () => {
    const { site, job, run } = await crawl(small())
    Object.assign(site.routes, { '/': 404, '/hub': 404, '/a': 404 })
    expect(await run()).toMatchObject({ held: 3, deleted: 0 })
    Object.assign(site.routes, small())
    expect(await job.run()).toMatchObject({ summary: { held: 0 }, changes: [] })
  })

  test("when a hub's replacement answers 503", async () => {
    const { site, run, indexed } = await crawl(small())
    Object.assign(site.routes, { '/': page('home', 'hub2'), '/hub2': 503 })
    expect(await run()).toMatchObject({ failed: 1, deleted: 0 })
    expect(indexed()).toContain('/a')
  })
})

test.each([
  [404, { deleted: 1, failed: 0 }],
  [410, { deleted: 1, failed: 0 }],
  [401, { deleted: 0, failed: 1 }],
  [403, { deleted: 0, failed: 1 }],
  [202, { deleted: 0, failed: 1 }],
  [500, { deleted: 0, failed: 1 }],
])('an indexed page that answers %i gives %o', async (status, counts) => {
  const { site, run } = await crawl(small())
  site.routes['/a'] = status
  expect(await run()).toMatchObject(counts)
})

test('a dead link is only skipped, but a dead seed fails the run', async () => {
  const { first } = await crawl({ '/': page('home', 'a', 'b'), '/a': 410 })
  expect(first).toMatchObject({ result: 'succeeded', skipped: 2 })
  expect((await crawl({})).first.error).toContain('answered 404 Not Found')
})

describe('a second run', () => {
  test.each([
    ['etag', 'if-none-match', '"v1"'],
    ['last-modified', 'if-modified-since', 'Tue, 10 Jun 2003 04:00:00 GMT'],
  ])('asks by %s, and goes on below a 304', async (name, condition, value) => {
    const home: Handler = (request, response) => {
      const status = request.headers[condition] === value ? 304 : 200
      send(page('home', 'a'), { [name]: value }, status)(request, response)
    }
    const { site, run } = await crawl({ '/': home, '/a': page('a') })
    site.routes['/a'] = page('edited')
    expect(await run()).toMatchObject({ unchanged: 1, updated: 1, deleted: 0 })
    expect(site.requests.findLast(({ url }) => url === '/')?.headers[condition]).toBe(value)
  })

  test('does not trust a date from the second of the fetch', async () => {
    const date = new Date().toUTCString()
    const { site, run } = await crawl({ '/': send('one', { date, 'last-modified': date }) })
    await run()
    expect(site.requests.at(-1)?.headers['if-modified-since']).toBeUndefined()
  })

  test('writes nothing for a change in dropped parts', async () => {
    const html = (n: number) => `<p>text</p><p class="ad">${n}</p><footer>${n}</footer>`
    const { site, job } = await crawl({ '/': html(1) }, { drop: ['.ad'] })
    site.routes['/'] = html(2)
    expect((await job.run()).changes).toEqual([])
  })
})

test('charsets and compression give the right text', async () => {
  const shiftJis = Buffer.from('<meta charset="Shift_JIS">\x93\xfa\x96\x7b', 'latin1')
  const { texts } = await crawl({
    '/': page('home', 'bom', 'meta', 'header', 'none', 'gzip', 'br', 'both'),
    '/bom': send('\ufeffжук', { 'content-type': 'text/html; charset=windows-1251' }),
    '/meta': send(shiftJis),
    '/header': send(Buffer.from([0xe6]), { 'content-type': 'text/html;charset="cp1251"' }),
    '/none': send('naïve'),
    '/gzip': send(gzipSync('gzip'), { 'content-encoding': 'gzip' }),
    '/both': send(brotliCompressSync(gzipSync('both')), { 'content-encoding': 'gzip, br' }),
    '/br': send(brotliCompressSync('brotli'), { 'content-encoding': 'br' }),
  })
  expect(texts()).toEqual({
    '/': 'home',
    '/bom': 'жук',
    '/meta': '日本',
    '/header': 'ж',
    '/none': 'naïve',
    '/gzip': 'gzip',
    '/br': 'brotli',
    '/both': 'both',
  })
})

test('other types go on as a body, unless they hold no text', async () => {
  const { job, why } = await crawl({
    '/': page('home', 'paper', 'photo'),
    '/paper': send('%PDF-1.4', { 'content-type': 'application/pdf' }),
    '/photo': (_, response) => response.writeHead(200, { 'content-type': 'image/png' }).write('x'),
  })
  const withBody = job.records().filter(({ body }) => body)
  expect(withBody).toMatchObject([{ mimeType: 'application/pdf' }])
  expect(await withBody[0].body.text()).toBe('%PDF-1.4')
  expect(await why('/photo')).toContain('image/png holds no text')
})

test('a body that never ends, drips or inflates is cut off, and the crawl goes on', async () => {
  const repeat = (piece: string): Handler => {
    return (_, response) => {
      const timer = setInterval(() => response.write(piece), 2)
      response.on('close', () => clearInterval(timer))
    }
  }
  const { indexed, why } = await crawl(
    {
      '/': page('home', 'endless', 'drip', 'bomb', 'fine'),
      '/endless': repeat('x'.repeat(50_000)),
      '/drip': repeat('x'),
      '/bomb': send(gzipSync(Buffer.alloc(10_000_000)), { 'content-encoding': 'gzip' }),
      '/fine': page('fine'),
    },
    { maxSize: '100kB', timeout: '400ms' },
    { retry: { attempts: 1 } },
  )
  expect(indexed()).toEqual(['/', '/fine'])
  expect(await why('/endless')).toContain('larger than the limit of 100,000 bytes')
  expect(await why('/bomb')).toContain('larger than the limit of 100,000 bytes')
  expect(await why('/drip')).toContain('no whole answer within 0.4s')
})

test.each([{ 'content-length': 100 }, {}])('a body cut short is retried (%o)', async (headers) => {
  let tries = 0
  const { texts } = await crawl({
    '/': (request, response) => {
      if (++tries > 1) return send('whole')(request, response)
      response.writeHead(200, { 'content-type': 'text/html', ...headers })
      response.write('part', () => response.destroy())
    },
  })
  expect(texts()).toEqual({ '/': 'whole' })
})

test('at most four requests go to a host at once, under an honest name', async () => {
  let open = 0
  let most = 0
  const { site } = await crawl({
    '/': page('home', ...'abcdefghijkl'),
    '*': (request, response) => {
      most = Math.max(most, ++open)
      setTimeout(() => {
        open--
        send('leaf')(request, response)
      }, 10)
    },
  })
  expect(most).toBeLessThanOrEqual(4)
  expect(site.requests[0].headers['user-agent']).toMatch(/^trawld\/\d/)
})

test('check names what is wrong with a seed', async () => {
  const site = await serve({ '/': 403 })
  const instance = await createInstance(web, { urls: [site.origin] })
  const check = () => instance.check({ signal: new AbortController().signal })
  await expect(check()).rejects.toThrow('answered 403 Forbidden')
  site.routes['/'] = 'fine'
  await expect(check()).resolves.toBeUndefined()
  await instance.close()
})
