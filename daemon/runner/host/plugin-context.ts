import { stringify } from 'safe-stable-stringify'
import {
  createDispatcher,
  type FetchResponse,
  type Json,
  type Log,
  type LogMethod,
  type NetworkSettings,
  type PluginContext,
  type PluginState,
} from 'trawld/sdk'
import { createApi } from '../../../plugin-sdk/http/api-client/api.ts'
import type { Account } from '../../../plugin-sdk/http/api-client/host.ts'
import { type Reply, readHead } from '../../../plugin-sdk/http/exchange.ts'
import { retryForStatus } from '../../../plugin-sdk/http/statuses.ts'
import { sleep } from '../../async.ts'
import { MAX_TIMER_MS } from '../../clock.ts'
import { describeError } from '../failure.ts'
import type { JobContext, Step, ToDaemon } from '../protocol.ts'
import { SHARED_SCOPE, tokenScopeOf } from '../state-scopes.ts'
import type { CallScope } from './call-scope.ts'
import type { HostContext } from './host-context.ts'
import { smallJson } from './validate.ts'

function createLog(daemon: ToDaemon, plugin: string): Log {
  const plain = (_key: string, value: unknown) =>
    value instanceof Error ? describeError(value) : value
  const method =
    (level: keyof Log): LogMethod =>
    (first: object | string, message?: string) => {
      if (typeof first !== 'object') {
        return daemon.notify('log', { level, plugin, message: String(first) })
      }
      const fields = JSON.parse(
        stringify(first instanceof Error ? { error: first } : first, plain) ?? '{}',
      )
      daemon.notify('log', { level, plugin, fields, message })
    }
  return {
    debug: method('debug'),
    info: method('info'),
    warn: method('warn'),
    error: method('error'),
  }
}

function createState(daemon: ToDaemon, scope: string): PluginState {
  return {
    get: async <T>(key: string) => (await daemon.call('getState', { scope, key })) as T | undefined,
    async update<T>(key: string, change: (current: T | undefined) => T | Promise<T>) {
      const current = await daemon.call('lockState', { scope, key })
      let update: { value?: Json } | undefined
      try {
        const value = await change(current as T | undefined)
        update = { value: smallJson(value, `the state "${key}"`) }
        return value
      } finally {
        await daemon.call('unlockState', { scope, key, update })
      }
    },
  }
}

function createAccount(step: Step, host: HostContext): Account {
  const { name, owner, formerOwner } = step.account
  const stateIn = (scope: string) => host.stateFor?.(step) ?? createState(host.daemon, scope)
  return {
    name: host.connectName ?? name,
    owner,
    state: stateIn(tokenScopeOf(owner)),
    formerState: formerOwner ? createState(host.daemon, tokenScopeOf(formerOwner)) : undefined,
    sharedState: stateIn(SHARED_SCOPE),
  }
}

function createFetch(network: NetworkSettings, host: HostContext): PluginContext['fetch'] {
  let dispatcher: Promise<unknown> | undefined
  return async (input, init) => {
    dispatcher ??= createDispatcher(network)
    const request = input instanceof Request ? input : { url: input, method: 'GET' }
    const url = new URL(request.url)
    const { origin } = url
    const options = { dispatcher: await dispatcher, ...init } as RequestInit
    const sent = host.intercept?.(init?.method ?? request.method, url) ?? fetch(input, options)
    const response = await sent.catch((error) => {
      if (!error?.cause) throw error
      throw new Error(`cannot reach ${origin}`, { cause: error.cause })
    })
    const { status, headers } = response
    const retry = retryForStatus(status, headers.get('retry-after'), `${origin} answered ${status}`)
    if (!retry) return response as FetchResponse
    await response.body?.cancel()
    throw retry
  }
}

async function replyOf(response: Response, url: URL): Promise<Reply> {
  const head = readHead(url, response.status, Object.fromEntries(response.headers))
  return { ...head, body: Buffer.from(await response.arrayBuffer()) }
}

export function createContext(
  step: Step,
  jobContext: JobContext,
  host: HostContext,
  scope: CallScope,
): PluginContext {
  const { daemon, clock } = host
  const context: PluginContext = {
    ...jobContext,
    log: createLog(daemon, step.name),
    state: host.stateFor?.(step) ?? createState(daemon, step.scope),
    fetch: createFetch(jobContext.network, host),
    async throttle(bin, { rate } = {}) {
      const wait = await daemon.call('throttle', { bin, rate })
      if (wait > 0) await sleep(clock, wait)
    },
    http: (options) =>
      createApi(host.isDebugged ? { ...options, timeout: MAX_TIMER_MS } : options, {
        ...context,
        account: createAccount(step, host),
        intercept: (method, url) =>
          host.intercept?.(method, url)?.then((made) => replyOf(made, url)),
        now: () => clock.now(),
        sleep: (ms, signal) => sleep(clock, ms, signal),
        signal: options.explicitSignals ? () => scope.closing : scope.trackSignals(),
        onClose: (close) => scope.onClose(close),
        offerConsent(consent) {
          scope.consent ??= consent
        },
      }),
  }
  return context
}
