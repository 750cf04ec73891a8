import { expect, test } from 'vitest'
import { fakeOutput, idsIn, ok, repositoryWith, testJob, written } from '../helpers/fakes.ts'
import { served } from '../helpers/served.ts'

/** Tickets with a change log; the cursor is a place in the log. */
function tickets(reportsDeletions = true) {
  const source = {
    all: { a: {}, b: {}, c: {} } as Record<string, any>,
    log: [] as string[],
    cursors: [] as unknown[],
    during: undefined as ((queue: any) => unknown) | undefined,
    change(id: string, ticket?: object) {
      if (ticket) source.all[id] = ticket
      else delete source.all[id]
      source.log.push(id)
    },
    plugin: repositoryWith(
      {
        async seed({ queue, cursor }) {
          source.cursors.push(cursor)
          const ids = cursor === undefined ? Object.keys(source.all) : source.log.slice(cursor)
          await queue.enqueue(ids.map((id) => ({ id, gone: !source.all[id] })))
          return { cursor: source.log.length, ...((await source.during?.(queue)) as object) }
        },
        async process({ id }, { queue }) {
          const [name, file] = id.split('/')
          const ticket = source.all[name]
          if (file) return ticket?.files?.includes(file) ? ok(file) : { status: 'gone' }
          await ticket.wait?.(queue)
          if (ticket.fail) throw new Error('it is down')
          return { ...ok(ticket.text ?? id), links: ticket.files?.map((file) => `${id}/${file}`) }
        },
      },
      { name: 'tickets', reportsDeletions },
    ),
  }
  return source
}

test.each([
  [true, [undefined, 0, 0, undefined]],
  [false, [undefined, undefined, 0, undefined]],
])(
  'with reportsDeletions %s, the modes get these cursors: %j',
  async (reportsDeletions, expected) => {
    const source = tickets(reportsDeletions)
    const job = await testJob({ repository: source.plugin })
    for (const mode of ['normal', 'normal', 'minimal', 'full'] as const) await job.run({ mode })
    expect(source.cursors).toEqual(expected)
    expect(idsIn(job)).toEqual(['a', 'b', 'c'])
  },
)

test('a cursor run deletes what is reported, with its attachments, and nothing else', async () => {
  const source = tickets()
  source.all.a.files = ['1']
  source.all.b.files = ['1', '2']
  const job = await testJob({ repository: source.plugin })
  await job.run()
  source.change('a')
  source.change('b', { files: ['2'] })
  expect(written(await job.run())).toEqual(['-a', '-a/1', '-b/1'])
})

test('an attachment that only a failed try listed goes once its ticket drops it', async () => {
  const source = tickets()
  const job = await testJob({ repository: source.plugin })
  await job.run()
  source.change('d', { files: ['1'], wait: (queue) => queue.enqueue('d/1'), fail: true })
  expect(written(await job.run())).toEqual(['+d/1'])
  source.change('d', {})
  expect(written(await job.run())).toEqual(['+d', '-d/1'])
})

test('the last word on an id in one listing wins', async () => {
  let listing: any[] = ['a', 'b', 'c']
  const job = await testJob({
    repository: repositoryWith({
      seed: ({ queue }) => queue.enqueue(listing),
      process: () => ok('text'),
    }),
  })
  await job.run()
  listing = [{ id: 'a', gone: true }, 'a', 'b', { id: 'b', gone: true }, 'c']
  expect(written(await job.run())).toEqual(['-b'])
})

test('a change that failed is delivered by the next cursor run', async () => {
  const source = tickets()
  const job = await testJob({ repository: source.plugin })
  await job.run()
  source.change('a', { text: 'new', fail: true })
  source.change('b', { text: 'new' })
  expect((await job.run()).summary).toMatchObject({ failed: 1, updated: 1 })
  source.all.a.fail = false
  expect(written(await job.run())).toEqual(['+a'])
  expect(source.cursors).toEqual([undefined, 0, 2])
})

test('an aborted run does not move the cursor, and reset-cursor forgets it', async () => {
  const source = tickets()
  const { run, call, clock } = await served(
    [],
    { repository: 'tickets' },
    { plugins: [source.plugin] },
  )
  await run()
  source.change('a', { text: 'new', wait: () => clock.sleep(5000) })
  await call('start')
  await clock.pass(1000)
  await call('abort')
  expect((await run()).updated).toBe(1)
  await call('reset-cursor')
  await run()
  expect(source.cursors).toEqual([undefined, 0, 0, undefined])
})

test('a new output voids the cursor', async () => {
  const [source, output] = [tickets(), fakeOutput()]
  const job = await testJob({ repository: source.plugin })
  await job.run()
  await job.edit({ outputs: [output.plugin] })
  await job.run()
  expect(output.ids()).toEqual(['a', 'b', 'c'])
})

test('removeNotInQueue makes a cursor run complete', async () => {
  const source = tickets()
  const job = await testJob({ repository: source.plugin })
  await job.run()
  source.during = async (queue) => {
    await queue.enqueue(['a', 'b'])
    await queue.removeNotInQueue()
  }
  expect(written(await job.run())).toEqual(['-c'])
})

