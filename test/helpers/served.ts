import { defineNotification } from 'trawld/sdk'
import { onTestFinished } from 'vitest'
import { perform } from '../../daemon/api/operation.ts'
import { operations } from '../../daemon/api/operations.ts'
import { FakeClock } from './fake-clock.ts'
import { fakeOutput, fakeSource } from './fakes.ts'
import { Machine } from './machine.ts'

export const HOUR = 3_600_000
export const DAY = 24 * HOUR

/** A serving daemon on a fake clock, with a fake source, output and notification, and a job `job`. */
export async function served(
  pages,
  job = {},
  {
    start = undefined as string | undefined,
    plugins = [] as any[],
    traits = {},
    lists = undefined,
    ...settings
  } = {} as any,
) {
  const source = fakeSource(pages, traits)
  const output = fakeOutput('target', lists)
  const alerts = { heard: [] as any[], before: undefined as (() => unknown) | undefined }
  const alert = defineNotification({
    name: 'alert',
    create: () => ({
      async notify(event) {
        await alerts.before?.()
        alerts.heard.push(event)
      },
    }),
  })
  const usual = { repository: 'source', transformations: [], outputs: ['target'], workers: 1 }
  const definition = { ...usual, ...job }
  const clock = new FakeClock(start)
  const all = [source.plugin, output.plugin, alert, ...plugins]
  const machine = await new Machine(
    { jobs: job ? { job: definition } : {}, ...settings },
    all,
    clock,
  ).boot()
  onTestFinished(() => machine.kill())

  const call = (name: string, input = {}): Promise<any> => {
    const entry = operations[name]
    const given = entry.path.includes('{name}') ? { name: 'job', ...input } : input
    return machine.attempt(
      perform(entry, machine.daemon, given, { signal: new AbortController().signal, emit() {} }),
    )
  }
  const rest = async (name = 'job') => {
    await clock.until(() => !machine.alive || (machine.daemon.jobs.get(name)?.atRest ?? true))
    return machine.alive && machine.daemon.jobs.has(name) ? call('getJob', { name }) : undefined
  }
  return {
    machine,
    clock,
    source,
    output,
    alerts,
    usual,
    call,
    texts: () => Object.fromEntries([...output.records.values()].map(({ id, text }) => [id, text])),
    rest,
    /** Starts a run, and resolves to its summary. */
    async run(name = 'job', input = {}) {
      await call('start', { name, ...input })
      return (await rest(name))?.lastRun
    },
    edit: (changes: object) =>
      machine.reconfigure({
        ...machine.settings,
        jobs: { ...machine.settings.jobs, job: { ...definition, ...changes } },
      }),
    events: (type: string) => machine.events.filter((event) => event.type === type),
  }
}
