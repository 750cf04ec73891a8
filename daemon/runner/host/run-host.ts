import type { PluginKind } from 'trawld/sdk'
import { targetOf } from '../../sync/record-key.ts'
import type { RunnerApi, RunSetup, Step } from '../protocol.ts'
import type { Environment } from './host-context.ts'
import { Lister } from './lister.ts'
import { Writer } from './output-writer.ts'
import { Courier } from './pipeline.ts'
import { Plugin } from './plugin.ts'
import { Fetcher } from './repository.ts'

type RunApi = Pick<RunnerApi, 'inspectOutputs' | 'list' | 'remove' | 'hide' | 'drain'> &
  Partial<RunnerApi>

/** Creates a run's instances, adding each to `plugins`, and returns the calls that drive them. */
export async function openRun(setup: RunSetup, plugins: Plugin[], environment: Environment) {
  const { surroundings, itemTimeout, batchSize, concurrency, expire } = setup
  const stopping = new AbortController()
  const create = <Kind extends PluginKind>(step: Step) => {
    const plugin = new Plugin<Kind>(step, itemTimeout, environment)
    plugins.push(plugin as Plugin)
    return plugin.create(surroundings)
  }
  const createSteps = async (steps: Step[]) => {
    const created: Plugin<'transformation'>[] = []
    for (const step of steps) created.push(await create<'transformation'>(step))
    return created
  }

  const repository = setup.repository && (await create<'repository'>(setup.repository))
  const transformations = await createSteps(setup.transformations)
  const branches = []
  const outputs = new Map<string, Plugin<'output'>>()
  const writers = new Map<string, Writer>()
  for (const step of setup.outputs) {
    branches.push({ id: step.id, transformations: await createSteps(step.transformations) })
    if (setup.dry) continue
    const output = await create<'output'>(step)
    outputs.set(step.id, output)
    writers.set(step.id, new Writer(output, setup, environment, stopping.signal))
  }

  const pipeline = { job: surroundings.job, transformations, branches, expire }
  const fetching = () => fetcher?.inbox.empty === false
  const courier = new Courier(
    { pipeline, writers, batchSize, concurrency, fetching, stopping: stopping.signal },
    environment,
  )
  const fetcher: Fetcher | undefined =
    repository &&
    new Fetcher(
      repository,
      {
        handOver: (item, report, document) => courier.handOver(item, report, document),
        rested: () => courier.poke(),
        starting(suspect) {
          if (!suspect && repository.careful) environment.announce('')
          for (const plugin of plugins) plugin.careful = suspect
        },
      },
      environment,
    )

  let lister: Lister | undefined
  const api: RunApi = {
    ...(fetcher && {
      seed: ({ cursor }) => fetcher.seed(cursor),
      crawl: () => fetcher.crawl(),
      work: (strand) => fetcher.inbox.add(strand),
      recall: () => fetcher.inbox.recall(),
    }),
    remove: (removals) => courier.remove(removals),
    async hide(removals) {
      const hiding = [...outputs].filter(([, { instance }]) => instance.hide)
      for (const [output, plugin] of hiding) {
        const records = removals.flatMap(({ id, parts }) =>
          (parts[output] ?? []).map((part) => targetOf(surroundings.job, id, part)),
        )
        await plugin.call('hide', (call) => plugin.instance.hide?.(records, call))
        for (const { parts } of removals) delete parts[output]
      }
      return courier.remove(removals)
    },
    async inspectOutputs() {
      const found: Awaited<ReturnType<RunApi['inspectOutputs']>> = {}
      for (const [id, output] of outputs) {
        const { instance } = output
        const generation =
          instance.generation &&
          String(await output.call('generation', (call) => instance.generation?.(call)))
        found[id] = { generation, lists: instance.list !== undefined }
      }
      return found
    },
    list({ output, first }) {
      if (first || !lister) {
        lister = new Lister(outputs.get(output) as Plugin<'output'>, surroundings.job)
      }
      return lister.nextPage()
    },
    async drain({ abort }) {
      const fetched = fetcher?.drain()
      if (abort) {
        stopping.abort(new Error('the run is stopping'))
        for (const plugin of plugins) plugin.abortAll(stopping.signal.reason)
      }
      await fetched
      await courier.drained()
    },
  }
  return { api, loops: repository?.instance.crawl !== undefined }
}
