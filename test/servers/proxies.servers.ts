import { once } from 'node:events'
import { existsSync, writeFileSync } from 'node:fs'
import type { RequestListener } from 'node:http'
import { createServer as createTlsServer } from 'node:https'
import { connect } from 'node:net'
import { join } from 'node:path'
import { pipeline } from 'node:stream'
import { createServer as createTlsSocketServer } from 'node:tls'
import { createDispatcher, defineRepository, type NetworkSettings } from 'trawld/sdk'
import { createInstance, createTestJob } from 'trawld/sdk/testing'
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { messageOf } from '../../daemon/errors.ts'
import slack from '../../plugins/notification/slack/index.ts'
import webhook from '../../plugins/notification/webhook/index.ts'
import opensearch from '../../plugins/output/opensearch/index.ts'
import solr from '../../plugins/output/solr/index.ts'
import webhookOutput from '../../plugins/output/webhook/index.ts'
import feed from '../../plugins/repository/feed/index.ts'
import git from '../../plugins/repository/git/index.ts'
import { createRepository, smartHttp } from '../../plugins/repository/git/test/repositories.ts'
import s3 from '../../plugins/repository/s3/index.ts'
import { startStore } from '../../plugins/repository/s3/test/store.ts'
import web from '../../plugins/repository/web/index.ts'
import embed from '../../plugins/transformation/embed/index.ts'
import { project } from '../helpers/drop-ins.ts'
import { listen } from '../helpers/server.ts'
import { createAuthority } from './certificates.ts'
import { call, expectSuccess } from './output-suite.ts'
import { PROXY_ADDRESS, PROXY_PASSWORD, type ProxyName, startProxy } from './proxies.ts'

const authority = createAuthority('ours')
const identity = authority.issue('server', 'IP:127.0.0.1')
const ca = authority.cert
afterEach(() => void vi.unstubAllEnvs())

/** A server that notes how each request reached it. */
async function serve(scheme: string, handler: RequestListener) {
  const routes = new Set<string>()
  const noting: RequestListener = (request, response) => {
    routes.add(request.socket.remoteAddress === PROXY_ADDRESS ? 'proxied' : 'direct')
    if (request.headers['proxy-authorization']) routes.add("with the proxy's password")
    handler(request, response)
  }
  const { url } = await listen(noting, scheme === 'https' ? createTlsServer(identity) : undefined)
  return { url: url.replace('http', scheme), routes: () => [...routes] }
}

const site: RequestListener = ({ url }, response) => {
  const pages = {
    '/': ['text/html', '<p>home</p><a href="/a">a</a>'],
    '/a': ['text/html', '<p>page a</p>'],
    '/feed': [
      'application/rss+xml',
      `<rss version="2.0"><channel><title>News</title><item><guid>one</guid><title>One</title>
       <description>first</description></item></channel></rss>`,
    ],
  }
  const [type = 'text/plain', body] = pages[url ?? ''] ?? []
  response.writeHead(body ? 200 : 404, { 'content-type': type }).end(body)
}

/** A plugin as its authors are shown one: it takes a 404 at its word. */
const fetching = (url: string) =>
  defineRepository({
    name: 'fetching',
    create: (_, { fetch }) => ({
      seed: ({ queue }) => queue.enqueue(['a']),
      async process({ id }) {
        const response = await fetch(`${url}/${id}`)
        if (response.status === 404) return { status: 'gone' }
        return { status: 'ok', document: { text: await response.text() } }
      },
    }),
  })

async function bucket(): Promise<RequestListener> {
  const { options } = await startStore({ 'a.txt': 'object a' })
  return async (request, response) => {
    const answer = await fetch(options.endpoint + request.url)
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text())
  }
}

/** For each: what it talks to, and the plugin with its options. */
const sources: Record<
  string,
  [() => Promise<RequestListener> | RequestListener, (url: string) => any[]]
> = {
  web: [() => site, (url) => [web, { urls: [url] }]],
  feed: [() => site, (url) => [feed, { urls: [`${url}/feed`] }]],
  'context.fetch': [() => site, (url) => [fetching(url)]],
  s3: [bucket, (endpoint) => [s3, { endpoint, bucket: 'docs' }]],
  git: [
    () => smartHttp(createRepository({ 'a.txt': 'file a' }).path, 'git:secret'),
    (url) => [git, { url, password: 'secret' }],
  ],
}

