import { checkRepository } from 'trawld/sdk/testing'
import { describe, expect, test } from 'vitest'
import web from './index.ts'
import { compilePattern } from './patterns.ts'
import { crawl, jobOver } from './test/crawl.ts'
import { resolveWith } from './test/resolver.ts'
import { page, redirect, send, serve } from './test/site.ts'
import { normalizeUrl } from './urls.ts'

const canonical = (href: string, text: string) => `<link rel="canonical" href="${href}">${text}`

test('keeps the repository contract', async () => {
  const { origin } = await serve({ '/': page('home', 'a'), '/a': page('a') })
  await checkRepository(web, { urls: [origin] })
})

test.each([
  ['HTTP://User:pw@Site.Test:80/a/./b/../c#x', 'http://site.test/a/c'],
  ['http://site.test/%7ejo/%c3%a9/é%2f?', 'http://site.test/~jo/%C3%A9/%C3%A9%2F'],
  ['http://site.test/a;jsessionid=1?b=2&utm_x=1&a=+', 'http://site.test/a?b=2&a=+'],
  ['http://site.test//other.test/?', 'http://site.test//other.test/'],
  ['javascript:alert(1)', undefined],
])('%s has the id %s', (href, id) => expect(normalizeUrl(href)?.href).toBe(id))

test.each([
  ['*.pdf', '/a/b.pdf?x=1', true],
  ['*.pdf', '/a/b.pdfs', false],
  ['/private', '/private/a', true],
  ['/private', '/a/private', false],
  ['**/private/**', '/a/private/b', true],
  ['/a/*.html', '/a/b/c.html', false],
  ['*?sort=*', '/list?sort=up', true],
  ['/é b/', '/é b/c', true],
  ['/%7Ejo', '/~jo/a', true],
  ['/caf%c3%a9', '/café', true],
  ['/"a"/{b}', '/"a"/{b}', true],
  ["*?q='a'", "/list?q='a'", true],
  ["/it's", "/it's", true],
  ['http://*.test/docs/**', '/docs/a', true],
])('the pattern %s on %s gives %s', (glob, path, matches) => {
  expect(compilePattern(glob)(new URL(path, 'http://site.test'))).toBe(matches)
})

describe('links', () => {
  test('resolve as in a browser, to one document each', async () => {
    const hrefs = ['x', '?a=1&amp;p=2', 'x#part', 'x?utm_source=mail', '../b/x', 'x?sid=1']
    const { site, indexed } = await crawl(
      { '/': `<base href="/b/">${page('home', ...hrefs)}`, '*': page('leaf') },
      { ignoreParameters: ['sid'] },
    )
    expect(indexed()).toEqual(['/', '/b/?a=1&p=2', '/b/x'])
    expect(site.paths()).toHaveLength(3)
  })

  test('that are spelt alike lead to different places from different pages', async () => {
    const { indexed } = await crawl({
      '/': page('home', 'd/a', 'd/b', 'e/f/g'),
      '/d/a': page('a', '?p=2', '../x'),
      '/d/b': page('b', '?p=2'),
      '/e/f/g': page('g', '../x', '../../../../y'),
      '*': page('leaf'),
    })
    expect(indexed().join(' ')).toBe('/ /d/a /d/a?p=2 /d/b /d/b?p=2 /e/f/g /e/x /x /y')
  })

  test('are found in frames and refreshes', async () => {
    const { indexed } = await crawl({
      '/': '<frameset><frame src="menu"></frameset>',
      '/menu': '<meta http-equiv="refresh" content="0; url=real">Moved',
      '/real': page('real'),
    })
    expect(indexed()).toEqual(['/real'])
  })

  test('outside the scope, excluded or never text are not requested', async () => {
    const other = await serve({ '*': page('other') })
    const hrefs = ['../up', other.origin, 'away', 'old/a', 'logo.png', 'in']
    const { site, indexed, why } = await crawl(
      { '/d/': page('home', ...hrefs), '/d/away': redirect(other.origin), '*': page('leaf') },
      (origin) => ({ urls: [`${origin}/d/`], exclude: ['old/**'] }),
    )
    expect(site.paths().sort()).toEqual(['/d/', '/d/away', '/d/in'])
    expect(other.requests).toEqual([])
    expect(indexed()).toEqual(['/d/', '/d/in'])
    expect(await why('/up')).toContain('outside the scope')
    expect(await why('/d/old/a#top')).toContain('exclude pattern old/**')
  })

  test('are narrowed by include, and a seed that it omits only gives links', async () => {
    const routes = { '/': page('home', 'docs/a', 'blog/a'), '*': page('leaf') }
    expect((await crawl(routes, { include: ['/docs/**'] })).indexed()).toEqual(['/docs/a'])
  })
})

