import type { Agent, Dispatcher } from 'undici'
import { createAgent } from './agent.ts'
import { RetryLater } from './errors.ts'
import { parseHttpDate } from './http-date.ts'

/** The configuration's `network` section. What is absent comes from the usual environment variables. */
export interface NetworkSettings {
  proxy?: string
  /** Hosts to reach directly, separated by commas. */
  noProxy?: string
  /** PEM text of certificate authorities to trust beside the system's. */
  ca?: string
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

/**
 * The error to throw for an HTTP status that deserves another try (429 and 5xx), or nothing for
 * any other. It honours `Retry-After`, and pauses the bin when the server asks for less traffic.
 */
export function retryForStatus(
  code: number,
  retryAfter: string | null | undefined,
  server: string,
): RetryLater | undefined {
  if (code !== 429 && code < 500) return undefined
  const message = `${server} answered ${code}`
  if (retryAfter && /^\d+(\.\d+)?$/.test(retryAfter)) {
    return new RetryLater(message, {
      after: Math.ceil(Number(retryAfter) * 1000),
      pauseBin: true,
      code,
    })
  }
  const at = parseHttpDate(retryAfter)
  if (Number.isNaN(at)) return new RetryLater(message, { pauseBin: code === 429, code })
  return new RetryLater(message, { at, pauseBin: true, code })
}
