import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { fakeSource, idsIn, ok, range, repositoryWith, testJob, written } from '../helpers/fakes.ts'
import { served } from '../helpers/served.ts'

describe('hops', () => {
  test('are the shortest distance, though the long way is found first', async () => {
    const source = fakeSource({
      '/': { links: ['a', 'slow'] },
      a: { links: ['b'] },
      b: { links: ['x'] },
      slow: { links: ['x'], wait: () => sleep(100) },
      x: { links: ['y'] },
      y: { links: ['z'] },
      z: {},
    })
    const job = await testJob({ repository: source.plugin, maxHops: 3 })
    expect((await job.run()).summary.pastHopLimit).toBe(1)
    expect(idsIn(job)).toEqual(['/', 'a', 'b', 'slow', 'x', 'y'])
    expect(source.calls).not.toContain('z')
    expect(await job.explain('z')).toMatchObject({ reason: expect.stringContaining('maxHops') })

    source.pages.slow.links = []
    expect(written(await job.run())).toEqual(['-y'])
  })

  test('are counted by link type, and a redirect costs none', async () => {
    const source = fakeSource({
      '/': { links: [{ id: 'moved', linkType: 'redirect' }] },
      moved: { links: ['a', { id: 'file', linkType: 'attachment' }] },
      a: { links: ['b'] },
      b: {},
      file: {},
    })
    const job = await testJob({ repository: source.plugin, maxHops: { link: 1, attachment: 0 } })
    await job.run()
    expect(idsIn(job)).toEqual(['/', 'a', 'moved'])
    await job.edit({ maxHops: 1 })
    await job.run()
    expect(idsIn(job)).toEqual(['/', 'a', 'file', 'moved'])
  })
})

test('a minimal run follows no stored links, and deletes nothing unreached', async () => {
  const source = fakeSource({ '/': { links: ['a'] }, a: {} })
  const job = await testJob({ repository: source.plugin })
  await job.run()
  source.calls.length = 0
  expect(written(await job.run({ mode: 'minimal' }))).toEqual([])
  expect(source.calls).toEqual(['/'])
})

describe('carried-down data', () => {
  const giving = (data) => ({ links: [{ id: 'child', data }] })

  test('comes from the lowest parent, and a change or a loss of it redoes the child', async () => {
    const source = fakeSource({
      '/': { links: ['p1', 'p2'] },
      p1: { ...giving('one'), wait: () => sleep(30) },
      p2: giving('two'),
      child: {},
    })
    const job = await testJob({ repository: source.plugin })
    const data = () => job.records().find(({ id }) => id === 'child')?.fields?.data
    expect((await job.run()).summary).toMatchObject({ added: 4, updated: 0 })
    expect(data()).toBe('one')
    expect(written(await job.run())).toEqual([])

    source.pages.p1 = giving('changed')
    await job.run()
    expect(data()).toBe('changed')
    source.pages['/'].links = ['p2']
    await job.run()
    expect(data()).toBe('two')
  })

  test('from fifty parents is all there, and does not use up the passes', async () => {
    const parents = Object.fromEntries(range(50).map((id) => [id, giving(id)]))
    const source = fakeSource({ '/': { links: range(50) }, ...parents, child: {} })
    let seen: any[] = []
    source.before = async (item) => {
      if (item.id === 'child') seen = await item.parents()
    }
    const job = await testJob({ repository: source.plugin, concurrency: 1 })
    expect((await job.run()).summary.result).toBe('succeeded')
    expect(seen).toEqual(range(50).map((id) => ({ id, data: id })))
  })

  test('that two items keep changing for each other ends the run after ten passes', async () => {
    let count = 0
    const job = await testJob({
      repository: repositoryWith({
        seed: ({ queue }) => queue.enqueue('a'),
        process: ({ id }) => ({
          ...ok(id),
          links: [{ id: id === 'a' ? 'b' : 'a', data: ++count }],
        }),
      }),
    })
    expect((await job.run()).summary).toMatchObject({ result: 'partial', failed: 1 })
    expect(count).toBe(20)
  })
})

test('explain tells the way to an item, its outcome and what each output holds', async () => {
  const source = fakeSource({
    '/': { links: ['hub'] },
    hub: { links: ['a', 'bad'] },
    a: {},
    bad: { fail: true },
  })
  const job = await testJob({ repository: source.plugin })
  await job.run()
  expect(await job.explain('a')).toMatchObject({
    path: ['/', 'hub', 'a'],
    status: 'ok',
    outputs: [{ holds: 'current', records: 1 }],
  })
  expect(await job.explain('bad')).toMatchObject({
    status: 'failed',
    reason: expect.stringContaining('repository source, in process: it is down'),
    retries: 4,
    next: { action: 'try again in the next run' },
    outputs: [{ holds: 'nothing' }],
  })
  expect(await job.explain('stray')).toMatchObject({
    known: false,
    reason: expect.stringContaining('links to it'),
  })
})

test('links that a failed run had yet to follow do not keep a page alive', async () => {
  const hub = { id: 'hub', version: JSON.stringify(['hub', ['leaf'], null, null]) }
  const pages = { '/': { links: [hub] }, hub: { links: ['leaf'] }, leaf: {} }
  const settings = { onFailure: 'abort', deletionGuard: false }
  const { run, machine, source, output } = await served(pages, settings)
  await run()
  const { writer } = machine.daemon.job('job')
  machine.onCommit = () => {
    if (!writer.state.counts.following) return undefined
    machine.onCommit = () => undefined
    return 'fail'
  }
  expect((await run()).result).toBe('failed')
  expect(writer.state.counts.following).toBe(1)
  source.pages['/'].links = []
  await run()
  expect(output.ids()).toEqual(['/'])
})
