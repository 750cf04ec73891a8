import { describe, expect, test } from 'vitest'
import web from './index.ts'
import { addsNothing } from './same-text.ts'
import { crawl } from './test/crawl.ts'
import { type Handler, hashed, page, type Route, redirect, send } from './test/site.ts'

const QUIET = { result: 'succeeded', added: 0, updated: 0, deleted: 0, held: 0 }
const names = Array.from({ length: 30 }, (_, index) => `p${index}`)
const naming = (href: string, body: string) => `<link rel="canonical" href="${href}">${body}`

/** The paths that one more run asks for, which must change nothing. */
async function pathsOfQuietRun({ site, run }: Awaited<ReturnType<typeof crawl>>) {
  site.requests.length = 0
  expect(await run()).toMatchObject(QUIET)
  return site.paths().sort()
}

describe('spellings of one page', () => {
  test('give one document, are written once, and then cost a request each', async () => {
    const guide = page('Start here.', 'setup', 'setup/', 'index.html')
    const setup = hashed(page('Plug in the loom.'))
    const routes = {
      '/docs/': guide,
      '/docs/index.html': guide,
      '/docs/setup': setup,
      '/docs/setup/': setup,
    }
    const crawled = await crawl(routes, (origin) => ({ urls: [`${origin}/docs/`] }))
    expect(crawled.first).toMatchObject({ added: 2, deleted: 0 })
    expect(crawled.indexed()).toEqual(['/docs/', '/docs/setup/'])
    expect(await crawled.why('/docs/setup')).toContain('it is a duplicate of')
    expect(await pathsOfQuietRun(crawled)).toEqual(Object.keys(routes))
  })

  test.each([
    ['/a/', '/a'],
    ['/a/', '/a/Default.aspx'],
    ['/a', '/a/index.php'],
    ['/a/index.html', '/a/index.htm'],
    ['/a.html', '/a.html/'],
    ['/a/?p=2', '/a/index.php?p=2'],
  ])('leave %s and not %s, whichever is found first', async (kept, other) => {
    for (const [early, late] of [
      [kept, other],
      [other, kept],
    ]) {
      const routes = { '/': page('home', early, 'x'), '/x': page('x', 'y'), '/y': page('y', late) }
      const crawled = await crawl({ ...routes, [kept]: 'a', [other]: 'a' }, {}, { concurrency: 1 })
      expect(crawled.indexed()).toEqual(['/', kept, '/x', '/y'])
      expect(await pathsOfQuietRun(crawled)).toHaveLength(5)
    }
  })

  test('that nothing links to are not asked for', async () => {
    const paths = ['/a', '/b/', '/c/index.html']
    const { site, indexed } = await crawl({ '/': page('home', ...paths), '*': page('leaf') })
    expect(indexed()).toEqual(['/', ...paths])
    expect(site.paths().sort()).toEqual(['/', ...paths])
  })

  test.each<[string, Route, string[]]>([
    ['says more', 'One. Two.', ['/a', '/a/']],
    ['has another title', '<title>Other</title>One.', ['/a', '/a/']],
    ['is missing', 404, ['/a']],
    ['fails', 500, ['/a']],
    ['redirects to the first', redirect('/a'), ['/a']],
    ['is noindex', send('One.', { 'x-robots-tag': 'noindex' }), ['/a']],
    ['names the first as canonical', naming('/a', 'One.'), ['/a']],
  ])('keep the first where the preferred one %s', async (_, route, expected) => {
    const { run, indexed } = await crawl({ '/': page('h', 'a', 'a/'), '/a': 'One.', '/a/': route })
    expect(indexed()).toEqual(['/', ...expected])
    expect(await run()).toMatchObject({ added: 0, deleted: 0 })
  })

  test('follow an edit of either, in the next run', async () => {
    const same = hashed('one')
    const { site, run, texts } = await crawl({ '/': page('h', 'a', 'a/'), '/a': same, '/a/': same })
    const steps: [string, Route, object][] = [
      ['/a/', hashed('two'), { '/a': 'one', '/a/': 'two' }],
      ['/a/', same, { '/a/': 'one' }],
      ['/a', hashed('two'), { '/a': 'two', '/a/': 'one' }],
      ['/a', same, { '/a/': 'one' }],
      ['/a/', 500, { '/a/': 'one' }],
      ['/a/', 404, { '/a': 'one' }],
      ['/a/', same, { '/a/': 'one' }],
    ]
    for (const [path, route, expected] of steps) {
      site.routes[path] = route
      await run()
      expect(texts()).toEqual({ '/': 'h', ...expected })
    }
  })

  test('give way to the other once the preferred one has lost its links', async () => {
    const routes = { '/': page('h', 'a', 'a/'), '*': hashed('a') }
    const { site, run, indexed } = await crawl(routes, {}, { unlinkedFor: '0s' })
    site.routes['/'] = page('h', 'a')
    await run()
    expect(indexed()).toEqual(['/', '/a'])
  })

  test('stay merged in a minimal and in a full run', async () => {
    const { job, indexed } = await crawl({ '/': page('h', 'a', 'a/'), '*': hashed('a') })
    for (const mode of ['minimal', 'full'] as const) {
      expect((await job.run({ mode })).changes).toEqual([])
    }
    expect(indexed()).toEqual(['/', '/a/'])
  })

  test('both give their relative links, and start no chain', async () => {
    const setup = page('setup', 'next', 'setup/')
    const anywhere: Handler = (request, response) =>
      send(/setup\/?$/.test(request.url ?? '') ? setup : `at ${request.url}`)(request, response)
    const { site, indexed } = await crawl({ '/': page('home', 'setup'), '*': anywhere })
    expect(indexed()).toEqual(['/', '/next', '/setup/', '/setup/next'])
    expect(site.paths()).not.toContain('/setup/setup/setup/')
  })

  test('that were all indexed are merged past both guards', async () => {
    const paths = names.flatMap((name) => [`/${name}`, `/${name}/`, `/${name}/index.html`])
    const each =
      (textOf: (path: string) => string): Handler =>
      (request, response) =>
        send(textOf(request.url as string))(request, response)
    const routes = { '/': page('home', ...paths), '*': each((path) => `about ${path}`) }
    const { site, job, run, indexed } = await crawl(routes)
    site.routes['*'] = each((path) => `about ${path.split('/')[1]}`)
    await job.edit({ repository: [{ ...web, revision: 'next' }, { urls: [`${site.origin}/`] }] })
    expect(await run()).toMatchObject({ result: 'succeeded', deleted: 60, held: 0 })
    expect(indexed()).toHaveLength(31)
  })

  test('are not merged by an outage', async () => {
    const paths = names.flatMap((name) => [`/${name}`, `/${name}/`])
    const own: Handler = (request, response) => send(`about ${request.url}`)(request, response)
    const { site, run, texts } = await crawl({ '/': page('home', ...paths), '*': own })
    const before = texts()
    site.routes['*'] = 'Back soon'
    expect(await run()).toMatchObject({ result: 'partial', deleted: 0 })
    site.routes['*'] = own
    await run()
    expect(texts()).toEqual(before)
  })

  test('are merged though each response has its own time', async () => {
    let second = 10
    const stamped: Handler = (request, response) =>
      send(`<p>Hello.<p>Generated at 08:00:${second++}`)(request, response)
    const { run, indexed } = await crawl({ '/': page('home', 'a', 'a/'), '*': stamped })
    expect(await run()).toMatchObject({ added: 0, deleted: 0 })
    expect(indexed()).toEqual(['/', '/a/'])
  })
})

