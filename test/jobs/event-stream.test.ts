import { once } from 'node:events'
import { connect } from 'node:net'
import { setImmediate } from 'node:timers/promises'
import { expect, onTestFinished, test, vi } from 'vitest'
import { OWNER } from '../../daemon/api/access.ts'
import { Authentication } from '../../daemon/api/authentication.ts'
import { streamEvents } from '../../daemon/api/event-stream.ts'
import { createServer } from '../../daemon/api/server.ts'
import { served } from '../helpers/served.ts'
import { listen } from '../helpers/server.ts'

test('a client that stops reading events is cut off, and forgotten', async () => {
  const events = { listeners: new Set<any>(), remoteListeners: new Set() }
  const { url } = await listen((_, response) => streamEvents({ events } as any, response))
  const client = connect(Number(new URL(url).port), '127.0.0.1').on('error', () => {})
  onTestFinished(() => void client.destroy())
  client.write('GET / HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n')
  await once(client, 'readable')
  expect(events.listeners.size).toBe(1)

  // 100 MB, which is far more than the system's own buffers take.
  const event = { type: 'run.started', message: 'x'.repeat(100_000) }
  for (let sent = 0; sent < 1000 && events.listeners.size > 0; sent++) {
    for (const listener of events.listeners) listener(event)
    await setImmediate()
  }
  expect([events.listeners.size, events.remoteListeners.size]).toEqual([0, 0])
})

test('a client that leaves while its token is read leaves no listener behind', async () => {
  const { daemon } = (await served([])).machine
  const app = await createServer(daemon, () => 'the token')
  onTestFinished(() => app.close())
  await app.listen({ host: '127.0.0.1', port: 0 })
  const client = connect((app.server.address() as any).port, '127.0.0.1')
  client.write('GET /api/v1/events HTTP/1.1\r\nHost: here\r\n\r\n')
  const counts = () => [daemon.listeners.size, daemon.events.listeners.size]
  const before = counts()

  const left = once(app.server, 'request').then(([, response]) => {
    client.destroy()
    return once(response, 'close')
  })
  const identify = vi.spyOn(Authentication.prototype, 'identify')
  onTestFinished(() => identify.mockRestore())
  identify.mockImplementation(() => left.then(() => OWNER))
  await left
  await setImmediate()
  expect(counts()).toEqual(before)
})
