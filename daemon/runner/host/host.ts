import type { Call } from 'trawld/sdk'
import { digest } from '../../digest.ts'
import { describeError } from '../failure.ts'
import type { Errand } from '../protocol.ts'
import type { Environment } from './host-context.ts'
import { definitionOf, definitionsIn, describe, readOptions } from './load-plugin.ts'
import { Plugin } from './plugin.ts'
import { openRun } from './run-host.ts'
import { checkWriteResult } from './validate.ts'

type Method = (...parameters: [Call] | [unknown, Call]) => unknown

/** Makes this end of a link a runner: it hosts plugins, and does what the daemon asks. */
export function host(environment: Environment): void {
  const { daemon } = environment
  const plugins: Plugin[] = []
  const errandPlugins = new Map<string, Promise<Plugin>>()

  function pluginFor({ step, surroundings, timeout }: Errand): Promise<Plugin> {
    const key = digest([step.kind, step.name, step.options, surroundings])
    let created = errandPlugins.get(key)
    if (!created) {
      const plugin = new Plugin(step, timeout, environment)
      plugins.push(plugin)
      created = plugin.create(surroundings)
      errandPlugins.set(key, created)
      created.catch(() => errandPlugins.delete(key))
    }
    return created
  }

  daemon.handlers = {
    async describe(code) {
      try {
        const plugins = definitionsIn(await environment.load(code)).map(describe)
        return { plugins, sources: environment.loadedSources() }
      } catch (error) {
        return { plugins: [], sources: environment.loadedSources(), error: describeError(error) }
      }
    },

    async validate(step) {
      const definition = await definitionOf(step, environment)
      return (await readOptions(definition, step.options)).problems
    },

    async errand(errand) {
      const plugin = await pluginFor(errand)
      const instance = plugin.instance as Partial<Record<Errand['method'], Method>>
      const method = instance[errand.method]?.bind(instance)
      if (!method) return undefined
      const takesArgument = errand.method !== 'check' && errand.method !== 'generation'
      const result = await plugin.call(errand.method, (call) =>
        takesArgument ? method(errand.argument, call) : method(call),
      )
      if (errand.method === 'write') return { result: checkWriteResult(result) }
      // These have no results, and what they return may not be JSON.
      return errand.method === 'check' || errand.method === 'notify' ? {} : { result }
    },

    async open(setup) {
      const { api, loops } = await openRun(setup, plugins, environment)
      Object.assign(daemon.handlers, api)
      return { loops }
    },

    async close() {
      await Promise.all(plugins.splice(0).map((plugin) => plugin.close()))
    },
  }
}
