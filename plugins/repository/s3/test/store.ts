import { buildApp } from 'fauxqs'
import { onTestFinished } from 'vitest'
import { listen } from '../../../../test/helpers/server.ts'

type Interference =
  { status?: number; headers?: object; body?: string | Buffer } | 'drop' | undefined

/** fauxqs with one bucket, behind a front that records requests and can answer in its place. */
export async function startStore(objects: Record<string, string> = {}) {
  const app = buildApp({ logger: false })
  onTestFinished(() => app.close())
  const send = (method: any, key: string, payload?: string, type = 'binary/octet-stream') => {
    const url = `/docs/${key.split('/').map(encodeURIComponent).join('/')}`
    return app.inject({ method, url, payload, headers: payload ? { 'content-type': type } : {} })
  }
  await app.inject({ method: 'PUT', url: '/docs' })
  for (const [key, text] of Object.entries(objects)) await send('PUT', key, text)

  const { url } = await listen(async (request, response) => {
    const { url = '', headers } = request
    store.requests.push({ url, headers })
    const instead = await store.interfere(url)
    if (instead === 'drop') return void response.destroy()
    if (instead) {
      return void response
        .writeHead(instead.status ?? 200, { ...instead.headers })
        .end(instead.body)
    }
    const reply = await app.inject({ url, headers })
    response.writeHead(reply.statusCode, reply.headers as any).end(reply.rawPayload)
  })
  const store = {
    options: { bucket: 'docs', endpoint: url },
    requests: [] as { url: string; headers: any }[],
    interfere: (_url: string): Interference | Promise<Interference> => undefined,
    put: (key: string, text: string, type?: string) => send('PUT', key, text, type),
    remove: (key: string) => send('DELETE', key),
    /** The paths downloaded since it was last asked. */
    downloads: () => store.requests.splice(0).flatMap(({ url }) => (url.includes('?') ? [] : url)),
  }
  return store
}