describe('a redirect', () => {
  test('gives one document for the pair, and moves the base of its links', async () => {
    const { run, indexed } = await crawl({
      '/': page('home', 'old'),
      '/old': redirect('/d/'),
      '/d/': page('d', 'x'),
      '/d/x': page('x'),
    })
    expect(await run()).toMatchObject({ result: 'succeeded', unchanged: 3, deleted: 0 })
    expect(indexed()).toEqual(['/', '/d/', '/d/x'])
  })

  test('of a seed to www. takes the scope along', async () => {
    resolveWith(() => '127.0.0.1')
    const site = await serve()
    const www = `http://www.site.test:${site.port}`
    site.routes['*'] = (request, response) => {
      const isMoved = request.headers.host?.startsWith('www.')
      return (isMoved ? send(page('text', '/a')) : redirect(www + request.url))(request, response)
    }
    const { run, indexed } = await jobOver(www, { urls: [`http://site.test:${site.port}/`] })
    await run()
    expect(await run()).toMatchObject({ result: 'succeeded', unchanged: 2 })
    expect(indexed()).toEqual(['/', '/a'])
  })

  test('of a seed to its folder narrows the scope to that', async () => {
    const { indexed } = await crawl(
      { '/docs': redirect('/docs/'), '*': page('text', '/docs/a', '/blog') },
      (origin) => ({ urls: [`${origin}/docs`] }),
    )
    expect(indexed()).toEqual(['/docs/', '/docs/a'])
  })

  test('of a seed to anywhere else fails the run, naming the place', async () => {
    const other = await serve({ '*': page('other') })
    const { first } = await crawl({ '/': redirect('/b'), '/b': redirect(`${other.origin}/new`) })
    expect(first.result).toBe('failed')
    expect(first.error).toContain(`redirects to ${other.origin}/new`)
    expect(other.requests).toEqual([])
  })

  test('that loops or never ends is cut off, and an indexed page keeps its copy', async () => {
    const { site, run, indexed, why } = await crawl({
      '/': page('home', 'a', 'r0'),
      '/a': page('a'),
      '*': (request, response) =>
        redirect(`/r${Number(request.url?.slice(2)) + 1}`)(request, response),
    })
    site.routes['/a'] = redirect('/a')
    expect(await run()).toMatchObject({ result: 'partial', deleted: 0 })
    expect(indexed()).toEqual(['/', '/a'])
    expect(await why('/a')).toContain('redirects in a loop')
    expect(site.paths().length).toBeLessThan(80)
  })
})

describe('a canonical link', () => {
  test.each([
    [['</s.css>; rel=preload', '<b>; rel=canonical'], ['/b']],
    ['</s.css>; rel=preload, <b>; title="x, <y>"; REL = "alternate Canonical"', ['/b']],
    ['</b>; title="; rel=canonical"; rel=next', ['/a', '/b']],
    ['</b>; rel=canonical-not', ['/a', '/b']],
  ])('in the headers %j leaves %j', async (link, expected) => {
    const a = send('<base href="/elsewhere/">b', { link })
    const { indexed } = await crawl({ '/': page('home', 'a', 'b'), '/a': a, '/b': page('b') })
    expect(indexed()).toEqual(['/', ...expected])
  })

  test.each([
    ['to a real page leaves that page', { '/b': page('a') }, ['/b']],
    ['to a redirect back leaves the first', { '/b': redirect('/a') }, ['/a']],
    ['to a page that names the first leaves one', { '/b': canonical('/a', 'a') }, ['/a']],
    ['to a redirect loop is ignored', { '/': page('home', 'a'), '/b': redirect('/b') }, ['/a']],
    ['to a dead page is ignored', { '/b': 404 }, ['/a']],
    ['to the home page is ignored', { '/a': canonical('/', 'a') }, ['/a']],
  ])('%s, on every run', async (_, routes, expected) => {
    const home = page('home', 'a', 'b')
    const { run, indexed } = await crawl({ '/': home, '/a': canonical('/b', 'a'), ...routes })
    expect(indexed()).toEqual(['/', ...expected])
    expect(await run()).toMatchObject({ result: 'succeeded', added: 0, updated: 0, deleted: 0 })
  })
})

describe('a trap', () => {
  test('of ever longer paths ends, and is named', async () => {
    const { indexed, why } = await crawl({
      '*': (request, response) =>
        send(page(`at ${request.url}`, 'more/', '/real'))(request, response),
    })
    expect(indexed()).toEqual(['/', '/more/', '/more/more/', '/more/more/more/', '/real'])
    expect(await why('/more/more/more/more/')).toMatch(/trap: its path repeats .*more/)
  })

  test('of endless months ends at the limit of hops', async () => {
    const { first, indexed } = await crawl({
      '/': page('home', 'real', 'month?n=1'),
      '/real': page('real'),
      '*': (request, response) => {
        const month = Number(request.url?.split('=')[1])
        send(page(`month ${month}`, `?n=${month + 1}`))(request, response)
      },
    })
    expect(first).toMatchObject({ added: 1002, pastHopLimit: 1 })
    expect(indexed()).toContain('/real')
  })
})
