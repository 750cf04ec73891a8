import { checkRepository, createInstance } from 'trawld/sdk/testing'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { written } from '../../../test/helpers/fakes.ts'
import rest from './index.ts'
import { notes, notesApi } from './test/api.ts'

const byItem = { list: { version: 'rev' }, item: { path: 'notes/{{id}}', root: 'note' } }
const attachments = { items: 'files', download: 'files/{{id}}' }
const call = { signal: new AbortController().signal }

async function instanceOf(options): Promise<any> {
  const instance = await createInstance(rest, options)
  onTestFinished(instance.close)
  return instance
}

describe('a listing', () => {
  test.each([
    {},
    { paging: { next: 'next' } },
    { paging: { next: 'next?' } },
    { paging: { next: "join('', [next])?" } },
    { paging: { cursor: 'token', param: 'from' }, list: { body: { all: true } } },
    { paging: { offset: 'from' } },
    { paging: { page: 'page', total: 'total' } },
  ])('is paged with %j, and what it lacks is deleted', async (options) => {
    const api = await notesApi(notes(5))
    const job = await api.job(options)
    expect((await job.run()).summary.added).toBe(5)
    api.entries.pop()
    api.entries[2].body = 'edited'
    expect(written(await job.run())).toEqual(['+3', '-5'])
  })

  test('that shifts while it is read deletes only what has gone', async () => {
    const api = await notesApi(notes(6))
    const job = await api.job({ paging: { offset: 'from', total: 'total' } })
    await job.run()
    api.before = ({ search }) => {
      if (search && api.entries[0].id === 1) api.entries = notes(7).slice(1)
    }
    expect(written(await job.run())).toEqual(['+7'])
    expect(written(await job.run())).toEqual(['-1'])
  })

  test('that never settles deletes nothing', async () => {
    const api = await notesApi(notes(12))
    const job = await api.job()
    await job.run()
    api.before = ({ search }) => void (search === '?from=2' && api.entries.shift())
    expect(written(await job.run())).toEqual([])
  })

  test.each([
    [[403, 'no'], 'answered 403'],
    [[200, { error: 'busy' }], 'has a page with an error'],
    [[200, { notes: null }], 'gives null, and not a list'],
    [[200, { notes: [{ key: 1 }] }], 'list.id: the path `id` matches nothing'],
  ])('whose second page is %j deletes nothing', async (reply, reason) => {
    const api = await notesApi(notes(4))
    const job = await api.job()
    await job.run()
    api.before = ({ search }) => (search ? reply : undefined)
    const { summary } = await job.run()
    expect(summary).toMatchObject({ result: 'failed', deleted: 0 })
    expect(JSON.stringify(summary)).toContain(reason)
  })

  test('gives entries that are too large to carry, with one more pass', async () => {
    const api = await notesApi(
      notes(6).map((note) => ({ ...note, body: note.body.repeat(12_000) })),
    )
    const job = await api.job({ paging: { cursor: 'token', param: 'from' } })
    await job.run()
    expect(job.records().map(({ text }) => text)).toEqual(api.entries.map(({ body }) => body))
    expect(api.requests).toHaveLength(6)
    api.entries[5].body += '!'
    expect(written(await job.run())).toEqual(['+6'])
  })
})

test('meets the contract, and an unchanged run only lists', async () => {
  const api = await notesApi(notes(3, { files: [{ id: 'a/b' }] }))
  await checkRepository(rest, api.optionsOf(byItem))
  const job = await api.job({ ...byItem, attachments })
  await job.run()
  expect(api.requests).toContain('/files/a%2Fb')
  api.requests.length = 0
  expect((await job.run()).summary.unchanged).toBe(6)
  expect(api.requests).toEqual(['/notes', '/notes?from=2'])
})

