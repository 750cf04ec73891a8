import { once } from 'node:events'
import { connect } from 'node:net'
import { setImmediate } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { streamEvents } from '../../daemon/api/event-stream.ts'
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
