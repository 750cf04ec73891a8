import * as fs from 'node:fs'
import { dirname, join } from 'node:path'
import { checkOutput, createTestJob, repositoryOf } from 'trawld/sdk/testing'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import jsonl from './index.ts'
import {
  call,
  instanceOf,
  listOf,
  removal,
  replay,
  scratchFolder,
  startWriter,
  upsert,
} from './test/fixtures.ts'

async function open(path = join(scratchFolder(), 'log.jsonl')) {
  const output = await instanceOf(jsonl, { path })
  return { path, output }
}

function linesOf(path) {
  const lines = fs.readFileSync(path, 'utf8').split('\n')
  expect(lines.pop()).toBe('')
  return lines.map((line) => JSON.parse(line))
}

const idsIn = (path) => linesOf(path).map(({ id }) => id)

test('keeps the contract', async () => {
  const path = join(scratchFolder(), 'log.jsonl')
  await checkOutput(jsonl, { path }, { read: () => replay(linesOf(path)) })
})

test('a second run writes nothing, and a run after the file is removed fills it', async () => {
  const path = join(scratchFolder(), 'log.jsonl')
  const repository = repositoryOf([{ id: 'a', text: 'one' }])
  const job = await createTestJob({ repository, outputs: [[jsonl, { path }]] })
  onTestFinished(job.close)
  await job.run()
  await job.run()
  expect(idsIn(path)).toEqual(['a'])
  fs.rmSync(path)
  await job.run()
  expect(idsIn(path)).toEqual(['a'])
})

test('appends one line for each change, without the body', async () => {
  const { path, output } = await open(join(scratchFolder(), 'new', 'folder', 'log.jsonl'))
  const text = 'two\nlines, a "quote", a \0 and 東京'
  const gone = removal('b', { part: 0 })
  await output.write([upsert('a', { text, body: new Blob(['x']) }), gone], call)
  expect(linesOf(path)).toEqual([upsert('a', { text }), gone])
})

describe('the generation', () => {
  test('is the same before and after writes, restarts, and for another writer', async () => {
    const { path, output } = await open()
    const first = await output.generation(call)
    expect(await output.generation(call)).toBe(first)
    await output.write([upsert('a')], call)
    await output.close()

    const link = join(scratchFolder(), 'link.jsonl')
    fs.symlinkSync(path, link)
    await (await open(link)).output.write([upsert('b')], call)
    expect(await (await open(path)).output.generation(call)).toBe(first)
  })

  const losses = {
    removed: (path) => fs.rmSync(path),
    'removed with its folder': (path) => fs.rmSync(dirname(path), { recursive: true }),
    emptied: (path) => fs.truncateSync(path),
    rotated: (path) => fs.renameSync(path, `${path}.1`),
    'overwritten with something longer': (path) =>
      fs.writeFileSync(path, `${JSON.stringify(upsert('other'))}\n`.repeat(5)),
  }

  test.each(Object.keys(losses))('changes, once, when the file is %s', async (loss) => {
    const { path, output } = await open()
    await output.write([upsert('a')], call)
    const before = await output.generation(call)
    losses[loss](path)
    const after = await output.generation(call)
    expect(after).not.toBe(before)

    await output.write([upsert('b')], call)
    expect(idsIn(path).at(-1)).toBe('b')
    expect(await output.generation(call)).toBe(after)
  })

  test('changes when the file is emptied during a run that then writes more', async () => {
    const { path, output } = await open()
    const before = await output.generation(call)
    await output.write([upsert('a')], call)
    fs.truncateSync(path)
    await output.write([upsert('a'), upsert('b')], call)
    expect(await output.generation(call)).not.toBe(before)
  })
})

