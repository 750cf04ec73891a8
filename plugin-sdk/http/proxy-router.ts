import undici, { type Agent, type Dispatcher, type ProxyAgent } from 'undici'
import type { NetworkSettings } from '../context.ts'
import { chooseProxy } from './proxy.ts'
import { reportProxyErrors } from './proxy-errors.ts'

type ProxyTls = Pick<ProxyAgent.Options, 'requestTls' | 'proxyTls'>

/** A copy, since undici writes `host` into headers that the caller may use again for another host. */
function headersFor({ origin, headers }: Agent.DispatchOptions): Agent.DispatchOptions['headers'] {
  if (headers && Symbol.iterator in headers) return headers
  const names = Object.keys(headers ?? {}).map((name) => name.toLowerCase())
  const isCacheable = String(origin).startsWith('http:') && !names.includes('cache-control')
  // A proxy that caches must ask the site, or a run would miss changes.
  return isCacheable ? { ...headers, 'cache-control': 'max-age=0' } : { ...headers }
}

/** Sends each request directly or through a proxy. undici's own router knows no address ranges. */
export class ProxyRouter extends undici.Dispatcher {
  readonly #direct: Agent
  readonly #proxies = new Map<string, Dispatcher>()

  constructor(
    private readonly network: NetworkSettings,
    private readonly options: Agent.Options,
    private readonly tls: ProxyTls,
  ) {
    super()
    this.#direct = new undici.Agent(options)
  }

  override dispatch(request: Agent.DispatchOptions, handler: Dispatcher.DispatchHandler): boolean {
    const { proxy, isExempt } = chooseProxy(new URL(request.origin ?? ''), this.network)
    const direct = this.#direct
    // Once closed, the direct agent refuses the request.
    if (!proxy || isExempt || direct.closed || direct.destroyed)
      return direct.dispatch(request, handler)
    return this.#agentFor(proxy).dispatch({ ...request, headers: headersFor(request) }, handler)
  }

  override async close(): Promise<void> {
    await Promise.all([this.#direct, ...this.#proxies.values()].map((agent) => agent.close()))
  }

  override async destroy(): Promise<void> {
    await Promise.all([this.#direct, ...this.#proxies.values()].map((agent) => agent.destroy()))
  }

  #agentFor(uri: string): Dispatcher {
    const known = this.#proxies.get(uri)
    if (known) return known
    const agent = new undici.ProxyAgent({
      uri,
      // Most proxies refuse CONNECT for plain HTTP.
      proxyTunnel: false,
      // Without this, plain HTTP would lose the timeouts and limits in the options.
      factory: (origin, given) => new undici.Pool(origin, { ...this.options, ...given }),
      ...this.options,
      ...this.tls,
    }).compose(reportProxyErrors(new URL(uri)))
    this.#proxies.set(uri, agent)
    return agent
  }
}