describe('a page with a canonical link', () => {
  test('is indexed for as long as it has text of its own', async () => {
    const first = naming('/kiln', page('My kiln stops heating.', 'kiln?page=2'))
    const crawled = await crawl({
      '/': page('Forum', 'kiln'),
      '/kiln': hashed(first),
      '/kiln?page=2': hashed(naming('/kiln', page('Solved.'))),
    })
    const { site, run, indexed } = crawled
    expect(await pathsOfQuietRun(crawled)).toEqual(['/', '/kiln', '/kiln?page=2'])
    expect(indexed()).toEqual(['/', '/kiln', '/kiln?page=2'])
    site.routes['/kiln'] = hashed(`${first}<p>Solved.`)
    await run()
    expect(indexed()).toEqual(['/', '/kiln'])
    site.routes['/kiln'] = hashed(first)
    await run()
    expect(indexed()).toEqual(['/', '/kiln', '/kiln?page=2'])
  })

  test('that every page has loses none, and the target is not asked for each time', async () => {
    const own: Handler = (request, response) =>
      send(naming('/about', `at ${request.url}`))(request, response)
    const crawled = await crawl({ '/': page('home', ...names), '*': own })
    expect(crawled.indexed()).toHaveLength(32)
    expect(crawled.site.paths().length).toBeLessThan(40)
    expect(await pathsOfQuietRun(crawled)).toHaveLength(32)
  })

  test('stays if it is a file, or only quoted by the home page', async () => {
    const { indexed } = await crawl({
      '/': page('News. A post.', 'post', 'file'),
      '/post': naming('/', 'A post.'),
      '/file': send('Notes', { 'content-type': 'text/plain', link: '</post>; rel=canonical' }),
    })
    expect(indexed()).toEqual(['/', '/file', '/post'])
  })
})

test.each([
  ['1. Pear\n2. Apple', '1. Apple\n2. Pear', true],
  ['Pear, apple', 'Apple, pear', true],
  ['# Kiln\n\nIt is hot.', 'Menu\n\n## Kiln\n\nIt is hot. Comments follow.', true],
  ['Text.\nViewed 1,204 times', 'Text.\nViewed 987 times', true],
  ['Text.\nStand: 2.1.2027 08:00:01', 'Text.\nStand: 2.1.2027 08:00:02', true],
  ['Text.\nPrint this page\nPrinted on 2 January 2027', 'Text.', true],
  ['Sorted by price\n- Pear', 'Sorted by name\n- Pear', true],
  ['Text. Solved.', 'Text.', false],
  ['It works.', 'I doubt that it works.', false],
  ['Price: 20', 'Price: 30', false],
  ['Doors open at 10:30.', 'Doors open at 14:00.', false],
  ['Mon | 9\nTue | 10', 'Mon | 10\nTue | 9', false],
  ['Text.\nThe pump failed at 08:00:01.', 'Text.', false],
  ['Text.\nUpdated 2 gaskets.', 'Text.', false],
  [
    '1:00:01 a\n1:00:02 b\n1:00:03 c\n1:00:04 d',
    '2:00:01 a\n2:00:02 b\n2:00:03 c\n2:00:04 d',
    false,
  ],
  ['京都本店。閉店しました。', '京都本店。', false],
])('%j adds nothing to %j: %s', (text, other, expected) => {
  expect(addsNothing(text, other)).toBe(expected)
})