test('makes a document of HTML', async () => {
  const note = { id: 1, name: '<b> &amp; c', body: '<h1>A</h1><p>b', at: '2026-01-02 03:04:05' }
  const api = await notesApi([{ ...note, tags: ['x'] }])
  const fields = { tags: 'tags', owner: 'owner?' }
  const job = await api.job({
    document: { title: 'name', format: 'html', url: '/n/{{id}}', modified: 'at', fields },
  })
  await job.run()
  expect(job.records()).toMatchObject([
    {
      title: '<b> & c',
      text: '# A\n\nb',
      url: `${api.url}/n/1`,
      modified: '2026-01-02T03:04:05.000Z',
    },
  ])
  expect(job.records()[0].fields).toEqual({ tags: ['x'] })
})

test('a listed item that lacks its text, or is not found, fails and keeps its copy', async () => {
  const api = await notesApi(notes(3))
  const job = await api.job(byItem)
  await job.run()
  api.entries.splice(0, 2, { id: 1, rev: 2 }, { id: 2, rev: 2 })
  api.before = ({ pathname }) => (pathname === '/notes/2' ? [404, ''] : undefined)
  expect((await job.run()).summary).toMatchObject({ failed: 2, deleted: 0, updated: 0 })
  expect(JSON.stringify(await job.explain('1'))).toContain('document.text: the path `body`')
})

test('a listed attachment that is not found fails and keeps its copy', async () => {
  const api = await notesApi(notes(1, { files: [{ id: 'f' }] }))
  const job = await api.job({ attachments })
  await job.run()
  api.entries[0].body = 'edited'
  api.before = ({ pathname }) => (pathname === '/files/f' ? [404, ''] : undefined)
  expect((await job.run()).summary).toMatchObject({ result: 'partial', failed: 1, deleted: 0 })
})

test("a secret in an attachment's download address does not become its `url`", async () => {
  const files = [
    { id: 'open', link: 'files/open?v=1' },
    { id: 'signed', link: 'files/signed?v=1&access_token=abc123def456' },
  ]
  const api = await notesApi(notes(1, { files }))
  const job = await api.job({ attachments: { items: 'files', download: 'link' } })
  await job.run()
  expect(api.requests).toContain('/files/signed?v=1&access_token=abc123def456')
  expect(job.records().map(({ url }) => url)).toEqual([
    undefined,
    `${api.url}/files/open?v=1`,
    `${api.url}/files/signed?v=1`,
  ])
})

describe.each([{}, byItem])('permissions, with %j', (options) => {
  async function indexed() {
    const api = await notesApi(notes(2, { readers: ['all'] }))
    api.entries[0].files = [{ id: 'f' }]
    const job = await api.job({
      ...options,
      document: { allow: 'readers' },
      attachments: { ...attachments, items: 'files?' },
    })
    const readers = async () => {
      await job.run()
      return Object.fromEntries(job.records().map(({ id, acl }) => [id, acl?.[0].allow?.join()]))
    }
    expect(await readers()).toEqual({ 1: 'all', '1/attachments/f': 'all', 2: 'all' })
    return { api, readers }
  }

  test('reach attachments, even if the text cannot be read', async () => {
    const { api, readers } = await indexed()
    api.entries[0].readers = ['ann']
    expect(await readers()).toEqual({ 1: 'ann', '1/attachments/f': 'ann', 2: 'all' })
    Object.assign(api.entries[0], { readers: ['bob'], body: undefined })
    expect(await readers()).toEqual({ '1/attachments/f': 'bob', 2: 'all' })
  })

  test('that change leave no copy of an attachment that cannot be fetched', async () => {
    const { api, readers } = await indexed()
    api.entries[0].readers = ['ann']
    api.before = ({ pathname }) => (pathname === '/files/f' ? [500, ''] : undefined)
    expect(await readers()).toEqual({ 1: 'ann', 2: 'all' })
  })

  test('that cannot be read shut the item and its attachments, until they can', async () => {
    const { api, readers } = await indexed()
    for (const entry of api.entries) entry.readers = undefined
    expect(await readers()).toEqual({})
    for (const entry of api.entries) entry.readers = ['ann']
    expect(await readers()).toEqual({ 1: 'ann', '1/attachments/f': 'ann', 2: 'ann' })
  })
})

