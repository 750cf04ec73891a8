import { Agent } from 'undici'
import { expect, onTestFinished, test, vi } from 'vitest'
import { DownloadBudget } from '../../plugin-sdk/http/budget.ts'
import { exchange } from '../../plugin-sdk/http/exchange.ts'
import { send, serve } from '../../plugins/repository/web/test/site.ts'

test('past the limit only the oldest downloads go on, and each that ends frees another', () => {
  const budget = new DownloadBudget(2e6)
  const downloads = Array.from({ length: 7 }, () => ({ pause: vi.fn(), resume: vi.fn() }))
  const calls = (name) => downloads.map((download) => download[name].mock.calls.length)
  for (const download of downloads) budget.hold(download, download === downloads[6] ? 10 : 1e6)
  expect(calls('pause')).toEqual([0, 0, 0, 0, 1, 1, 0])
  budget.release(downloads[1])
  expect(calls('resume')).toEqual([0, 0, 0, 0, 1, 0, 0])
})

// Just past what counts as small, so that the pause comes with the last bytes.
const body = Buffer.alloc(256_001, 'abc')

test.each([
  ['a length', send(body, { 'content-length': body.length })],
  [
    'a length and no keep-alive',
    send(body, { 'content-length': body.length, connection: 'close' }),
  ],
  ['chunks', send(body)],
  ['a closed connection', ({ socket }) => socket.end(`HTTP/1.0 200 OK\r\n\r\n${body}`)],
])('downloads that had to wait arrive whole, when ended by %s', async (_, route) => {
  const { origin } = await serve({ '/': route })
  const agent = new Agent()
  onTestFinished(() => agent.destroy())
  const { signal } = new AbortController()
  const terms = { headers: {}, maxSize: 1e6, timeout: 60_000, budget: new DownloadBudget(0) }
  const replies = Array.from({ length: 10 }, () =>
    exchange(agent, new URL(origin), { signal }, terms),
  )
  for (const reply of await Promise.all(replies)) expect(reply.body.equals(body)).toBe(true)
})
