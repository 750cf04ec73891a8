import { expect, onTestFinished, test } from 'vitest'
import { deferred } from '../../daemon/async.ts'
import { systemClock } from '../../daemon/clock.ts'
import { labelsOf, positionOf, sortable } from '../../daemon/store/indexes.ts'
import { JobWriter } from '../../daemon/store/job-writer.ts'
import type { Keyspace, Writes } from '../../daemon/store/kv/keyspace.ts'
import { KvStore } from '../../daemon/store/kv/kv-store.ts'
import { FORMAT_VERSION } from '../../daemon/store/records.ts'
import { recordPages } from '../../daemon/store/store.ts'
import { range } from '../helpers/fakes.ts'
import { Random } from '../simulation/random.ts'

/** Makes an empty database, and resolves to a way to open it with leave to change `job` and `job2`. */
export type Database = () => Promise<() => Promise<Keyspace>>

const byBytes = (a: string, b: string) => Buffer.compare(Buffer.from(a), Buffer.from(b))
const idsOf = (records: any[]) => records.map(({ id }) => id)

async function opened(open: () => Promise<Keyspace>) {
  const store = await KvStore.open(await open())
  onTestFinished(() => store.close())
  const writer = await JobWriter.open(store, systemClock, 'job')
  const put = (id: string, fields = {}, pages = {}, into = writer) =>
    into.commit(
      (tx) => {
        for (const [key, links] of Object.entries(pages)) {
          tx.linkPages.set(key, JSON.stringify(links))
        }
        tx.put({ id, firstRun: 1, run: 1, ...fields })
      },
      [id],
    )
  const readAhead = (bin: string, limit: number) =>
    writer
      .commit(({ reader }) => reader.readAhead({ bin, priority: 5 }, limit))
      .then(({ ids }) => ids)
  return { store, writer, put, readAhead }
}

