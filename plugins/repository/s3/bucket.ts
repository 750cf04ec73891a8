import { AwsV4Signer } from 'aws4fetch'
import { type NetworkSettings, PermanentError } from 'trawld/sdk'
import { HttpClient, type Reply } from 'trawld/sdk/http'
import type { Credentials } from './credential-chain.ts'
import type { Options } from './options.ts'
import { type ListedObject, type Page, readPage, refusalOf } from './replies.ts'

/** Room for 1,000 keys of 1,024 bytes, with every byte escaped. */
const MAX_PAGE_SIZE = 10_000_000

/** Escapes what Signature Version 4 does, so that what is sent is what was signed. */
function encode(text: string): string {
  const escapeByte = (byte: string) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`
  return encodeURIComponent(text).replace(/[!'()*]/g, escapeByte)
}

export const encodeKey = (key: string) => key.split('/').map(encode).join('/')

/** The bucket's address, with no slash at its end. */
export function addressOf({ bucket, endpoint, region, pathStyle }: Options): string {
  const domain = region.startsWith('cn-') ? 'amazonaws.com.cn' : 'amazonaws.com'
  const store = (endpoint ?? `https://s3.${region}.${domain}`).replace(/\/+$/, '')
  // Amazon's certificate covers one label only, and host names have no case.
  const inPath = pathStyle ?? (endpoint !== undefined || /[^a-z\d-]/.test(bucket))
  return inPath ? `${store}/${bucket}` : store.replace('://', `://${bucket}.`)
}

export class Bucket {
  readonly #address: string
  readonly #client: HttpClient
  readonly #signingKeys = new Map<string, ArrayBuffer>()
  #chain?: () => Promise<Credentials>

  constructor(
    private readonly options: Options,
    network: NetworkSettings,
  ) {
    this.#address = addressOf(options)
    this.#client = new HttpClient({ network })
  }

  list(token: string | undefined, signal: AbortSignal): Promise<Page> {
    const continuation = token ? `&continuation-token=${encode(token)}` : ''
    return this.#page(`prefix=${encode(this.options.prefix)}${continuation}`, signal)
  }

  /** What a listing says of one key. */
  async find(key: string, signal: AbortSignal): Promise<ListedObject | undefined> {
    const { objects } = await this.#page(`prefix=${encode(key)}&max-keys=1`, signal)
    return objects.find((object) => object.key === key)
  }

  download(key: string, signal: AbortSignal): Promise<Reply> {
    // A URL would resolve these, and so name another object.
    if (/(^|\/)\.\.?(\/|$)/.test(key)) {
      throw new PermanentError('a key with . or .. between its slashes cannot be requested')
    }
    // The limit applies to an error's body too.
    return this.#get(`/${encodeKey(key)}`, Math.max(this.options.maxSize, 10_000), signal)
  }

  close(): Promise<void> {
    return this.#client.close()
  }

  async #page(query: string, signal: AbortSignal): Promise<Page> {
    const reply = await this.#get(`?list-type=2&encoding-type=url&${query}`, MAX_PAGE_SIZE, signal)
    if (reply.status !== 200) throw refusalOf(reply, { listing: true })
    return readPage(reply)
  }

  async #get(path: string, maxSize: number, signal: AbortSignal): Promise<Reply> {
    const url = new URL(this.#address + path)
    const headers = { accept: '*/*', 'accept-encoding': 'identity', ...(await this.#sign(url)) }
    return this.#client.request(url, { headers, maxSize, signal, wants: () => true })
  }

  async #credentials(): Promise<Credentials> {
    const { options } = this
    if (options.accessKeyId || !options.credentialChain) return options
    // Amazon's library is large, so only the jobs that use it load it.
    const { credentialChain } = await import('./credential-chain.ts')
    this.#chain ??= credentialChain(options.region)
    return this.#chain()
  }

  async #sign(url: URL): Promise<Record<string, string>> {
    const { region } = this.options
    const { accessKeyId, secretAccessKey, sessionToken } = await this.#credentials()
    if (!accessKeyId || !secretAccessKey) return {}
    const credentials = { accessKeyId, secretAccessKey, sessionToken, cache: this.#signingKeys }
    const signer = new AwsV4Signer({ url: url.href, service: 's3', region, ...credentials })
    return Object.fromEntries((await signer.sign()).headers)
  }
}
