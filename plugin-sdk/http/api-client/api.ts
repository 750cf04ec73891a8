import type { Api, ApiOptions, RequestOptions } from '../../api.ts'
import { PermanentError } from '../../errors.ts'
import { placeOf } from '../origins.ts'
import { isGone } from '../statuses.ts'
import type { ApiHost } from './host.ts'
import { type PageRequest, Pager } from './paging.ts'
import { responseOf } from './response.ts'
import { Sender } from './sender.ts'

/** A failure in the middle of a listing would start it again, so a page is asked for this often. */
const PAGE_TRIES = 3
const PAGE_RETRY_MS = 500

/** What `context.http` gives. */
export function createApi(settings: ApiOptions, host: ApiHost): Api {
  const sender = new Sender(settings, host)
  const request = async (path: string, options: RequestOptions = {}) =>
    responseOf(await sender.send(sender.urlOf(path, options.query), options))

  /** Credentials stay behind, so an answer from elsewhere may leave out all that is private. */
  function requireSameOrigin(path: string, reached: string): void {
    const asked = sender.urlOf(path)
    const { origin } = new URL(reached)
    if (origin === asked.origin || !(settings.auth || settings.headers)) return
    throw new PermanentError(
      `${placeOf(asked)} leads to ${origin}, which gets no credentials; check the API's address`,
    )
  }

  async function requestLaterPage({ path, options }: PageRequest) {
    const { signal = host.signal() } = options
    for (let tries = 1; ; tries++) {
      try {
        return await request(path, options)
      } catch (error) {
        const { name, pauseBin } = Object(error)
        const mayPass = (name === 'Error' || name === 'RetryLater') && !pauseBin
        if (!mayPass || tries === PAGE_TRIES) throw error
        await host.sleep(PAGE_RETRY_MS * tries, signal)
      }
    }
  }

  return {
    request,
    token: ({ refused, signal = host.signal() } = {}) => sender.token(signal, refused),
    get: async (path, options) => (await request(path, options)).json(),
    post: async (path, json, options) => (await request(path, { ...options, json })).json(),
    blob: async (path, options) =>
      (await request(path, { ...options, headers: { accept: '*/*', ...options?.headers } })).blob(),
    async find(path, options = {}) {
      const response = await request(path, {
        ...options,
        expect: options.expect === 'any' ? 'any' : [404, 410, ...(options.expect ?? [])],
      })
      if (!isGone(response.status)) return response.json()
      requireSameOrigin(path, response.url)
      return undefined
    },
    async *pages(path, { paging, ...options } = {}) {
      const pager = new Pager({ path, options }, paging)
      for (let response = await request(path, options); ; ) {
        requireSameOrigin(path, response.url)
        const page = response.json()
        // Found first, since the caller may change the page.
        const next = pager.after(response, page)
        yield page
        if (!next) return
        requireSameOrigin(path, sender.urlOf(next.path).href)
        response = await requestLaterPage(next)
      }
    },
  }
}
