import { isText } from '../content/is-text.ts'
import type { PluginState } from '../context.ts'
import { HttpClient, type HttpClientSettings } from '../http/client.ts'
import type { HttpRequest, Reply } from '../http/exchange.ts'
import { concealIn, hasMarker, reveal, type UrlKey, type UrlKeys } from './url-keys.ts'

const ADDRESS_HEADERS = ['location', 'link', 'refresh', 'content-location']
/** JSON may write a slash as `\/`. */
const ADDRESS = /(https?:)(?:\\?\/){2}([\w.:[\]-]+)[^\s"'<>]*/g
const MAX_RECIPIENTS = 100

const recipientsOf = ({ home, marker }: UrlKey) => `origins given ${marker} by ${home.origin}`

/**
 * A client for addresses that have markers in place of their secrets. It puts a secret in as a request
 * leaves, and takes it out of the response, so that no id, document or state can come to hold one.
 */
export class KeyedClient extends HttpClient {
  constructor(
    settings: HttpClientSettings,
    private readonly keys: UrlKeys,
    private readonly state: PluginState,
  ) {
    super(settings)
  }

  override async request(url: URL, request: HttpRequest): Promise<Reply> {
    if (this.keys.all.length === 0) return super.request(url, request)
    const isKeyed = hasMarker(url.href)
    const owned = this.keys.ownedBy(url)
    const keys = isKeyed && owned.length === 0 ? await this.keysGivenTo(url) : owned
    const sent = isKeyed ? reveal(url, keys) : url
    const reply = await super.request(sent, request).catch((error: Error) => {
      // An error names the path, which may have been filled in.
      if (sent.pathname !== url.pathname) error.message = concealIn(error.message, keys)
      throw error
    })
    reply.url = url
    if (keys.length === 0) return reply

    for (const name of ADDRESS_HEADERS) {
      const values = [reply.headers[name] ?? []].flat()
      const concealed = await Promise.all(values.map((value) => this.conceal(value, keys)))
      if (values.length > 0) reply.headers[name] = values.length > 1 ? concealed : concealed[0]
    }
    // Changing the length of any other format would break it.
    if (isText(reply.body)) {
      reply.body = Buffer.from(await this.conceal(reply.body.toString('latin1'), keys), 'latin1')
    }
    return reply
  }

  private async conceal(text: string, keys: UrlKey[]): Promise<string> {
    const echoed = keys.filter(({ pattern }) => text.search(pattern) >= 0)
    for (const key of echoed) await this.noteRecipients(text, key)
    return concealIn(text, echoed)
  }

  /**
   * A site may send its key on to another, as to a download host. Only such a host is given the key,
   * since anyone can write a link with a marker in it.
   */
  private async noteRecipients(text: string, key: UrlKey): Promise<void> {
    const origins = new Set<string>()
    for (const [address, scheme, host] of text.matchAll(ADDRESS)) {
      const origin = `${scheme}//${host}`
      if (address.search(key.pattern) < 0 || !URL.canParse(origin)) continue
      const url = new URL(origin)
      if (!this.keys.ownedBy(url).includes(key)) origins.add(url.origin)
    }
    if (origins.size === 0) return
    const known = (await this.state.get<string[]>(recipientsOf(key))) ?? []
    if ([...origins].every((origin) => known.includes(origin))) return
    await this.state.update<string[]>(recipientsOf(key), (current = []) =>
      [...new Set([...current, ...origins])].slice(-MAX_RECIPIENTS),
    )
  }

  private async keysGivenTo(url: URL): Promise<UrlKey[]> {
    const given: UrlKey[] = []
    for (const key of this.keys.all.filter(({ marker }) => url.href.includes(marker))) {
      const recipients = await this.state.get<string[]>(recipientsOf(key))
      if (recipients?.includes(url.origin)) given.push(key)
    }
    return given
  }
}