test('a cursor gives changes and deletions, and a full listing once it has expired', async () => {
  const api = await notesApi(notes(5, { files: [{ id: 'f' }] }))
  const changes = { start: 'now', path: 'changes', param: 'since', cursor: 'at' }
  const job = await api.job({
    attachments,
    changes: { ...changes, deleted: 'gone', deletedIds: 'removed' },
  })
  const feed = {
    notes: [
      { id: 1, gone: true },
      { ...api.entries[2], body: 'new' },
    ],
    removed: [2],
    at: 'b',
  }
  api.before = ({ pathname, search }) => {
    if (pathname === '/now') return [200, { at: 'a' }]
    if (pathname === '/changes') return search === '?since=a' ? [200, feed] : [410, '']
  }
  await job.run()
  api.entries = [feed.notes[1], api.entries[3]]
  expect(written(await job.run())).toEqual([
    '+3',
    '-1',
    '-1/attachments/f',
    '-2',
    '-2/attachments/f',
  ])
  expect(written(await job.run())).toEqual(['-5', '-5/attachments/f'])
})

test('a cursor may be an address in the last page', async () => {
  const api = await notesApi([])
  api.before = ({ search }) => [
    200,
    { notes: [{ id: 1, body: 'a', gone: search ? {} : [] }], delta: `${api.url}/notes?d=1` },
  ]
  const job = await api.job({ changes: { cursor: 'delta', deleted: 'gone' } })
  expect(written(await job.run())).toEqual(['+1'])
  expect(written(await job.run())).toEqual(['-1'])
})

test('an id that the listing leaves out is not fetched', async () => {
  const api = await notesApi(notes(2))
  const job = await api.job({ ...byItem, list: { items: 'notes[?id == `1`]' } })
  await job.enqueue(['2'])
  expect(written(await job.run())).toEqual(['+1'])
})

test('a webhook checks its sender, and only starts a run', async () => {
  const { optionsOf } = await notesApi([])
  const receive = async (webhook) => {
    const checks = { checkSignature: vi.fn(), checkToken: vi.fn() }
    const request = { headers: new Headers({ key: 'h' }), query: new URLSearchParams('token=q') }
    const instance = await instanceOf(optionsOf({ webhook: { secret: 's', ...webhook } }))
    expect(instance.receive({ ...request, ...checks })).toEqual({ run: true })
    return [checks.checkSignature.mock.calls, checks.checkToken.mock.calls]
  }
  expect(await receive({ signature: 'sig' })).toEqual([[['sig', 's']], []])
  expect(await receive({ header: 'key' })).toEqual([[], [['h', 's']]])
  expect(await receive({})).toEqual([[], [['q', 's']]])
})

test.each([
  [
    { ...byItem, document: { title: 'name' } },
    'item 1: document.title: the path `name` matches nothing',
  ],
  [{ item: { path: 'notes/x{{id}}' } }, 'answered 404'],
  [{ paging: { next: 'more' } }, 'paging.next: the path `more`'],
  [{ paging: { next: 'more?' } }, 'matches nothing, though `next` says that there is more'],
  [{ paging: { offset: 'skip' } }, 'repeats a page'],
  [{ changes: { cursor: 'at', deleted: 'gone', start: 'notes' } }, 'changes.cursor: the path `at`'],
  [{ document: { text: 'body[' } }, 'not a JMESPath expression'],
  [{ paging: { page: 'page' }, list: { items: 'notes[?rev]' } }, 'cannot filter'],
])('check refuses %j', async (options, message) => {
  const api = await notesApi(notes(3))
  const checked = instanceOf(api.optionsOf(options)).then((instance) => instance.check(call))
  await expect(checked).rejects.toThrow(message)
})
