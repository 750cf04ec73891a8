import { describe, expect, onTestFinished, test, vi } from 'vitest'
import web from './index.ts'
import { crawl, jobOver } from './test/crawl.ts'
import { resolveWith } from './test/resolver.ts'
import { page, redirect, send, serve, urlset } from './test/site.ts'

// With no grace for unlinked pages, only links that are kept can save what lies below.
const noGrace = { unlinkedFor: '0s' }
const form = '<input type="password">'
const list = send(page('list', 'a'), { 'x-robots-tag': 'noindex' })

describe.each([
  ['a noindex list', list],
  ['a redirect', redirect('/a')],
])('%s keeps its links', (_, hub) => {
  test.each([
    ['400', 400],
    ['401', 401],
    ['204', 204],
    ['an empty body', '\n'],
    ['a sign-in form', form],
    ['a redirect to sign in', redirect('/login', 302)],
    ['too much', 'x'.repeat(2000)],
  ])('when it answers %s', async (_, broken) => {
    const routes = { '/': page('home', 'hub'), '/hub': hub, '/a': page('a'), '/login': form }
    const { site, run, indexed } = await crawl(routes, { maxSize: '1kB' }, noGrace)
    site.routes['/hub'] = broken
    expect(await run()).toMatchObject({ result: 'partial', failed: 1 })
    expect(indexed()).toEqual(['/', '/a'])
  })
})

test('a list that answers 404 loses its links at once', async () => {
  const routes = { '/': page('home', 'hub'), '/hub': list, '/a': page('a') }
  const { site, run } = await crawl(routes, {}, noGrace)
  site.routes['/hub'] = 404
  expect(await run()).toMatchObject({ result: 'succeeded', deleted: 1 })
})

test('a list whose address is now refused as private keeps its links', async () => {
  resolveWith(() => '127.0.0.1')
  const other = await serve()
  const routes = { '/': page('home', `http://other.test:${other.port}/`), '/a': page('a') }
  const site = await serve(routes)
  other.routes['/'] = redirect(`${site.origin}/a`)
  const options = { urls: [`${site.origin}/`], scope: 'any' }
  const { job, run } = await jobOver(
    site.origin,
    { ...options, allowPrivateAddresses: true },
    noGrace,
  )
  await run()
  await job.edit({ repository: [web, options] })
  expect(await run()).toMatchObject({ failed: 1, deleted: 0 })
})

describe('a first crawl', () => {
  test.each([401, 403, 451])('shows a link that answers %i as a failure', async (code) => {
    const { first, why } = await crawl({ '/': page('home', 'a'), '/a': code })
    expect(first).toMatchObject({ result: 'partial', failed: 1 })
    expect(await why('/a')).toContain(`"code":${code}`)
  })

  test('skips bad links, empty pages and the ways to sign in, as do later runs', async () => {
    const routes = {
      '/bad': 400,
      '/post-only': 405,
      '/empty': '',
      '/login': form,
      '/admin/login': 401,
      '/account': redirect('/login?next=account', 302),
      '/login?next=account': form,
    }
    const { first, run } = await crawl({ '/': page('home', ...Object.keys(routes)), ...routes })
    expect(first).toMatchObject({ result: 'succeeded', added: 1 })
    expect(await run()).toMatchObject({ result: 'succeeded' })
  })

  test('shows a sitemap that answers 403 as a failure', async () => {
    const { first } = await crawl({ '/robots.txt': 'Sitemap: /map', '/map': 403, '/': 'home' })
    expect(first).toMatchObject({ result: 'partial', failed: 1 })
  })
})

describe('the pages of a sitemap', () => {
  const start = () => {
    const routes = { '/robots.txt': 'Sitemap: /map', '/map': urlset('/a'), '/': 'home', '/a': 'a' }
    return crawl(routes, {}, noGrace)
  }

  test.each([403, 404, '', '<h1>Back soon</h1>'])('stay while robots.txt is %j', async (robots) => {
    const { site, run } = await start()
    site.routes['/robots.txt'] = robots
    await run()
    expect(await run()).toMatchObject({ result: 'succeeded', unchanged: 2, deleted: 0 })
  })

  test('stay while it answers 404 and is still named', async () => {
    const { site, run } = await start()
    site.routes['/map'] = 404
    await run()
    expect(await run()).toMatchObject({ failed: 1, unchanged: 2, deleted: 0 })
    site.routes['/robots.txt'] = 'User-agent: *\nAllow: /'
    expect(await run()).toMatchObject({ result: 'succeeded', deleted: 1 })
  })

  test('go with the second run that finds both it and robots.txt removed', async () => {
    const { site, run } = await start()
    Object.assign(site.routes, { '/robots.txt': 404, '/map': 404 })
    expect(await run()).toMatchObject({ failed: 1, deleted: 0 })
    expect(await run()).toMatchObject({ result: 'succeeded', deleted: 1 })
    expect(await run()).toMatchObject({ result: 'succeeded' })
  })

  test('go after a week, where what is removed answers 403', async () => {
    const { site, run } = await start()
    Object.assign(site.routes, { '/robots.txt': 403, '/map': 403 })
    await run()
    expect(await run()).toMatchObject({ failed: 1, deleted: 0 })
    onTestFinished(() => void vi.useRealTimers())
    vi.useFakeTimers({
      toFake: ['Date'],
      now: Date.now() + 8 * 86_400_000,
      shouldAdvanceTime: true,
    })
    expect(await run()).toMatchObject({ result: 'succeeded', deleted: 1 })
    expect(await run()).toMatchObject({ result: 'succeeded' })
  })
})
