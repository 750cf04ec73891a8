import type { ServerResponse } from 'node:http'
import type { TrawldEvent } from 'trawld/sdk'
import type { Daemon } from '../daemon.ts'

/** A client that reads more slowly than events come is cut off, not buffered for. */
const MOST_BUFFERED = 1_000_000
/** Keeps proxies from closing a quiet stream. */
const KEEP_ALIVE_MS = 25_000

export function streamEvents(
  { herald }: Daemon,
  response: ServerResponse,
  wanted = (_job?: string) => true,
): void {
  const send = (text: string) => {
    if (response.writableLength > MOST_BUFFERED) response.destroy()
    else response.write(text)
  }
  const listener = (event: TrawldEvent) => {
    if (wanted(event.job)) send(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
  }
  const keepAlive = setInterval(send, KEEP_ALIVE_MS, ':\n\n')
  herald.listeners.add(listener)
  herald.overhearers.add(listener)
  response.on('close', () => {
    clearInterval(keepAlive)
    herald.listeners.delete(listener)
    herald.overhearers.delete(listener)
  })
  response.writeHead(200, {
    'content-type': 'text/event-stream',
    'cache-control': 'no-store',
    'x-accel-buffering': 'no',
  })
  send(':\n\n')
}
