import { BlockList, isIP } from 'node:net'
import type { NetworkSettings } from '../context.ts'

/** How to reach a URL. */
export interface ProxyChoice {
  /** The proxy for its scheme, if there is one. */
  proxy?: string
  noProxy: string
  /** Whether `noProxy` covers the URL, which is then reached directly. */
  isExempt: boolean
}

/** Applies the `network` settings, and where they are silent the environment, to a URL. */
export function chooseProxy(url: URL, network: NetworkSettings): ProxyChoice {
  const { env } = process
  const forHttps = url.protocol === 'https:' ? (env.https_proxy ?? env.HTTPS_PROXY) : undefined
  let proxy = network.proxy ?? (forHttps || (env.http_proxy ?? env.HTTP_PROXY))
  // As curl reads it.
  if (proxy && !proxy.includes('://')) proxy = `http://${proxy}`

  const noProxy = network.noProxy ?? env.no_proxy ?? env.NO_PROXY ?? ''
  const entries = noProxy.toLowerCase().match(/[^,\s]+/g) ?? []
  const isExempt = entries.some((entry) => covers(entry, url))
  return { proxy: proxy || undefined, noProxy, isExempt }
}

const withoutBrackets = (host: string) => host.replace(/^\[(.*)\]$/, '$1')

/** An entry is `*`, a range of addresses, or a host with its subdomains and perhaps a port. */
function covers(entry: string, url: URL): boolean {
  if (entry === '*') return true
  const host = withoutBrackets(url.hostname)
  if (entry.includes('/')) return isInRange(host, entry)
  if (isIP(entry)) return entry === host

  const [, name = '', port] = /^(?:\*?\.)?(.*?)(?::(\d+))?$/.exec(entry) ?? []
  const usualPort = url.protocol === 'https:' ? '443' : '80'
  if (port && port !== (url.port || usualPort)) return false
  return host === withoutBrackets(name) || host.endsWith(`.${name}`)
}

function isInRange(host: string, range: string): boolean {
  const [, first = '', bits] = /^(.+)\/(\d+)$/.exec(range) ?? []
  const version = isIP(first)
  if (!version || version !== isIP(host) || Number(bits) > (version === 4 ? 32 : 128)) return false
  const family = version === 4 ? 'ipv4' : 'ipv6'
  const list = new BlockList()
  list.addSubnet(first, Number(bits), family)
  return list.check(host, family)
}
