import { text } from 'node:stream/consumers'
import { auth, defineRepository } from 'trawld/sdk'
import { createInstance } from 'trawld/sdk/testing'
import { describe, expect, onTestFinished, test } from 'vitest'
import { ok, repositoryWith, testJob } from '../helpers/fakes.ts'
import { listen } from '../helpers/server.ts'

/** `answer` gives a body, or `[status, body, headers]` as `{ reply }`. */
async function serverOf(answer) {
  const requests: any[] = []
  const { url } = await listen(async (request, response) => {
    const { pathname: path, searchParams } = new URL(request.url ?? '', 'http://api')
    const seen = {
      path,
      query: Object.fromEntries(searchParams),
      headers: request.headers,
      body: await text(request),
    }
    requests.push(seen)
    const given = await answer(seen, requests.length)
    const [status, body = '', headers = {}] = given.reply ?? [200, given]
    response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body))
  })
  return { url, requests }
}

async function clientOf(answer, options = {}) {
  const server = await serverOf(answer)
  const plugin = defineRepository({
    name: 'client',
    create: (_, { http }) => ({
      seed() {},
      api: http({ baseUrl: `${server.url}/v1`, ...options }),
    }),
  })
  const instance: any = await createInstance(plugin)
  onTestFinished(instance.close)
  return { ...server, api: instance.api }
}

async function all(pages) {
  const found: unknown[] = []
  for await (const page of pages) found.push(page)
  return found
}

test.each([
  [{ username: 'ann', password: 'é' }, { headers: { authorization: 'Basic YW5uOsOp' } }],
  [{ token: 't' }, { headers: { authorization: 'Bearer t' } }],
  [{ apiKey: 'k' }, { headers: { 'x-api-key': 'k' } }],
  [{ apiKey: 'k', query: 'key' }, { query: { key: 'k', a: '1' } }],
])('sends %j, and never to another origin', async (given, sent) => {
  const other = await serverOf(() => 'the file')
  const redirect = { reply: [302, '', { location: `${other.url}/file` }] }
  const { api, requests } = await clientOf(() => redirect, { auth: auth().parse(given) })
  expect(await (await api.blob('/files/1', { query: { a: 1, b: undefined } })).text()).toBe(
    'the file',
  )
  expect(requests).toMatchObject([{ path: '/v1/files/1', ...sent }])
  const { headers, query } = other.requests[0]
  expect([headers.authorization, headers['x-api-key'], query.key]).toEqual([
    undefined,
    undefined,
    undefined,
  ])
})

test('credentials must name one scheme', () => {
  expect(() => auth().parse({ password: 'p' })).toThrow('password needs username')
  expect(() => auth().parse({ token: 't', apiKey: 'k' })).toThrow('just one of')
})

test('a path cannot climb out of the base, nor an address lead to a private host', async () => {
  const { api, url, requests } = await clientOf(() => ({}))
  for (const path of ['a/../../admin', '%2e%2E/admin', '..\\admin', '.\t./admin']) {
    await expect(api.get(path)).rejects.toThrow('must not have')
  }
  await expect(api.get(url.replace('127.0.0.1', 'localhost'))).rejects.toMatchObject({
    name: 'PermanentError',
  })
  await api.get('//host/a:b')
  expect(requests.map(({ path }) => path)).toEqual(['/v1/host/a:b'])
})

test.each([
  [401, 'StopRun'],
  [403, 'PermanentError'],
  [404, 'PermanentError'],
  [409, 'Error'],
  [500, 'RetryLater'],
])('%i throws %s, with the path and the body but not the key', async (code, name) => {
  const { api } = await clientOf(() => ({ reply: [code, 'no such\nthing'] }), {
    auth: { apiKey: 'k3y', query: 'key' },
  })
  const error = await api.get('a').catch((error) => error)
  expect(error).toMatchObject({
    name,
    code,
    message: expect.stringMatching(/\/v1\/a answered \d+ .*: no such thing$/),
  })
  expect(error.response.url).not.toContain('k3y')
})

test('only JSON is JSON, long ids stay whole, and `find` takes 404 for nothing', async () => {
  const replies = { '/v1/login': '<html>', '/v1/id': '{"id":12345678901234567890}' }
  const { api } = await clientOf(({ path }) => replies[path] ?? { reply: [404] })
  await expect(api.get('login')).rejects.toThrow('answered 200 OK, but not with JSON: <html>')
  expect(await api.get('id')).toEqual({ id: '12345678901234567890' })
  expect(await api.find('absent')).toBeUndefined()
})

