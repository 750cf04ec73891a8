import type { Call } from 'trawld/sdk'
import type { Consent } from '../../../plugin-sdk/http/api-client/host.ts'
import { digest } from '../../digest.ts'
import { describeError } from '../failure.ts'
import type { HookCall, Invocation } from '../protocol.ts'
import type { HostContext } from './host-context.ts'
import { definitionOf, definitionsIn, describe, readOptions } from './load-plugin.ts'
import { Plugin } from './plugin.ts'
import { preview } from './preview.ts'
import { PushCollector, receive } from './pushes.ts'
import { openRun } from './run-host.ts'

/** Makes this end of a link a runner: it hosts plugins, and does what the daemon asks. */
export function startHost(host: HostContext): void {
  const { daemon } = host
  const plugins: Plugin[] = []
  const invokedPlugins = new Map<string, Promise<Plugin>>()
  let collector: PushCollector | undefined

  function pluginFor({
    step,
    jobContext,
    timeout,
  }: Omit<Invocation, 'hook' | 'args'>): Promise<Plugin> {
    const key = digest([step.kind, step.name, step.options, step.account, jobContext])
    let created = invokedPlugins.get(key)
    if (!created) {
      const plugin = new Plugin(step, timeout, host)
      plugins.push(plugin)
      created = plugin.create(jobContext)
      invokedPlugins.set(key, created)
      created.catch(() => {
        invokedPlugins.delete(key)
        if (plugins.includes(plugin)) plugins.splice(plugins.indexOf(plugin), 1)
        return plugin.close()
      })
    }
    return created
  }

  async function askConsent({ step, jobContext, timeout, args }: Invocation) {
    const [half, address] = args as [keyof Consent, string]
    const plugin = new Plugin(step, timeout, host)
    try {
      // A plugin that calls its API in `create` fails there until it has consent.
      await plugin.create(jobContext).catch((error) => {
        if (!plugin.scope.consent) throw error
      })
      const { consent } = plugin.scope
      return (
        consent && { result: await plugin.call<object>('connect', () => consent[half](address)) }
      )
    } finally {
      await plugin.close()
    }
  }

  daemon.handle({
    async describe(code) {
      try {
        const plugins = definitionsIn(await host.load(code)).map(describe)
        return { plugins, sources: host.loadedSources() }
      } catch (error) {
        return { plugins: [], sources: host.loadedSources(), error: describeError(error) }
      }
    },

    async validate(step) {
      const definition = await definitionOf(step, host)
      return (await readOptions(definition, step.options)).problems
    },

    async invoke(invocation) {
      const { hook, args, discardResult } = invocation
      if (hook === 'consent') return askConsent(invocation)
      const plugin = await pluginFor(invocation)
      const instance = Object(plugin.instance)
      if (typeof instance[hook] !== 'function') return undefined
      const callHook = (call: Call) =>
        hook === 'receive'
          ? receive(instance, args[0] as HookCall, call)
          : instance[hook](...args, call)
      const result = await plugin.call(hook, callHook, invocation.timeout)
      return discardResult ? {} : { result }
    },

    preview: (setup) => preview(setup, plugins, host),

    async nextPush(target) {
      collector ??= new PushCollector((await pluginFor(target)) as Plugin<'repository'>)
      return collector.next()
    },

    async open(setup) {
      const { api, loops } = await openRun(setup, plugins, host)
      daemon.handle(api)
      return { loops }
    },

    async close() {
      await Promise.all(plugins.splice(0).map((plugin) => plugin.close()))
    },
  })
}
