import { createSocket } from 'node:dgram'
import { once } from 'node:events'
import { createServer } from 'node:net'
import { expect, onTestFinished, test, vi } from 'vitest'
import { Bins } from '../../daemon/queue/throttles.ts'
import {
  crawl,
  fetching,
  jobOver,
  json,
  page,
  prose,
  redirect,
  script,
  send,
  serve,
  shell,
  showing,
} from './apps.ts'

const cors = { 'access-control-allow-origin': '*', 'access-control-allow-headers': '*' }

test('nothing reaches another origin, by any means', async () => {
  const contacts: string[] = []
  const tcp = createServer((socket) => contacts.push('TCP') && socket.destroy())
  await once(tcp.listen(0, '127.0.0.1'), 'listening')
  const { port } = tcp.address() as { port: number }
  const udp = createSocket('udp4').on('message', () => contacts.push('UDP'))
  await once(udp.bind(port, '127.0.0.1'), 'listening')
  for (const server of [tcp, udp]) onTestFinished(() => void server.close())

  const other = `http://127.0.0.1:${port}`
  const attempts = [
    `fetch('${other}')`,
    `fetch('/away')`,
    `navigator.sendBeacon('${other}')`,
    `new WebSocket('ws://127.0.0.1:${port}')`,
    `const Peer = window.RTCPeerConnection ?? frames[0].RTCPeerConnection
      const peer = new Peer({ iceServers: [{ urls: 'stun:127.0.0.1:${port}' }] })
      peer.createDataChannel(''); peer.setLocalDescription()`,
    `new EventSource('${other}')`,
    `open('${other}')`,
    `new Worker('/worker.js')`,
    `navigator.serviceWorker.register('/worker.js')`,
    `Object.assign(document.createElement('a'), { href: '${other}', target: '_blank' }).click()`,
  ]
  const hints = ['preconnect', 'prefetch', 'prerender', 'stylesheet', 'icon', 'manifest']
  const markup = `${hints.map((rel) => `<link rel="${rel}" href="${other}/">`).join('')}
    <script type="speculationrules">{ "prefetch": [{ "urls": ["${other}/"] }] }</script>
    <script src="${other}"></script><img src="${other}"><iframe src="${other}"></iframe>
    <iframe sandbox="allow-scripts" srcdoc="<script>fetch('${other}')</script>"></iframe>`
  const code = `${attempts.map((it) => `try { ${it} } catch {}`).join('\n')}
    setTimeout(() => show('${prose('Done')}'), 2500)`
  const { texts, site } = await crawl({
    '/': shell(code, markup),
    '/away': redirect(other),
    '/worker.js':
      script(`fetch('${other}'); fetch('/from-worker'); new WebSocket('ws://127.0.0.1:${port}')
      new WebTransport('https://127.0.0.1:${port}')`),
  })
  expect(texts()).toEqual({ '/': prose('Done') })
  expect(site.paths().sort()).toEqual(['/', '/away', '/from-worker', '/worker.js'])
  expect(contacts).toEqual([])
})

test('scripts and data come from all of the origin, but for what the rules forbid', async () => {
  const asked = ['/api/ok', '/api/robots', '/api/excluded', '/logout']
  const code = `await Promise.allSettled(${JSON.stringify(asked)}.map((url) => fetch(url)))
    show('${prose('Done')}')`
  const markup = `<img src="/a.png"><video src="/a.mp4"></video><iframe src="/frame"></iframe>
    <style>@font-face { font-family: f; src: url(/a.woff2) } p { font-family: f }</style>`
  const { site, indexed } = await crawl(
    {
      '/docs/': shell(code, markup),
      '/robots.txt': 'User-agent: *\nDisallow: /api/robots',
      '*': json(''),
    },
    (origin) => ({ urls: [`${origin}/docs/`], exclude: ['/api/excluded'], cookies: { a: '1' } }),
  )
  expect(indexed()).toEqual(['/docs/'])
  expect(site.paths()).toEqual(['/docs/', '/api/ok'])
})

test('a page whose data robots.txt forbids says so', async () => {
  const { why, indexed } = await crawl({
    '/': fetching('/api'),
    '/robots.txt': 'User-agent: *\nDisallow: /api',
  })
  expect(indexed()).toEqual([])
  expect(await why('/')).toContain('/api was not fetched: robots.txt forbids it')
})

