import { defineOutput } from 'trawld/sdk'
import { expect, test } from 'vitest'
import { served } from '../helpers/served.ts'

test('each call to one instance has its own time limit', async () => {
  const slow = defineOutput({
    name: 'slow',
    create: () => ({ write() {}, generation: () => '1', check: () => clock.sleep(20_000) }),
  })
  const { clock, machine } = await served([], { outputs: ['slow'] }, { plugins: [slow] })
  const { pluginCalls, definitions, jobs } = machine.daemon
  const [step] = jobs.get('job').latest.outputs
  const jobContext = definitions.jobContextFor('job')
  const invoke = (hook, timeout) =>
    clock.drive(pluginCalls.invoke(step, hook, [], { jobContext, timeout }))

  await invoke('generation', 10_000)
  await expect(invoke('check', 30_000)).resolves.toBeDefined()
  await expect(invoke('check', 5000)).rejects.toThrow('no answer within 5s')
})

test('a search whose kept runner dies is asked again, but only once', async () => {
  let deaths = 0
  const index = defineOutput({
    name: 'search',
    create: () => ({
      write() {},
      search() {
        if (deaths-- > 0) for (const runner of machine.launcher.alive) runner.kill()
        return []
      },
    }),
  })
  const { machine, call } = await served([], { outputs: ['search'] }, { plugins: [index] })
  const search = () => call('postSearch', { q: 'word' })
  await search()
  deaths = 1
  expect(await search()).toMatchObject({ items: [] })
  deaths = 2
  await expect(search()).rejects.toThrow('the runner died')
})