test('a short rate limit is waited out, and a long one is left to the job', async () => {
  const limits = [
    [429, '', { 'retry-after': '0' }],
    [403, '', { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '0' }],
    undefined,
    [429, '', { 'retry-after': '600' }],
  ]
  const { api } = await clientOf((_, count) => ({ reply: limits[count - 1] }))
  expect(await api.post('a', {})).toEqual({})
  await expect(api.get('a')).rejects.toMatchObject({ after: 600_000, pauseBin: true })
})

describe('paging', () => {
  const numberOf = ({ query, body }) => Number(query.p ?? JSON.parse(body || '{}').p ?? 0)
  const nextOf = (request) => (numberOf(request) < 2 ? numberOf(request) + 1 : null)

  test.each([
    ['a Link header', {}, (next) => [{}, { link: `<?p=9>; rel="last", <?p=${next}>; rel="next"` }]],
    [
      'an address',
      { paging: { next: '@odata.nextLink' } },
      (next) => [{ '@odata.nextLink': `list?p=${next}` }],
    ],
    ['a cursor', { paging: { cursor: 'meta.next', param: 'p' } }, (next) => [{ meta: { next } }]],
    [
      'a cursor in the body',
      { json: {}, paging: { cursor: 'next', param: 'p' } },
      (next) => [{ next }],
    ],
  ])('follows %s, past a page that fails once', async (_, options, pointTo: any) => {
    const { api } = await clientOf((request, count) => {
      const [body = {}, headers] = nextOf(request) ? pointTo(nextOf(request)) : []
      return {
        reply:
          count === 2
            ? [503, '', { 'retry-after': '0' }]
            : [200, { ...body, n: numberOf(request) }, headers],
      }
    })
    expect(await all(api.pages('list', options))).toMatchObject([{ n: 0 }, { n: 1 }, { n: 2 }])
  })

  const paging = { offset: 'p', items: 'items', total: 'total' }

  test('by offset misses nothing when an earlier entry is deleted meanwhile', async () => {
    const entries = [...'abcdef']
    const { api } = await clientOf((request, count) => {
      if (count === 2) entries.shift()
      return {
        items: entries.slice(numberOf(request), numberOf(request) + 2),
        total: entries.length,
      }
    })
    const pages: any[] = await all(api.pages('list', { paging }))
    expect([...new Set(pages.flatMap(({ items }) => items))].sort()).toEqual([...'abcdef'])
  })

  test.each([
    [1, {}],
    [0, { p: 0 }],
  ])('by number from %i misses nothing when an earlier entry is deleted', async (first, query) => {
    const entries = [...'abcdefg']
    const { api, requests } = await clientOf((request, count) => {
      if (count === 2) entries.shift()
      const start = (Number(request.query.p ?? first) - first) * 2
      return { items: entries.slice(start, start + 2), total: entries.length }
    })
    const byNumber = { page: 'p', items: 'items', total: 'total' }
    const pages: any[] = await all(api.pages('list', { query, paging: byNumber }))
    expect([...new Set(pages.flatMap(({ items }) => items))].sort()).toEqual([...'abcdefg'])
    expect(requests).toHaveLength(5)
  })

  test('by number starts from the page that the path names', async () => {
    const { api } = await clientOf(({ query }) => ({ items: [[1, 2], [3], []][query.p] }))
    const pages: any[] = await all(api.pages('list?p=0', { paging: { page: 'p', items: 'items' } }))
    expect(pages.flatMap(({ items }) => items)).toEqual([1, 2, 3])
  })

  test('by a cursor of several parameters, which an error with status 200 does not end', async () => {
    const first = {
      items: [1],
      errors: [{ id: 1, message: 'listed' }],
      continue: { from: 'b', step: '-' },
    }
    const { api, requests } = await clientOf((_, count) => (count > 1 ? { error: 'lag' } : first))
    const pages = api.pages('list', { paging: { cursor: 'continue' } })
    await expect(all(pages)).rejects.toThrow('has a page with an error: "lag"')
    expect(requests[1].query).toEqual(first.continue)
  })

  test.each([
    [{ cursor: 'nextcursor', param: 'p' }, { next_cursor: 'b' }, 'next_cursor'],
    [{ cursor: 'meta.afer', param: 'p' }, { meta: { after: 'b', hasMore: true } }, 'meta.hasMore'],
    [{ next: 'next' }, { links: { next: '?p=1' } }, 'links.next'],
    [{ next: (page) => page.links.nxt }, { links: { next: '?p=1' } }, 'links.next'],
    [{ next: 'odata.nextLink' }, { '@odata.nextLink': '?p=1' }, '@odata.nextLink'],
  ])('by %j throws, since the page %j has more elsewhere', async (paging, page, key) => {
    const { api } = await clientOf(() => page)
    await expect(all(api.pages('list', { paging }))).rejects.toThrow(`though \`${key}\` says`)
  })

  test.each([
    ['token', { nextSyncToken: 'a', items: [{ next: 1 }] }],
    ['token', { next: null, next_cursor: 0, has_more: false }],
    ['token', { next_cursor: 'for later changes', has_more: false }],
    ['token', { token: null, next: 'a' }],
    [() => null, { next: 'a' }],
  ])('by the cursor %s ends at %j', async (cursor, page) => {
    const { api } = await clientOf(() => page)
    expect(await all(api.pages('list', { paging: { cursor, param: 'p' } }))).toEqual([page])
  })

  test('by number throws if the pages hold fewer than the total', async () => {
    const { api } = await clientOf((_, count) => ({
      items: [[1, 2], [3], []][count - 1],
      total: 4,
    }))
    const byNumber = { page: 'p', items: 'items', total: 'total' }
    await expect(all(api.pages('list', { paging: byNumber }))).rejects.toThrow('after 3 of 4')
  })

  test.each([
    ['ended after 1 of 5', (_, count) => ({ items: count > 1 ? [] : [1], total: 5 })],
    ['repeats a page', () => ({ items: [1], total: 5 })],
    ['an error: "denied"', () => ({ items: [], total: 0, errors: [{ message: 'denied' }] })],
    ['keeps changing', (_, count) => ({ items: [count], total: 5 + (count % 2) })],
    ['has a page with no list', () => ({ status: 'busy', total: 5 })],
  ])('throws for a listing that %s', async (fault, answer) => {
    const { api } = await clientOf(answer)
    await expect(all(api.pages('list', { paging }))).rejects.toThrow(fault)
  })
})

