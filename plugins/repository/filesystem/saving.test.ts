import fs from 'node:fs'
import { createInstance } from 'trawld/sdk/testing'
import { afterEach, expect, onTestFinished, test, vi } from 'vitest'
import extract from '../../transformation/extract/index.ts'
import filesystem from './index.ts'
import { createCrawl } from './test/crawl.ts'
import { createFolder } from './test/folder.ts'

// The other program acts at exact points: while the plugin waits, and after each of its reads.
const other = vi.hoisted(() => ({ onWait: undefined as any, onRead: undefined as any }))
vi.mock('node:timers/promises', async (original) => {
  const real: any = await original()
  const setTimeout = async (time: number, ...rest) => {
    if (time < 100) return real.setTimeout(time, ...rest)
    other.onWait?.()
  }
  return { ...real, setTimeout }
})
vi.mock('./disk.ts', () => ({
  fillFrom(file: number, bytes: Buffer, offset: number) {
    const count = fs.readSync(file, bytes, offset, bytes.length - offset, offset)
    other.onRead?.()
    return count
  },
}))
afterEach(() => {
  Object.assign(other, { onWait: undefined, onRead: undefined })
  vi.restoreAllMocks()
})

/** Makes a file or folder look just changed, however slow the machine is. */
function stopClockAt(path: string) {
  return vi.spyOn(Date, 'now').mockReturnValue(Math.ceil(fs.statSync(path).ctimeMs))
}

async function instanceFor(files: Record<string, string>) {
  const folder = createFolder(files)
  const instance = await createInstance(filesystem, { path: folder.root })
  onTestFinished(() => instance.close())
  const process = (item: object) => instance.process({ attempt: 1, ...item }, {})
  return { ...folder, process }
}

test('a half-written JSON file is tried again, and its copy stays meanwhile', async () => {
  const { root, write } = createFolder({ 'a.json': '{"n": 1}' })
  const { run, texts } = await createCrawl(root)
  await run()
  write('a.json', '{"n": ')
  expect(await run()).toMatchObject({ failed: 1, changes: [] })
  other.onRead = () => {
    other.onRead = undefined
    setImmediate(() => write('a.json', '{"n": 2}'))
  }
  await run()
  expect(texts()).toEqual({ 'a.json': 'n: 2' })
})

test('a file that is renamed away during a save is still listed, and still found', async () => {
  const { root, at, process } = await instanceFor({ a: 'a', b: 'b' })
  const { version } = await process({ id: './' })
  const startSaving = () => {
    fs.renameSync(at('a'), at('a~'))
    stopClockAt(root)
    other.onWait = () => fs.existsSync(at('a~')) && fs.renameSync(at('a~'), at('a'))
  }
  startSaving()
  const { links } = await process({ id: './', version, hadLinks: true })
  expect(links.map(({ id }) => id)).toContain('a')
  startSaving()
  expect(await process({ id: 'a', indexed: true })).toMatchObject({ status: 'ok' })
})

test('a file that has just been emptied is tried again, and believed later', async () => {
  const { at, process } = await instanceFor({ a: '' })
  const clock = stopClockAt(at('a'))
  await expect(process({ id: 'a', indexed: true })).rejects.toMatchObject({ name: 'RetryLater' })
  clock.mockReturnValue(Date.now() + 6000)
  expect(await process({ id: 'a', indexed: true })).toMatchObject({ status: 'ok' })
})

test('a small file that is rewritten during the read is not delivered', async () => {
  const { write, process } = await instanceFor({ a: 'one' })
  other.onRead = () => write('a', 'another')
  await expect(process({ id: 'a' })).rejects.toThrow('changed while it was being read')
})

test('a large log that grows during every read is indexed', async () => {
  const { root, at } = createFolder({ 'a.log': 'line\n'.repeat(20_000) })
  const append = () => fs.appendFileSync(at('a.log'), 'more\n')
  const transform = (document) => {
    append()
    return document
  }
  const appender = { ...extract, name: 'appender', create: () => ({ transform }) }
  other.onRead = append
  const { run, texts } = await createCrawl(root, { transformations: [appender, extract] })
  expect(await run()).toMatchObject({ result: 'succeeded', added: 1 })
  expect(texts()['a.log']).toMatch(/line\nmore/)
})

test('a file that is never left alone is read up to its last whole line', async () => {
  const { at, process } = await instanceFor({ 'a.jsonl': '{"n": 1}\n{"n"' })
  stopClockAt(at('a.jsonl'))
  const { document } = await process({ id: 'a.jsonl', indexed: true })
  expect(String(document.body)).toBe('{"n": 1}\n')
})

test('a last line that was left out is read later, even if the file changes no more', async () => {
  const { at, process } = await instanceFor({ 'a.txt': 'one\ntwo' })
  const clock = stopClockAt(at('a.txt'))
  const { version } = await process({ id: 'a.txt', indexed: true })
  clock.mockReturnValue(Date.now() + 6000)
  const { document } = await process({ id: 'a.txt', indexed: true, version })
  expect(String(document?.body)).toBe('one\ntwo')
})