/** What every store must do, whatever database it is on. */
export function storeConformance(create: Database): void {
  const fresh = async () => opened(await create())

  test('a store of a newer format is refused, and left as it is', async () => {
    const open = await create()
    const newer = await open()
    await newer.apply([['format', String(FORMAT_VERSION + 1)]])
    await expect(KvStore.open(newer)).rejects.toThrow('upgrade trawld')
    const after = await open()
    expect(await after.entries({ limit: 9 })).toEqual([['format', String(FORMAT_VERSION + 1)]])
    await after.close()
  })

  test('operations that arrive together share one commit, and last through a reopening', async () => {
    const open = await create()
    const { store, writer, put } = await opened(open)
    let commits = 0
    writer.listeners.add(() => commits++)
    await Promise.all(range(500).map((id) => put(id, { place: { seq: 0 } })))
    expect(commits).toBe(1)
    await store.close()

    const again = await opened(open)
    expect(again.writer.state.counts).toMatchObject({ items: 500, ready: 500 })
    expect(idsOf(await again.writer.reader.scan({ limit: 1000 }))).toEqual(range(500))
  })

  test.each([false, true])(
    'a commit builds on one that is being written (which fails: %s)',
    async (fails) => {
      const keyspace = await (await create())()
      const [writing, release] = [deferred(), deferred()]
      let isHeld = false
      const apply = async (...given: [any, string?]) => {
        if (isHeld) await Promise.all([writing.resolve(), release.promise])
        return keyspace.apply(...given)
      }
      const { writer, put } = await opened(async () => ({ ...keyspace, apply }))
      await put('a', { place: { seq: 0 } })
      isHeld = true
      const first = put('a', { tries: 1, place: { seq: 0 } })
      await writing.promise
      isHeld = false
      const second = writer.commit(async (tx) => {
        const [record] = await tx.read(['a'])
        const { ids } = await tx.reader.readAhead({ bin: '', priority: 5 }, 9)
        tx.put({ ...record, passes: record.tries })
        if (fails) release.reject(new Error('the disk is full'))
        else release.resolve()
        return ids
      })
      const endings = await Promise.allSettled([first, second])
      expect(endings).toMatchObject(
        fails ? [{ status: 'rejected' }, { status: 'rejected' }] : [{}, { value: [] }],
      )
      const [stored] = await writer.commit((tx) => tx.read(['a']))
      expect([stored.passes, writer.state.counts.ready]).toEqual([fails ? undefined : 1, 1])
    },
  )

  test('any id is kept apart from the others, and in the order of its bytes', async () => {
    const { writer, put } = await fresh()
    const odd = ['a\0b', 'a\x01', 'a\x010', 'a\x02', 'a\x03', 'a', 'a/b', 'A', 'a b', 'NULL', '%_']
    const ids = [...odd, `"{',\\`, 'é', 'e\u0301', '\uffff', '😀', '\u{10ffff}'].sort(byBytes)
    await Promise.all(ids.map((id) => put(id, { pinned: true })))
    const { reader } = writer
    expect(idsOf(await reader.scan({ limit: 99 }))).toEqual(ids)
    expect(idsOf(await reader.indexed('pinned', { limit: 99 }))).toEqual(ids)
    expect(idsOf(await reader.items(ids))).toEqual(ids)
    expect(await reader.items(['absent'])).toEqual([undefined])
    expect(idsOf(await reader.scan({ prefix: 'a\x01', limit: 99 }))).toEqual(['a\x01', 'a\x010'])
    expect(idsOf(await reader.scan({ after: 'a', limit: 1 }))).toEqual(['a\0b'])
  })

  test('an id that is not ASCII is found on its own, at any length', async () => {
    const { writer, put } = await fresh()
    const ids = [100, 200, 300].map((length) => '語'.repeat(length))
    await Promise.all(ids.map((id) => put(id, {})))
    for (const id of ids) expect(idsOf(await writer.reader.items([id]))).toEqual([id])
  })

  test('the longest ids, which differ only at their ends, are found and paged through', async () => {
    const { writer, put } = await fresh()
    const random = new Random('long')
    const start = range(4000).map(() => String.fromCodePoint(0x1f000 + random.below(999)))
    const ids = range(1100).map((end) => start.join('') + end)
    await Promise.all([...ids, 'short'].map((id) => put(id, { pinned: true })))
    const seen: string[] = []
    for await (const page of recordPages(writer.reader, 'pinned')) seen.push(...idsOf(page))
    expect(seen.sort()).toEqual([...ids, 'short'].sort())
    expect(idsOf(await writer.reader.scan({ prefix: ids[7], limit: 9 }))).toEqual([ids[7]])
  })

  test('a partition is read ahead in order, each item once, until the queue is rewound', async () => {
    const { writer, put, readAhead } = await fresh()
    const bin = '\0'.repeat(256)
    for (const id of ['c', 'a', 'b']) await put(id, { bin, place: { seq: 0 } })
    await put('other', { bin: `${bin.slice(1)}"`, place: { seq: 0 } })
    const leased = [await readAhead(bin, 2), await readAhead(bin, 2), await readAhead(bin, 2)]
    expect(leased).toEqual([['c', 'a'], ['b'], []])
    await writer.commit(({ reader }) => reader.rewindQueue())
    expect(await readAhead(bin, 1)).toEqual(['c'])
    expect((await writer.reader.partitions({ limit: 9 })).map(({ size }) => size).sort()).toEqual([
      1, 3,
    ])
  })

  test('the index of ready items follows random changes, and pages from any position', async () => {
    const { writer, put } = await fresh()
    const random = new Random('ready')
    const places = [{ seq: 0 }, { seq: 0 }, { seq: 0, due: 5 }, { seq: 0, parked: true }, undefined]
    for (let round = 0; round < 8; round++) {
      const changed = range(400).filter(() => random.chance(40))
      const fields = () => ({ bin: random.pick(['', 'a', 'a', 'é']), place: random.pick(places) })
      await Promise.all(changed.map((id) => put(id, fields())))

      const expected = (await writer.reader.scan({ limit: 1000 }))
        .filter((record) => labelsOf(record).includes('ready'))
        .map((record) => ({ position: positionOf('ready', record), id: record.id }))
        .sort((a, b) => byBytes(a.position, b.position))
      expect(await writer.reader.indexed('ready', { limit: 1000 })).toEqual(expected)
      for (let at = round; at < expected.length; at += 13) {
        const page = await writer.reader.indexed('ready', {
          after: expected[at].position,
          limit: 70,
        })
        expect(page).toEqual(expected.slice(at + 1, at + 71))
      }
    }
  })

  test('the waiting items of format 1 keep their order when their job is opened', async () => {
    const open = await create()
    const old = await open()
    const ids = range(150).reverse()
    const rows = ids.flatMap((id, at): Writes => {
      const record = { id, born: 1, run: 1, place: { turn: at + 1 } }
      return [
        [`job/job/item/${id}`, JSON.stringify(record)],
        [`job/job/index/ready/["",5]${sortable(at + 1)}`, id],
      ]
    })
    const state = { runs: 1, turns: 150, counts: { items: 150, ready: 150 }, outputs: {} }
    await old.apply([...rows, ['state/job', JSON.stringify(state)], ['format', '1']])
    await old.close()

    const { store, put, readAhead } = await opened(open)
    await put(ids[0])
    expect(await readAhead('', 1000)).toEqual(ids.slice(1))
    await store.close()
    expect(await (await opened(open)).readAhead('', 1000)).toEqual(ids.slice(1))
  })

  test('a link page lasts exactly as long as its record names it', async () => {
    const { writer, put } = await fresh()
    const pages = () => writer.reader.linkPages(['old', 'new'])
    await put('a', { links: ['old'] }, { old: ['x'] })
    await put('a', { links: ['new'], former: [{ pages: ['old'], linked: 1 }] }, { new: ['y'] })
    expect(await pages()).toEqual([['x'], ['y']])
    await put('a', { links: ['new'] })
    expect(await pages()).toEqual([undefined, ['y']])
  })

  test('rows page in both directions, and the last write of a row wins', async () => {
    const { store } = await fresh()
    const row = (key: string, value?: number) => ({ table: 'runs' as const, key, value })
    await store.write([row('a/1', 1), row('a/2', 0), row('a/3', 3), row('a/2', 2), row('b/1', 4)])
    await store.write([row('a/0', 0), row('a/0')])
    const values = async (range: object) =>
      (await store.list('runs', { prefix: 'a/', limit: 2, ...range })).map(({ value }) => value)
    expect([await values({}), await values({ after: 'a/2' })]).toEqual([[1, 2], [3]])
    expect(await values({ reverse: true })).toEqual([3, 2])
    expect(await values({ reverse: true, after: 'a/2' })).toEqual([1])
  })

  test('a snapshot sees nothing that is committed after it', async () => {
    const { store, put } = await fresh()
    await put('before')
    const seen = await store.snapshot(async (reader) => {
      await reader.jobNames()
      await put('during')
      return idsOf(await reader.job('job').scan({ limit: 9 }))
    })
    expect(seen).toEqual(['before'])
  })

  test('dropping a job leaves nothing of it, and all of one with a similar name', async () => {
    const open = await create()
    const { store, put } = await opened(open)
    await Promise.all(range(11_000).map((id) => put(id, { place: { seq: 0 } })))
    await put('kept', {}, {}, await JobWriter.open(store, systemClock, 'job2'))
    await store.dropJob('job', [])
    await store.close()
    const raw = await open()
    const keys = (await raw.entries({ limit: 9 })).map(([key]) => key)
    await raw.close()
    expect(keys).toEqual(['format', 'job/job2/item/kept', 'state/job2'])
  })
}
