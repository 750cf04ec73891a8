import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { privateKey } from '../../../plugin-sdk/content/credentials/test/samples.ts'
import web from './index.ts'
import { crawl, jobOver } from './test/crawl.ts'
import { type Handler, page, redirect, send, serve, urlset } from './test/site.ts'

const FIRST = 'fake+first/0123456789'
const SECOND = 'fake+second/0123456789'
const queryOf = (token: string) => `?token=${encodeURIComponent(token)}`

/** A site that needs its current token on every request, and repeats it wherever it can. */
async function lockedSite() {
  const lock = { token: FIRST }
  const answer: Handler = (request, response) => {
    const { pathname, searchParams } = new URL(request.url as string, 'http://127.0.0.1')
    const query = queryOf(lock.token)
    const routes = {
      '/': send(page(`home ${lock.token}`, `/a${query}&n=1`, `/old${query}`)),
      '/old': redirect(`/b${query}`),
      '/map': send(gzipSync(urlset(`/c${query}`)), { 'content-type': 'application/gzip' }),
    }
    const isOpen = searchParams.get('token') === lock.token
    const route = isOpen ? (routes[pathname] ?? send(page(pathname))) : send('', {}, 403)
    route(request, response)
  }
  const { origin } = await serve({ '*': answer })
  const options = () => ({
    urls: [`${origin}/${queryOf(lock.token)}`],
    sitemaps: [`${origin}/map${queryOf(lock.token)}`],
  })
  return { lock, origin, options, ...(await jobOver(origin, options())) }
}

test('a token in a seed reaches only the site, and a new one redoes nothing', async () => {
  const { lock, origin, options, job, run, why } = await lockedSite()
  expect(await run()).toMatchObject({ result: 'succeeded', added: 4 })
  expect(job.records().map(({ url }) => url?.replace(origin, ''))).toEqual([
    '/',
    '/a?n=1',
    '/b',
    '/c',
  ])
  expect(JSON.stringify([job.records(), await why(`/c${queryOf(FIRST)}`)])).not.toContain('first')

  lock.token = SECOND
  await job.edit({ repository: [web, options()] })
  const { summary, changes } = await job.run()
  expect(summary).toMatchObject({ result: 'succeeded', unchanged: 4 })
  expect(changes).toEqual([])
})

test.each([FIRST, SECOND])('ids that hold a token leave at once, when it is %s', async (token) => {
  const { lock, origin, options, job, run } = await lockedSite()
  const ids = ['/', '/b', '/c'].map((path) => origin + path + queryOf(FIRST))
  const earlier = {
    ...web,
    revision: 1,
    create: () => ({
      seed: async ({ queue }) => void (await queue.enqueue(ids)),
      process: ({ id }) => ({ status: 'ok' as const, document: { text: id } }),
    }),
  }
  await job.edit({ repository: [earlier, options()], deletionGuard: { count: 1 } })
  expect(await run()).toMatchObject({ added: 3 })

  lock.token = token
  await job.edit({ repository: [web, options()] })
  expect(await run()).toMatchObject({ added: 4, deleted: 3 })
  expect(JSON.stringify(job.records())).not.toContain('first')
  expect(await run()).toMatchObject({ result: 'succeeded', unchanged: 4 })
})

test('another site gets the token only if the first one sent it there', async () => {
  const [trusted, stranger] = [await serve({ '*': page('one') }), await serve({ '*': page('two') })]
  const links = [`${trusted.origin}/${queryOf(FIRST)}`, `${stranger.origin}/?token=REDACTED-token`]
  await crawl({ '*': page('home', ...links) }, (origin) => ({
    urls: [`${origin}/${queryOf(FIRST)}`],
    scope: 'any',
    allowPrivateAddresses: true,
  }))
  expect(trusted.paths()).toEqual([`/${queryOf(FIRST)}`])
  expect(stranger.paths()).toEqual(['/?token=REDACTED-token'])
})

test('seeds that differ only in a token stay apart, and a word stays in the text', async () => {
  const routes = { '/?token=apples': page('apples'), '/?token=cherries': page('cherries') }
  const urls = (origin: string) => Object.keys(routes).map((path) => origin + path)
  const { texts } = await crawl(routes, (origin) => ({ urls: urls(origin) }))
  expect(Object.values(texts())).toEqual(['apples', 'cherries'])
})

test.each([
  ['?key=HANDBOOK', '?key=HANDBOOK'],
  ['?key=fake0123456789', ''],
  ['?auth=fake0123456789&n=1', '?n=1'],
  ['?api-key=fake', ''],
])('the seed /%s has the url /%s', async (query, shown) => {
  const { job } = await crawl({ [`/${query}`]: page('home') }, (origin) => ({
    urls: [`${origin}/${query}`],
  }))
  expect(new URL(job.records()[0].url).search).toBe(shown)
})

test('a linked credential is left out, and a page about one stays', async () => {
  const file = (text: string) => send(text, { 'content-type': 'text/plain' })
  const routes = {
    '/': page('home', '/deploy', '/.env', '/wiki/id_rsa'),
    '/deploy': file(privateKey),
    '/.env': file('A=1'),
    '/wiki/id_rsa': page('about keys'),
  }
  const { indexed, why } = await crawl(routes)
  expect(indexed()).toEqual(['/', '/wiki/id_rsa'])
  expect(await why('/deploy')).toContain('private key')
  expect((await crawl(routes, { include: ['**', '.env'] })).indexed()).toContain('/.env')
})