test('another origin must be in renderOrigins, and gets no credentials', async () => {
  const cdn = await serve({ '/data': json('From afar', cors) })
  const code = `show(await get('${cdn.origin}/data', { headers: { authorization: document.cookie, 'x-app': '1' } }))`
  const site = await serve({ '/': shell(`await fetch('/own'); ${code}`) })
  const credentials = { bearer: 'token', cookies: { sid: '1' } }
  const refused = await jobOver(site.origin, credentials)
  await refused.run()
  expect(await refused.why('/')).toContain(`add ${cdn.origin} to renderOrigins`)
  expect(cdn.requests).toEqual([])

  cdn.routes['/data'] = json('From afar', {
    ...cors,
    'access-control-allow-headers': 'authorization, x-app',
  })
  const allowed = await jobOver(site.origin, { ...credentials, renderOrigins: [cdn.origin] })
  await allowed.run()
  expect(allowed.texts()).toEqual({ '/': 'From afar' })
  expect(cdn.requests.filter(({ headers }) => headers.authorization ?? headers.cookie)).toEqual([])
  expect(site.requests.find(({ url }) => url === '/own')?.headers).toMatchObject({
    authorization: 'Bearer token',
    cookie: 'sid=1',
    'user-agent': expect.stringMatching(/^trawld/),
  })
})

test('a private address that the options do not name is refused', async () => {
  const other = await serve({ '/data': json('Private', cors) })
  const { why } = await crawl({ '/': fetching(`${other.origin}/data`) }, { scope: 'any' })
  expect(await why('/')).toContain('is a private address')
  expect(other.requests).toEqual([])
})

test('a cookie that the shell sets goes with its own requests alone', async () => {
  const { texts } = await crawl(
    {
      '/': send(shell(`show(await get('/echo'), 'next')`), { 'set-cookie': 'csrf=1; HttpOnly' }),
      '/next': fetching('/echo'),
      '/echo': (request, response) => json(`Sent ${request.headers.cookie}`)(request, response),
    },
    { cookies: { sid: '2' } },
  )
  expect(texts()).toEqual({ '/': 'Sent sid=2; csrf=1', '/next': 'Sent sid=2' })
})

test.each([
  ['one response', fetching('/large'), '/large was not fetched: larger than the limit'],
  [
    'all responses',
    shell(`for (let n = 0; ; n++) await fetch('/half?' + n)`),
    'it needs over 20000 bytes',
  ],
  [
    'requests',
    shell(`for (let n = 0; n < 1001; n++) fetch('/empty?' + n)`),
    'it needs over 1000 requests',
  ],
  ['the result', shell(`show('word '.repeat(3000))`), 'once rendered, it is larger than the limit'],
])('there is a limit on %s', async (_, html, cause) => {
  const sized = (request, response) =>
    json('x'.repeat({ large: 11_000, half: 5000 }[request.url.slice(1).split('?')[0]] ?? 0))(
      request,
      response,
    )
  const { why, indexed } = await crawl({ '/': html, '*': sized }, { maxSize: '10kB' })
  expect(indexed()).toEqual([])
  expect(await why('/')).toContain(cause)
})

test("a page's requests keep within its host's concurrency", async () => {
  let [open, most] = [0, 0]
  const code = `await Promise.all([1, 2, 3, 4].map((n) => get('/data?' + n))); show('Done')`
  const { indexed } = await crawl(
    {
      '/': page('home', 'a', 'b', 'c'),
      ...Object.fromEntries(['/a', '/b', '/c'].map((path) => [path, shell(code)])),
      '*': (request, response) => {
        most = Math.max(most, ++open)
        setTimeout(() => json(open--)(request, response), 50)
      },
    },
    {},
    { throttles: [{ bin: '*', concurrency: 2 }] },
  )
  expect(indexed()).toHaveLength(4)
  expect(most).toBeLessThanOrEqual(2)
})

test.each([
  ['rate', '', { throttles: [{ bin: '*', rate: 1 }] }],
  ['Crawl-delay', 'User-agent: *\nCrawl-delay: 1', {}],
])('each request takes a turn under the %s, off the clock', async (_, robots, jobKeys) => {
  const turns = vi.spyOn(Bins.prototype, 'bookRequest')
  onTestFinished(() => turns.mockRestore())
  const code = `for (let n = 0; n < 9; n++) await fetch('/data' + n); show('Done')`
  const { texts, site } = await crawl(
    { '/': shell(code), '/robots.txt': robots || 404, '*': json('') },
    { renderTimeout: '6s' },
    { ...jobKeys, itemTimeout: '6s', retry: { attempts: 1 } },
  )
  expect(texts()).toEqual({ '/': 'Done' })
  expect(turns.mock.calls.map(([, rate]) => rate)).toEqual(site.paths().map(() => 1))
})

test('an item that waits for a tab does not time out', async () => {
  const names = [...'abcdefghijklmnop']
  const { first } = await crawl(
    {
      '/': page('home', ...names),
      '*': showing('Early', `setTimeout(() => show(location.pathname), 2500)`),
    },
    {},
    { throttles: [{ bin: '*', concurrency: 16 }], itemTimeout: '7s', retry: { attempts: 1 } },
  )
  expect(first).toMatchObject({ result: 'succeeded', added: 17 })
})
