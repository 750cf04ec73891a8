import { expect, test } from 'vitest'
import {
  crawl,
  fetching,
  hang,
  json,
  page,
  prose,
  redirect,
  script,
  send,
  shell,
  showing,
} from './apps.ts'

test('a shell is read as its scripts leave it, and other pages as they are served', async () => {
  const { first, texts, site } = await crawl({
    '/': shell(`show('Home', 'plain', 'shadow')`, '<nav><a href="static">link</a></nav>'),
    '/static': send(Buffer.from(showing('Caf\xe9'), 'latin1'), {
      'content-type': 'text/html; charset=latin1',
    }),
    '/plain': `<p>${prose('Plain')}</p><script src="/unused.js"></script>`,
    '/shadow': shell(`root.innerHTML = '<div><b slot="s">slotted</b><i>unused</i></div>'
      root.firstChild.attachShadow({ mode: 'open' }).innerHTML = '<p>In &lt;shadow> <slot name="s">no</slot></p>'`),
  })
  expect(first).toMatchObject({ result: 'succeeded' })
  expect(texts()).toEqual({
    '/': 'Home',
    '/static': 'Café',
    '/plain': prose('Plain'),
    '/shadow': expect.stringMatching(/^In \\?<shadow> \**slotted\**$/),
  })
  expect(site.paths().sort()).toEqual(['/', '/plain', '/shadow', '/static'])
})

test('render: always runs the scripts of a page that has text without them', async () => {
  const { texts } = await crawl(
    { '/': `<p>${prose('Plain')}</p><script>document.write('<p>More</p>')</script>` },
    { render: 'always' },
  )
  expect(texts()['/']).toBe(`${prose('Plain')}\n\nMore`)
})

test('a short page that scripts add nothing to is indexed', async () => {
  const { texts } = await crawl(
    { '/': '<p>Call 555 0100</p><script>var a</script>' },
    { render: 'always' },
  )
  expect(texts()).toEqual({ '/': 'Call 555 0100' })
})

test('a seed that draws only a menu gives its links', async () => {
  const { texts } = await crawl({ '/': shell(`show('', 'a')`), '/a': showing('Loading a truck') })
  expect(texts()['/a']).toBe('Loading a truck')
})

test('content is waited for, however it comes', async () => {
  const [start, done] = [prose('Start'), prose('Done')]
  const pages = {
    timer: shell(`setTimeout(() => show('${done}'), 4000)`),
    later: showing(start, `setTimeout(() => show('${done}'), 1000)`),
    chain: showing(start, `show(await get(await get(await get('/first'))))`),
    xhr: showing(
      start,
      `const x = new XMLHttpRequest(); x.onload = () => show(JSON.parse(x.response))
      x.open('POST', '/done'); x.send('query')`,
    ),
    imported: showing(start, `show((await import('/chunk.js')).text)`),
    worker: shell(`new Worker('/worker.js').onmessage = ({ data }) => show(data)`),
    polling: showing(done, `setInterval(() => get('/done?t=' + Date.now()), 20)`),
    animated: showing(
      done,
      `const draw = (t) => { root.style.top = t; requestAnimationFrame(draw) }; draw()`,
    ),
    dialogs: shell(`alert('a'); confirm('b'); onbeforeunload = () => 'c'; show('${done}')`),
    events: showing(done, `new EventSource('/never')`),
    longPoll: shell(`fetch('/never').catch(() => {}); show(await get('/done'))`),
    reload: shell(
      `if (document.cookie) show('${done}'); else { document.cookie = 'a=1'; location.reload() }`,
    ),
    retry: shell(`show(await get('/flaky').catch(() => get('/flaky')))`),
  }
  let tries = 0
  const { first, texts } = await crawl(
    {
      '/': page(done, ...Object.keys(pages)),
      ...Object.fromEntries(Object.entries(pages).map(([name, html]) => [`/${name}`, html])),
      '/first': json('/second'),
      '/second': (request, response) => setTimeout(json('/done'), 500, request, response),
      '/chunk.js': script(`export const text = '${done}'`),
      '/worker.js': script(`fetch('/done').then((it) => it.json()).then(postMessage)`),
      '/never': hang,
      '/flaky': (request, response) => json(done, {}, tries++ ? 200 : 500)(request, response),
      '*': json(done),
    },
    { renderTimeout: '12s' },
    { retry: { attempts: 1 } },
  )
  expect(texts()).toEqual(
    Object.fromEntries(['', ...Object.keys(pages)].map((name) => [`/${name}`, done])),
  )
  expect(first).toMatchObject({ result: 'succeeded' })
})

test.each([false, true])(
  'data and scripts are fetched anew on each run (trustLastmod: %s)',
  async (trustLastmod) => {
    const html = shell('', '<script src="/app.js" defer></script>')
    const { site, run, texts } = await crawl(
      {
        '/': (request, response) =>
          send(
            html,
            { etag: '"1"' },
            request.headers['if-none-match'] ? 304 : 200,
          )(request, response),
        '/map.xml': '<urlset><url><loc>/</loc><lastmod>2020-01-01</lastmod></url></urlset>',
        '/app.js': script(`get('/data').then((text) => show('Old ' + text))`),
        '/data': json('one'),
      },
      (origin) => ({ trustLastmod, sitemaps: [`${origin}/map.xml`] }),
    )
    expect(await run()).toMatchObject({ result: 'succeeded', added: 0, updated: 0 })
    site.routes['/app.js'] = script(`get('/data').then((text) => show('New ' + text))`)
    site.routes['/data'] = json('two')
    await run()
    expect(texts()).toEqual({ '/': 'New two' })
  },
)

