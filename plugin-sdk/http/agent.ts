import type { ConnectionOptions } from 'node:tls'
import type { Agent, Dispatcher } from 'undici'
import type { NetworkSettings } from '../context.ts'
import { trustedAuthorities } from './authorities.ts'

/** A dispatcher that can only `dispatch`. Not loading all of undici saves 35 ms in each runner. */
export async function createAgent(
  network: NetworkSettings,
  options: Agent.Options,
): Promise<Dispatcher> {
  const ca = trustedAuthorities(network)
  const connect = { ...options.connect }
  if (ca) {
    // Given as `ca`, hundreds of certificates would be parsed again for each connection.
    const { createSecureContext } = await import('node:tls')
    const secureContext = createSecureContext({ ...(connect as ConnectionOptions), ca })
    Object.assign(connect, { secureContext })
  }
  // The router reads the environment and parses the URL again for each request.
  const hasProxy =
    network.proxy || Object.keys(process.env).some((name) => /^https?_proxy$/i.test(name))
  if (!hasProxy) {
    // @ts-expect-error: undici declares types for its index alone
    const Direct: typeof Agent = (await import('undici/lib/dispatcher/agent.js')).default
    return new Direct({ ...options, connect })
  }
  const { ProxyRouter } = await import('./proxy-router.ts')
  return new ProxyRouter(
    network,
    { ...options, connect },
    { requestTls: connect, proxyTls: { ca } },
  )
}

/** Makes an undici dispatcher that uses the configured proxy and CA. Close it in `close()`. */
export async function createDispatcher(
  network: NetworkSettings,
  options: Agent.Options = {},
): Promise<Dispatcher> {
  // This gives every dispatcher its `request`, `stream` and the like.
  await import('undici')
  return createAgent(network, options)
}
