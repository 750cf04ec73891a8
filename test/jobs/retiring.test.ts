import { defineOutput, tuning, z } from 'trawld/sdk'
import { expect, test } from 'vitest'
import { fakeOutput, range } from '../helpers/fakes.ts'
import { HOUR, served } from '../helpers/served.ts'

const jobsIn = ({ records }) => [...new Set([...records.values()].map(({ job }) => job))]

/** A job that has written to `target` and, through a connection, to `extra`. */
async function withTwoOutputs() {
  const extra = fakeOutput('extra')
  const connections = { archive: { use: 'extra', password: 'hunter2' } }
  const kit = await served(
    range(3),
    { outputs: ['target', 'archive'] },
    { plugins: [extra.plugin], connections },
  )
  await kit.run()
  return { ...kit, extra }
}

test('a retired job is deleted from every output that it had, with its connections gone', async () => {
  const { machine, call, rest, edit, run, output, extra } = await withTwoOutputs()
  await edit({ outputs: ['target'] })
  await run()
  await machine.reconfigure({})
  await machine.restart()
  expect(await call('getJob')).toMatchObject({ state: 'retired', commands: ['delete'] })

  const passwords: string[] = []
  extra.before = (_, { password }) => void passwords.push(password)
  await call('deleteJob')
  await rest()
  expect([output.ids(), extra.ids(), passwords]).toEqual([[], [], ['hunter2']])
  expect(await call('listJobs')).toEqual([])
})

test('a retired output that is down holds the deletion up, and says so', async () => {
  const { machine, call, rest, clock, extra } = await withTwoOutputs()
  await machine.reconfigure({})
  extra.before = () => Promise.reject(new Error('it is down'))
  await call('deleteJob')
  expect(await rest()).toMatchObject({ state: 'deleting', reason: expect.stringContaining('down') })
  extra.before = undefined
  await clock.pass(HOUR)
  expect([extra.ids(), await call('listJobs')]).toEqual([[], []])
})

test('a retired output is shown, can be cleared alone, and is filled if it is put back', async () => {
  const { call, edit, run, output, extra } = await withTwoOutputs()
  await edit({ outputs: ['target'] })
  expect((await call('getJob')).retiredOutputs).toEqual(['archive'])
  await expect(call('deleteJob', { output: 'target' })).rejects.toThrow('no retired output')
  await call('deleteJob', { output: 'archive' })
  expect([output.ids().length, extra.ids()]).toEqual([3, []])
  expect((await call('getJob')).retiredOutputs).toBeUndefined()

  await edit({ outputs: ['target', 'archive'] })
  await run()
  expect(extra.ids()).toHaveLength(3)
})

test('clearing the old spelling of an output that is still in use deletes nothing', async () => {
  const { call, edit, run, output } = await served(range(3))
  await run()
  await edit({ outputs: [{ use: 'target', index: 'public.main' }] })
  await run()
  await call('deleteJob', { output: 'target' })
  expect(output.ids()).toHaveLength(3)
  expect((await call('getJob')).retiredOutputs).toBeUndefined()
})

test('renamedFrom deletes the old job after a whole run, and only once', async () => {
  const { machine, call, run, rest, usual, source, output } = await served(range(20))
  await run()
  await machine.reconfigure({ jobs: { next: { ...usual, renamedFrom: 'job' } } })
  source.pages.d003.fail = true
  await run('next')
  source.pages.d003 = {}
  await run('next', { mode: 'minimal' })
  expect(await rest()).toMatchObject({ state: 'retired' })

  await run('next')
  await rest()
  expect([jobsIn(output), machine.daemon.jobs.has('job')]).toEqual([['next'], false])

  await call('putJob', { definition: usual })
  await run()
  await run('next')
  expect(await rest()).toMatchObject({ state: 'idle' })
})

test('the old job stays while the new one finds far fewer documents', async () => {
  const { machine, run, rest, usual, source } = await served(range(20))
  await run()
  await machine.reconfigure({ jobs: { next: { ...usual, renamedFrom: 'job' } } })
  source.seeds = range(2)
  await run('next')
  expect(await rest()).toMatchObject({ state: 'retired' })
  expect(machine.logs.at(-1).msg).toContain('18 more documents')
})

test("a backup holds no output's secret from the file", async () => {
  const { machine } = await withTwoOutputs()
  const text = JSON.stringify(await machine.backup())
  expect(text).toContain('"step":"target"')
  expect(text).not.toContain('hunter2')
})

test('clearing one of two outputs that differ only in their hosts leaves the other whole', async () => {
  const held = { a: new Set(), b: new Set() }
  const mirror = defineOutput({
    name: 'mirror',
    config: z.object({ host: tuning(z.string()) }),
    create: ({ host }) => ({
      write(changes) {
        for (const { op, id } of changes) held[host][op === 'upsert' ? 'add' : 'delete'](id)
      },
    }),
  })
  const [a, b] = ['a', 'b'].map((host) => ({ use: 'mirror', host }))
  const { run, edit, call } = await served(range(3), { outputs: [a, b] }, { plugins: [mirror] })
  await run()
  await edit({ outputs: [b] })
  await run()
  await call('deleteJob', { output: 'mirror' })
  expect(held.b.size).toBe(3)
})
