import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import { createServer as createTlsServer } from 'node:https'
import type { AddressInfo } from 'node:net'
import { onTestFinished } from 'vitest'

export type Handler = (request: IncomingMessage, response: ServerResponse) => unknown
/** A page's HTML, a bare status, or a handler. */
export type Route = string | number | Handler

/** A handler that sends this body with these headers. */
export const send =
  (body: string | Buffer, headers = {}, status = 200): Handler =>
  (_, response) =>
    response.writeHead(status, { 'content-type': 'text/html', ...headers }).end(body)

export const redirect = (location: string, status = 301) => send('', { location }, status)

/** A page that says `text` and links to each of `hrefs`. */
export const page = (text: string, ...hrefs: string[]) =>
  `<p>${text}</p><nav>${hrefs.map((href) => `<a href="${href}">link</a>`).join('')}</nav>`

/** A sitemap that lists these paths. */
export const urlset = (...paths: string[]) =>
  `<urlset>${paths.map((path) => `<url><loc>${path}</loc></url>`).join('')}</urlset>`

/** A file with an `ETag` made from its body, which answers 304 to that. */
export const hashed =
  (body: string): Handler =>
  (request, response) => {
    const etag = `"${createHash('sha256').update(body).digest('hex')}"`
    const isSame = request.headers['if-none-match'] === etag
    return send(isSame ? '' : body, { etag }, isSame ? 304 : 200)(request, response)
  }

/** A file with no `ETag`, which answers a bare 304 to its own date and to any later one. */
export const dated =
  (body: string, year: number, headersOf304 = false): Handler =>
  (request, response) => {
    const modified = new Date(Date.UTC(year, 0))
    const headers = { 'last-modified': modified.toUTCString() }
    const isNoNewer = modified <= new Date(request.headers['if-modified-since'] ?? 0)
    if (isNoNewer) return response.writeHead(304, headersOf304 ? headers : {}).end()
    return send(body, headers)(request, response)
  }

/** Serves `routes`, which a test may edit, on loopback until the test ends. `*` takes the rest. */
export async function serve(routes: Record<string, Route> = {}, tls?: object) {
  const requests: IncomingMessage[] = []
  const handle: Handler = (request, response) => {
    requests.push(request)
    const path = request.url as string
    const route = routes[path] ?? (path === '/robots.txt' ? 404 : routes['*']) ?? 404
    if (typeof route === 'function') return route(request, response)
    return (typeof route === 'string' ? send(route) : send('', {}, route))(request, response)
  }
  const server = tls ? createTlsServer(tls, handle) : createServer(handle)
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = server.address() as AddressInfo
  const stop = () => server.close().closeAllConnections()
  onTestFinished(stop)

  return {
    routes,
    requests,
    port,
    origin: `${tls ? 'https' : 'http'}://127.0.0.1:${port}`,
    paths: () => requests.map(({ url }) => url).filter((path) => path !== '/robots.txt'),
    stop,
    restart: () => once(server.listen(port, '127.0.0.1'), 'listening'),
  }
}