describe('a listing', () => {
  test('gives ids exactly, from lines of any length', async () => {
    const { output } = await open()
    const record = { key: 'a', id: `\0\n\u2028 é 🙂${'東'.repeat(8000)}`, part: 0 }
    await output.write([upsert('a', { ...record, text: '東'.repeat(800_000) }), upsert('b')], call)
    expect(await listOf(output)).toEqual([{ key: 'b', id: 'b' }, record])
  })

  test('follows the last change to each key, and leaves out torn and foreign lines', async () => {
    const { path, output } = await open()
    const foreign = ['not JSON "j"', '"j"', '{"job":"j","key":"x","id":"x"}', '']
    fs.writeFileSync(path, foreign.join('\n'))
    await output.write([upsert('back'), upsert('gone'), upsert('j', { job: 'other' })], call)
    await output.write([removal('back'), removal('gone')], call)
    await output.write([upsert('back')], call)
    fs.appendFileSync(path, JSON.stringify(upsert('torn')))
    expect(await listOf(output)).toEqual([{ key: 'back', id: 'back' }])
  })

  test('lets others write between its pages', async () => {
    const { path, output } = await open()
    await output.write(
      Array.from({ length: 3 }, (_, at) => upsert(`${at}`)),
      call,
    )
    const other = await open(path)
    const keys = new Set()
    for await (const { key } of output.list({ ...call, job: 'j' })) {
      if (keys.size === 0) await other.output.write([upsert('x', { job: 'other' })], call)
      keys.add(key)
    }
    expect(keys.size).toBe(3)
  })

  test('fails if the log is emptied under it', async () => {
    const { path, output } = await open()
    await output.write([upsert('a')], call)
    const listing = output.list({ ...call, job: 'j' })
    await listing.next()
    fs.truncateSync(path)
    await expect(listing.next()).rejects.toThrow('was replaced while it was being listed')
  })

  test('of an absent log is empty, and creates nothing', async () => {
    const { path, output } = await open()
    expect(await listOf(output)).toEqual([])
    expect(fs.readdirSync(dirname(path))).toEqual([])
  })
})

test('a torn line is cut before the next run, and before the next write', async () => {
  const { path, output } = await open()
  await output.write([upsert('a')], call)
  const before = await output.generation(call)
  const torn = JSON.stringify(upsert('torn', { text: 'x'.repeat(200_000) })).slice(0, -9)

  fs.appendFileSync(path, `${JSON.stringify(upsert('whole'))}\n${torn}`)
  expect(await output.generation(call)).toBe(before)
  expect(idsIn(path)).toEqual(['a', 'whole'])

  fs.appendFileSync(path, torn)
  await output.write([upsert('b')], call)
  expect(idsIn(path)).toEqual(['a', 'whole', 'b'])
})

test("someone else's last line is kept", async () => {
  const { path, output } = await open()
  fs.writeFileSync(path, '{"id":"theirs"}')
  await output.write([upsert('a')], call)
  expect(idsIn(path)).toEqual(['theirs', 'a'])
})

test('a path that is not a file is refused by name, and a check creates nothing', async () => {
  const folder = scratchFolder()
  const { output } = await open(folder)
  await expect(output.check(call)).rejects.toThrow(`${folder} is not a regular file`)
  await expect(output.write([upsert('a')], call)).rejects.toThrow('is not a regular file')

  await (await open(join(folder, 'new', 'log.jsonl'))).output.check(call)
  expect(fs.readdirSync(folder)).toEqual([])
})

describe.skipIf(process.platform === 'win32')('in other processes', () => {
  test('concurrent writers that are killed lose nothing that they acknowledged', async () => {
    const { path, output } = await open()
    const before = await output.generation(call)
    const writers = ['a', 'b'].map((name) => startWriter('jsonl', dirname(path), name))
    await vi.waitUntil(() => writers.every((writer) => writer.acknowledged().length > 5), 30_000)
    await Promise.all(writers.map((writer) => writer.kill()))

    expect(await output.generation(call)).toBe(before)
    const acknowledged = writers.flatMap((writer) => writer.acknowledged())
    expect(idsIn(path)).toEqual(expect.arrayContaining(acknowledged))
  })

  test('running out of room gives a clear error and leaves no torn line', async () => {
    const folder = scratchFolder()
    const path = join(folder, 'log.jsonl')
    const writer = startWriter('jsonl', folder, 'a', '2000')
    expect(await writer.errors()).toContain(`Cannot write ${path}: EFBIG: file too large`)
    expect(writer.acknowledged()).not.toEqual([])
    expect(idsIn(path)).toEqual(writer.acknowledged())
  })
})
