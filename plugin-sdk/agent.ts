import type { Agent, Dispatcher } from 'undici'
import type { NetworkSettings } from './network.ts'

/** A dispatcher that can only `dispatch`, and loads in a fraction of the time that all undici takes. */
export async function createAgent(
  network: NetworkSettings,
  options: Agent.Options,
): Promise<Dispatcher> {
  const tls = network.ca ? { ca: [...(await import('node:tls')).rootCertificates, network.ca] } : {}
  const connect = { ...options.connect, ...tls }
  // The agent for proxies reads the environment and parses the URL again for each request.
  const hasProxy =
    network.proxy || Object.keys(process.env).some((name) => /^https?_proxy$/i.test(name))
  if (!hasProxy) {
    // @ts-expect-error: undici declares types for its index alone
    const Direct: typeof Agent = (await import('undici/lib/dispatcher/agent.js')).default
    return new Direct({ ...options, connect })
  }
  const { EnvHttpProxyAgent } = (await import('undici')).default
  return new EnvHttpProxyAgent({
    // Most proxies refuse CONNECT for plain HTTP.
    proxyTunnel: false,
    ...options,
    httpProxy: network.proxy,
    httpsProxy: network.proxy,
    noProxy: network.noProxy,
    connect,
    requestTls: tls,
    proxyTls: tls,
  })
}