const targets: Record<string, (url: string) => [any, object]> = {
  opensearch: (url) => [opensearch, { urls: [url], index: 'docs' }],
  solr: (url) => [solr, { urls: [url], collection: 'docs' }],
  webhook: (url) => [webhook, { url }],
  'the webhook output': (url) => [webhookOutput, { url }],
  embed: (url) => [embed, { url, model: 'any' }],
  slack: (url) => [slack, { url }],
}

/** The `fetch` that a plugin is given under these settings. */
async function fetchUnder(network: NetworkSettings) {
  let given: any
  const create = (config, context) => {
    given = context.fetch
    return webhook.create(config, context)
  }
  const instance = await createInstance(
    { ...webhook, create },
    { url: 'http://127.0.0.1' },
    { network },
  )
  onTestFinished(instance.close)
  return given
}

/** A job whose network settings can change between runs. */
async function crawl(name: string, scheme: string) {
  const [handlerFor, stepFor] = sources[name]
  const server = await serve(scheme, await handlerFor())
  const [plugin, options] = stepFor(server.url)
  const job = await createTestJob({ repository: [plugin, options], retry: { attempts: 1 } })
  onTestFinished(job.close)
  async function under(settings: NetworkSettings) {
    const network = { ca, ...settings }
    const fetch = await fetchUnder(network)
    const create = (config, context) => plugin.create(config, { ...context, network, fetch })
    await job.edit({ repository: [{ ...plugin, create }, options] })
    return job
  }
  return { ...server, under }
}

/** Has an output or a notification call its server, and resolves to any error's message. */
async function contact(name: string, url: string, settings: NetworkSettings): Promise<string> {
  const [plugin, options] = targets[name](url)
  const instance: any = await createInstance(
    plugin,
    { ...options },
    { network: { ca, ...settings } },
  )
  onTestFinished(instance.close)
  return instance.check(call).then(() => '', messageOf)
}

describe.each<ProxyName>(['squid', 'tinyproxy'])('%s', (name) => {
  type Started = Awaited<ReturnType<typeof startProxy>>
  let open: Started
  let locked: Started
  const refusing: Started[] = []
  let refusingWith200: string
  beforeAll(async () => {
    open = await startProxy(name)
    locked = await startProxy(name, { login: true })
    refusing.push(await startProxy(name, { refuse: true }))
    if (name !== 'squid') return
    for (const refuse of ['404:ERR_ACCESS_DENIED', `301:${open.url}/no`, '200:ERR_ACCESS_DENIED']) {
      refusing.push(await startProxy(name, { refuse }))
    }
    refusingWith200 = refusing[refusing.length - 1].url
  })
  afterAll(() => Promise.all([open, locked, ...refusing].map((one) => one?.server.close())))

  const working = () => [open.url, locked.urlWith(PROXY_PASSWORD)]
  const failing = () => [locked.url, locked.urlWith('mistaken'), ...refusing.map(({ url }) => url)]

  describe.each(['http', 'https'])('to %s', (scheme) => {
    test.each(Object.keys(sources))('%s goes through it', async (source) => {
      for (const proxy of working()) {
        const { under, routes } = await crawl(source, scheme)
        expect((await expectSuccess(await under({ proxy }))).added).toBeGreaterThan(0)
        expect(routes()).toEqual(['proxied'])
      }
    })

    test.each(Object.keys(sources))('%s changes nothing when it refuses', async (source) => {
      const { under } = await crawl(source, scheme)
      await expectSuccess(await under({ proxy: open.url }))
      for (const proxy of failing()) {
        const job = await under({ proxy })
        const { summary, changes } = await job.run({ mode: 'full', approveDeletions: true })
        expect.soft(changes, proxy).toEqual([])
        expect.soft(summary.result, proxy).not.toBe('succeeded')
      }
    })

    test.each(Object.keys(targets))(
      '%s goes through it, and names it when it refuses',
      async (target) => {
        const { url, routes } = await serve(scheme, (_, response) => response.end('{}'))
        for (const proxy of failing()) {
          const message = await contact(target, url, { proxy })
          // A 200 in answer to CONNECT looks like a tunnel, until TLS fails in it.
          const looksOpen = scheme === 'https' && proxy === refusingWith200
          const expected = looksOpen ? /cannot reach/ : /the proxy 127\.0\.0\.1:\d+ answered \d{3}/
          expect.soft(message, proxy).toMatch(expected)
          expect(message).not.toContain('mistaken')
        }
        for (const proxy of working())
          expect(await contact(target, url, { proxy })).not.toContain('proxy')
        expect(routes()).toEqual(['proxied'])
      },
    )
  })
})

