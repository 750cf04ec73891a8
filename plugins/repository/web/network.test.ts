import { describe, expect, onTestFinished, test } from 'vitest'
import web from './index.ts'
import { selfSigned } from './test/certificate.ts'
import { crawl, jobOver } from './test/crawl.ts'
import { resolveWith } from './test/resolver.ts'
import { page, redirect, send, serve } from './test/site.ts'

/** Processes one URL after another under these network settings. */
async function fetcher(options: object, network: object) {
  const instance = await web.create(web.config.parse(options), { network } as any)
  onTestFinished(() => instance.close())
  const call = { signal: new AbortController().signal, queue: {} }
  return (id: string) => instance.process({ id, attempt: 1 }, call)
}

describe('a crawl that may go anywhere', () => {
  test('keeps out of private addresses, unless told otherwise', async () => {
    resolveWith(() => '127.0.0.1')
    const inner = await serve({ '*': 'inner' })
    const hosts = ['intranet.test', '127.0.0.1', '0x7f.1', '[::ffff:127.0.0.1]']
    const links = hosts.map((host) => `http://${host}:${inner.port}/`)
    const routes = { '/': page('home', 'away', ...links), '/away': redirect(`${links[0]}led`) }
    const { site, job, first } = await crawl(routes, { scope: 'any' })
    expect(first).toMatchObject({ result: 'succeeded', added: 1 })
    expect(JSON.stringify(await job.explain(links[0]))).toContain('is a private address')
    expect(inner.requests).toEqual([])

    site.routes['/'] = page('home', links[0])
    await (await jobOver(site.origin, { scope: 'any', allowPrivateAddresses: true })).run()
    expect(inner.paths()).toEqual(['/'])
  })

  test('is not fooled by a name that turns private once it has been checked', async () => {
    const inner = await serve({ '*': 'inner' })
    let lookups = 0
    resolveWith(() => (++lookups === 1 ? undefined : '127.0.0.1'))
    const fetch = await fetcher({ urls: ['http://seed.test'], scope: 'any' }, {})
    expect(await fetch(`http://turncoat.test:${inner.port}/`)).toMatchObject({ status: 'skipped' })
    expect(lookups).toBe(2)
    expect(inner.requests).toEqual([])
  })
})

test('requests go through the proxy, which is not asked for private addresses', async () => {
  resolveWith(() => '127.0.0.1')
  const proxy = await serve({ 'http://site.test/': 'proxied' })
  const network = { proxy: proxy.origin, noProxy: '' }
  const fetch = await fetcher({ urls: ['http://site.test/'], scope: 'any' }, network)
  expect(await fetch('http://site.test/')).toMatchObject({ document: { text: 'proxied' } })
  expect(await fetch('http://intranet.test/')).toMatchObject({ status: 'skipped' })
  expect(proxy.paths()).toEqual(['http://site.test/robots.txt', 'http://site.test/'])
})

test('a seed that moves to HTTPS takes its scope and credentials along, given the CA', async () => {
  const secure = await serve({ '/': send(page('home', 'a')) }, selfSigned)
  const plain = await serve({ '/': redirect(`${secure.origin}/`) })
  const options = { urls: [plain.origin], bearer: 'token' }

  const wary = await fetcher(options, {})
  await expect(wary(`${plain.origin}/`)).rejects.toThrow('name its authority in network.ca')

  // Each runner learns of the move by itself, from whichever item it gets first.
  const network = { ca: selfSigned.cert }
  const [one, other] = [await fetcher(options, network), await fetcher(options, network)]
  expect(await one(`${plain.origin}/`)).toMatchObject({ links: [{ id: `${secure.origin}/` }] })
  expect(await other(`${secure.origin}/`)).toMatchObject({ links: [`${secure.origin}/a`] })
  expect(secure.requests.at(-1)?.headers.authorization).toBe('Bearer token')
})
