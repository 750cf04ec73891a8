import type { ServerResponse } from 'node:http'
import type { TrawldEvent } from 'trawld/sdk'
import type { Daemon } from '../daemon.ts'

/** A client that reads more slowly than events come is cut off, not buffered for. */
const MAX_BUFFERED = 1_000_000
/** Keeps proxies from closing a quiet stream. */
const KEEP_ALIVE_MS = 25_000

export function streamEvents(
  { events }: Daemon,
  response: ServerResponse,
  wanted = (_job?: string) => true,
): void {
  const send = (text: string) => {
    if (response.writableLength > MAX_BUFFERED) response.destroy()
    else response.write(text)
  }
  const listener = (event: TrawldEvent) => {
    if (wanted(event.job)) send(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
  }
  const keepAlive = setInterval(send, KEEP_ALIVE_MS, ':\n\n')
  events.listeners.add(listener)
  events.remoteListeners.add(listener)
  response.on('close', () => {
    clearInterval(keepAlive)
    events.listeners.delete(listener)
    events.remoteListeners.delete(listener)
  })
  response.writeHead(200, {
    'content-type': 'text/event-stream',
    'cache-control': 'no-store',
    'x-accel-buffering': 'no',
  })
  send(':\n\n')
}