describe.each(['web', 'git'])('the route of %s', (source) => {
  let proxy: Awaited<ReturnType<typeof startProxy>>
  beforeAll(async () => {
    proxy = await startProxy('tinyproxy')
  })
  afterAll(() => proxy.server.close())

  test.each([
    ['127.0.0.1', 'direct'],
    ['example.org,127.0.0.0/8', 'direct'],
    ['127.0.0.1:PORT', 'direct'],
    ['example.org,*', 'direct'],
    ['127.0.0.1:1,10.0.0.0/8', 'proxied'],
  ])('with noProxy %s is %s', async (list, route) => {
    const { url, under, routes } = await crawl(source, 'http')
    const noProxy = list.replace('PORT', new URL(url).port)
    await expectSuccess(await under({ proxy: proxy.url, noProxy }))
    expect(routes()).toEqual([route])
  })

  test.each([
    ['HTTP_PROXY', 'http'],
    ['https_proxy', 'https'],
  ])('follows %s, even with no scheme in it', async (variable, scheme) => {
    const { under, routes } = await crawl(source, scheme)
    vi.stubEnv(variable, new URL(proxy.url).host)
    await expectSuccess(await under({}))
    expect(routes()).toEqual(['proxied'])
  })

  test('follows an empty noProxy rather than NO_PROXY', async () => {
    const { under, routes } = await crawl(source, 'http')
    vi.stubEnv('NO_PROXY', '127.0.0.1')
    await expectSuccess(await under({ proxy: proxy.url, noProxy: '' }))
    expect(routes()).toEqual(['proxied'])
  })
})

test("git's credential helpers are not given the proxy's password to store", async () => {
  const proxy = await startProxy('tinyproxy', { login: true })
  onTestFinished(() => proxy.server.close())
  const { dir } = project()
  const [config, stored] = [join(dir, 'gitconfig'), join(dir, 'credentials')]
  writeFileSync(config, `[credential]\nhelper = store --file=${stored}\n`)
  vi.stubEnv('GIT_CONFIG_GLOBAL', config)
  const open = smartHttp(createRepository({ a: 'a' }).path, 'git:secret')
  const { url } = await serve('http', (request, response) => {
    request.headers.authorization = `Basic ${btoa('git:secret')}`
    open(request, response)
  })
  const network = { proxy: proxy.urlWith(PROXY_PASSWORD) }
  const instance = await createInstance(git, { url }, { network })
  await instance.check?.(call).finally(instance.close)
  expect(existsSync(stored)).toBe(false)
})

test("a page is never taken from a proxy's cache unchecked", async () => {
  const proxy = await startProxy('squid')
  onTestFinished(() => proxy.server.close())
  let text = 'old'
  const { url } = await serve('http', (_, response) => {
    response.writeHead(200, { 'content-type': 'text/plain', 'cache-control': 'max-age=3600' })
    response.end(text)
  })
  const fetch = await fetchUnder({ proxy: proxy.url })
  expect(await (await fetch(url)).text()).toBe('old')
  text = 'new'
  expect(await (await fetch(url)).text()).toBe('new')
})

test('headers that are used again do not keep the first host', async () => {
  const proxy = await startProxy('tinyproxy')
  onTestFinished(() => proxy.server.close())
  const dispatcher = await createDispatcher({ ca, proxy: proxy.url })
  onTestFinished(() => dispatcher.destroy())
  const headers = { accept: '*/*' }
  for (const _ of ['first', 'second']) {
    const { url } = await serve('https', (request, response) => response.end(request.headers.host))
    const { body } = await dispatcher.request({ origin: url, path: '/', method: 'GET', headers })
    expect(await body.text()).toBe(new URL(url).host)
  }
})

test.each(['web', 'git'])('%s trusts network.ca for a proxy that speaks TLS', async (source) => {
  const proxy = await startProxy('tinyproxy')
  onTestFinished(() => proxy.server.close())
  const front = createTlsSocketServer(identity, (socket) => {
    pipeline(socket, connect(Number(new URL(proxy.url).port), '127.0.0.1'), socket, () => {})
  })
  await once(front.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void front.close())
  const { under, routes } = await crawl(source, 'https')
  await expectSuccess(await under({ proxy: `https://127.0.0.1:${(front.address() as any).port}` }))
  expect(routes()).toEqual(['proxied'])
})

test('a proxy that is down is not taken for the site', async () => {
  const proxy = await startProxy('tinyproxy')
  await proxy.server.close()
  const { url } = await serve('http', site)
  expect(await contact('webhook', url, { proxy: proxy.url })).toContain('cannot reach the proxy')
})