test.each([
  ['answers 500', 500, '/data answered 500'],
  ['answers 429', send('', { 'retry-after': '0' }, 429), '/data answered 429'],
  ['answers 403', 403, '/data answered 403'],
  ['never answers', hang, '/data did not answer in time'],
])('a page whose data %s keeps its copy', async (_, route, cause) => {
  const { site, run, texts, why } = await crawl(
    { '/': fetching('/data'), '/data': json(prose('Good')) },
    { timeout: '2s' },
  )
  site.routes['/data'] = route
  expect(await run()).toMatchObject({ failed: 1 })
  expect(texts()).toEqual({ '/': prose('Good') })
  expect(await why('/')).toContain(cause)
})

test.each([
  ['fails', 503],
  ['hangs', hang],
])('a page with much text beside data that %s keeps its copy too', async (_, route) => {
  const chrome = prose('Chrome')
  const code = `show('${chrome}' + await get('/data').catch(() => 'Oops'))`
  const { site, run, texts } = await crawl(
    { '/': showing(chrome, code), '/data': json('Good') },
    { timeout: '2s' },
  )
  site.routes['/data'] = route
  expect(await run()).toMatchObject({ failed: 1 })
  expect(texts()).toEqual({ '/': `${chrome}Good` })
})

test('a page that stays a shell is not indexed, and says why', async () => {
  const { indexed, why } = await crawl({
    '/': page('home', 'missing', 'throws', 'idle', 'spinner'),
    '/spinner': shell(`root.innerHTML = '<h1>Title</h1><div id="content"></div>'; get('/none')`),
    '/missing': shell(`show('Loading…')`, '<script src="/gone.js"></script>'),
    '/throws': shell(`throw new Error('boom')`),
    '/idle': showing('Loading…'),
  })
  expect(indexed()).toEqual(['/'])
  expect(await why('/missing')).toContain('/gone.js answered 404')
  expect(await why('/spinner')).toContain('/none answered 404')
  expect(await why('/throws')).toContain('boom')
  expect(await why('/idle')).toContain('gave it no text')
})

test('a page whose data is gone, and that says so, is gone', async () => {
  const { site, run, indexed } = await crawl({
    '/': page('home', 'a'),
    '/a': shell(`show(await get('/data').catch(() => 'Page not found'))`),
    '/data': json('Here'),
  })
  expect(indexed()).toEqual(['/', '/a'])
  site.routes['/data'] = 404
  await run()
  expect(indexed()).toEqual(['/'])
})

test('a script that changes the address redirects, if the new one can be crawled', async () => {
  const renamed = (path: string) => showing('Text', `history.replaceState(null, '', '${path}')`)
  const { indexed, site, why } = await crawl(
    {
      '/docs/': page('home', 'moved', 'renamed', 'unserved', 'state', 'outside', 'hops'),
      '/docs/moved': shell(`location = 'new'`),
      '/docs/new': page('New'),
      '/docs/renamed': renamed('name'),
      '/docs/name': renamed('name'),
      '/docs/unserved': renamed('unknown'),
      '/docs/state': renamed('?tab=1'),
      '/docs/outside': shell(`location.replace('/elsewhere')`),
      '/docs/hops': fetching('/old-data'),
      '/old-data': redirect('/data'),
      '/data': json('Data'),
    },
    (origin) => ({ urls: [`${origin}/docs/`] }),
  )
  expect(indexed()).toEqual(
    ['', 'hops', 'name', 'new', 'state', 'unserved'].map((name) => `/docs/${name}`),
  )
  expect(await why('/docs/outside')).toContain('outside the scope')
  expect(site.paths()).not.toContain('/elsewhere')
})

test('each route in a fragment is a page', async () => {
  const { texts } = await crawl({
    '/': shell(`show('At ' + (location.hash.slice(1) || 'home'), '#/', '#/a', '#!/b', '#top', '#/a?id=part')
      root.insertAdjacentHTML('beforeend', '<h2 id="part"></h2>')`),
  })
  expect(texts()).toEqual({ '/': 'At home', '/#/a': 'At /a', '/#!/b': 'At !/b' })
})

test.each([
  ['storage', '0', ''],
  ['a database', '(await indexedDB.databases()).length', `indexedDB.open('left')`],
])(
  'a page finds nothing that an earlier one left in %s, and their script is downloaded once',
  async (_, found, leave) => {
    const app =
      script(`const found = [document.cookie, name, localStorage.length, sessionStorage.length]
    show('Found ' + [...found, ${found}].join(':'))
    const leave = () => { document.cookie = name = localStorage.a = sessionStorage.a = 'a=1' }
    const eachFrame = () => { leave(); requestAnimationFrame(eachFrame) }
    eachFrame()
    onpagehide = leave
    ${leave}`)
    const { texts, site } = await crawl(
      {
        '/': page('Found ::0:0:0', ...'abcd'),
        '/app.js': app,
        '*': shell('', '<script type="module" src="/app.js"></script>'),
      },
      {},
      { concurrency: 1 },
    )
    expect(Object.values(texts())).toEqual(Array(5).fill('Found ::0:0:0'))
    expect(site.paths().filter((path) => path === '/app.js')).toHaveLength(1)
  },
)