test('a source that cannot list its past loses nothing', async () => {
  const source = tickets(false)
  source.during = () => ({ complete: false })
  const job = await testJob({ repository: source.plugin })
  await job.run()
  delete source.all.a
  expect((await job.run()).summary).toMatchObject({ result: 'succeeded', deleted: 0 })
})

async function changeFeed(versioned = true) {
  const texts = {}
  const log: { id: string; version?: string }[] = []
  const feed = {
    between: async () => {},
    put(id, text) {
      texts[id] = text
      log.push({ id, version: versioned ? text : undefined })
    },
  }
  const plugin = repositoryWith(
    {
      async seed({ queue, cursor = 0 }) {
        let at = cursor
        for (; at < log.length; at++) {
          await queue.enqueue(log[at])
          await feed.between()
        }
        return { cursor: at }
      },
      process: ({ id }) => ok(texts[id]),
    },
    { name: 'feed', reportsDeletions: true },
  )
  const world = await served([], { repository: 'feed' }, { plugins: [plugin] })
  const text = () => [...world.output.records.values()].map((record) => record.text)
  return { ...world, feed, text }
}

test.each([true, false])(
  'an edit made while a cursor run was down is delivered (versions: %s)',
  async (versioned) => {
    const { feed, text, call, clock, machine, rest, run } = await changeFeed(versioned)
    feed.put('a', 'old')
    feed.between = () => new Promise(() => {})
    await call('start')
    await clock.pass(5000)
    machine.kill()
    feed.put('a', 'new')
    feed.between = async () => {}
    await machine.boot()
    await rest()
    await run()
    expect(text()).toEqual(['new'])
  },
)

test('an edit that a change feed lists later in the same run is delivered', async () => {
  const { feed, text, clock, run } = await changeFeed()
  feed.put('a', 'old')
  feed.between = async () => {
    await clock.sleep(5000)
    feed.between = async () => {}
    feed.put('a', 'new')
  }
  await run()
  await run()
  expect(text()).toEqual(['new'])
})

test('an item that a feed of changes mentions again is processed again', async () => {
  const { feed, text, clock, run } = await changeFeed(false)
  await run()
  feed.put('a', 'edit 0')
  let edits = 0
  feed.between = async () => {
    await clock.sleep(5000)
    if (++edits < 15) feed.put('a', `edit ${edits}`)
  }
  expect(await run()).toMatchObject({ result: 'succeeded' })
  expect(text()).toEqual(['edit 14'])
})

test('clearing a failure does not lose the change that the cursor has moved past', async () => {
  const source = tickets()
  const { run, call, texts } = await served(
    [],
    { repository: 'tickets' },
    { plugins: [source.plugin] },
  )
  await run()
  source.change('a', { text: 'new', fail: true })
  source.change('b', {})
  await run()
  await call('purge', { status: 'failed' })
  source.all.a.fail = false
  await run()
  expect(texts().a).toBe('new')
})

test('a continuous job fetches a listed change though the item is not due', async () => {
  const source = tickets()
  const job = await testJob({ repository: source.plugin, continuous: { recrawl: '1d' } })
  await job.run()
  source.change('a', { text: 'new' })
  expect(written(await job.run())).toEqual(['+a'])
})

test('an attachment goes with a ticket that vanished between two tries of a first listing', async () => {
  const { run, texts } = await served(
    [],
    { repository: 'tickets' },
    {
      plugins: [
        repositoryWith(
          {
            seed: ({ queue, cursor }) =>
              queue.enqueue(cursor ? [] : ['a', 'b']).then(() => ({ cursor: 1 })),
            async process({ id, attempt }, { queue }) {
              if (id !== 'b') return ok(id)
              if (attempt > 1) return { status: 'gone' }
              await queue.enqueue('b/1')
              throw new Error('it is down')
            },
          },
          { name: 'tickets', reportsDeletions: true },
        ),
      ],
    },
  )
  expect(await run()).toMatchObject({ result: 'succeeded', deleted: 1 })
  expect(texts()).toEqual({ a: 'a' })
})

test('a continuous job that lists everything afresh fetches what is not due', async () => {
  const source = tickets()
  const settings = { repository: 'tickets', continuous: { recrawl: '1d' } }
  const { run, call, rest, texts } = await served([], settings, { plugins: [source.plugin] })
  await rest()
  source.change('a', { text: 'new' })
  await call('reset-cursor')
  await run()
  expect(texts().a).toBe('new')
})

test('an attachment that came and went since a backup goes, after that is restored', async () => {
  const source = tickets()
  const settings = { repository: 'tickets' }
  const { run, machine, output } = await served([], settings, { plugins: [source.plugin] })
  await run()
  const backup = await machine.backup()
  source.change('a', { files: ['1'] })
  await run()
  await machine.restore(backup)
  source.change('a', {})
  await run()
  expect(output.ids()).toEqual(['a', 'b', 'c'])
})