test('an expired cursor leads to a full listing, and a request ends with its call', async () => {
  let ids = ['a', 'b', 'c']
  const { url } = await serverOf(({ path, query }) => {
    if (path === '/c') return new Promise(() => {})
    return query.since ? { reply: [410] } : ids
  })
  const ended: unknown[] = []
  const repository = repositoryWith(
    ({ http }) => {
      const api = http({ baseUrl: url })
      return {
        async seed({ queue, cursor }) {
          await queue.enqueue(
            await api.get('changes', { query: { since: cursor }, expired: [410] }),
          )
          return { cursor: 'now' }
        },
        process: ({ id }) =>
          api.get(id).then(
            () => ok(id),
            (error) => void ended.push(error.message),
          ),
      }
    },
    { reportsDeletions: true },
  )
  const job = await testJob({ repository, itemTimeout: '500ms', retry: { attempts: 1 } })
  await job.run()
  expect(ended).toEqual(['no answer within 500ms'])
  ids = ['a']
  expect((await job.run()).summary).toMatchObject({ result: 'succeeded', deleted: 1 })
})

test('an answer from a server that got no credentials ends no listing, and proves nothing gone', async () => {
  const other = await serverOf(({ path }) => (path === '/absent' ? { reply: [404] } : []))
  const answers = {
    '/v1/linked': { reply: [200, [1], { link: `<${other.url}/2>; rel="next"` }] },
    '/v1/moved': { reply: [301, '', { location: `${other.url}/1` }] },
    '/v1/item': { reply: [301, '', { location: `${other.url}/absent` }] },
  }
  const { api } = await clientOf(({ path }) => answers[path], { auth: { token: 't' } })
  await expect(all(api.pages('linked'))).rejects.toThrow('gets no credentials')
  await expect(all(api.pages('moved'))).rejects.toThrow('gets no credentials')
  await expect(api.find('item')).rejects.toThrow('gets no credentials')
})

test('a charset that does not exist is read as UTF-8', async () => {
  const headers = { 'content-type': 'application/json; charset=utf8mb4' }
  const { api } = await clientOf(() => ({ reply: [200, ['é'], headers] }))
  expect(await api.get('a')).toEqual(['é'])
})
