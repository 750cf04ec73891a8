import { ConfigError } from '../../daemon/config/problems.ts'
import { forRunner, resolveStep } from '../../daemon/definitions/resolve-step.ts'
import { readOptions } from '../../daemon/runner/host/load-plugin.ts'
import { createContext } from '../../daemon/runner/host/plugin-context.ts'
import { linkInProcess } from '../../daemon/runner/in-process-launcher.ts'
import type { PluginContext } from '../context.ts'
import type { Instances, PluginDefinition, PluginKind } from '../define.ts'
import { openSandbox } from './sandbox.ts'

/**
 * Creates an instance as a runner would, for calling its methods yourself. Its `close()` also
 * removes the temporary `dataDir`. `context` overrides parts of what `create` is given.
 */
export async function createInstance<Kind extends PluginKind>(
  plugin: PluginDefinition<Kind>,
  options: Record<string, unknown> = {},
  context: Partial<PluginContext> = {},
): Promise<Instances[Kind] & { close(): Promise<void> }> {
  const { daemon, catalog, close } = await openSandbox()
  try {
    catalog.put(plugin)
    const setting = daemon.definitions.resolveContextFor('test', catalog)
    const step = forRunner(resolveStep(plugin.kind, { ...options, use: plugin.name }, [], setting))
    const { config, problems } = await readOptions(plugin, step.options)
    if (problems.length > 0) throw new ConfigError(problems)

    const { runner, host } = linkInProcess(daemon.clock, () => plugin)
    runner.rpc.handle(daemon.services.for(runner, daemon.log))
    const jobContext = daemon.definitions.jobContextFor('test')
    const network = context.network ?? jobContext.network
    const usual = createContext(step, { ...jobContext, network }, host)
    const instance = await plugin.create(config, { ...usual, ...context })
    const closeInstance = instance.close?.bind(instance)
    return Object.assign(instance, {
      async close() {
        await closeInstance?.()
        await close()
      },
    })
  } catch (error) {
    await close()
    throw error
  }
}
