import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { pathToFileURL } from 'node:url'
import { checkRepository, createInstance, createTestJob } from 'trawld/sdk/testing'
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest'
import extract from '../../transformation/extract/index.ts'
import filesystem from './index.ts'
import { createFolder } from './test/folder.ts'

// Root is denied nothing by chmod, so refusals are staged here. `opened` lists the files read.
const { denied, opened } = vi.hoisted(() => ({ denied: new Set(), opened: [] as string[] }))
vi.mock('node:fs', async (importOriginal) => {
  const real: any = await importOriginal()
  const guarded =
    (name: string) =>
    (path, ...rest) => {
      if (denied.has(path)) throw Object.assign(new Error(`EACCES: ${path}`), { code: 'EACCES' })
      if (name === 'openSync') opened.push(path)
      return real[name](path, ...rest)
    }
  return { ...real, opendirSync: guarded('opendirSync'), openSync: guarded('openSync') }
})
beforeEach(() => denied.clear())

async function instanceFor(options: object, context = {}) {
  const instance = await createInstance(filesystem, options, context)
  onTestFinished(() => instance.close())
  return instance
}

/** A folder, and a job that crawls it. */
async function setUp(files: Record<string, string>, options = {}) {
  const folder = createFolder(files)
  const job = await createTestJob({
    repository: [filesystem, { path: folder.root, ...options }],
    transformations: [extract],
    retry: { attempts: 1 },
  })
  onTestFinished(() => job.close())
  const run = async () => {
    opened.length = 0
    const { summary, changes } = await job.run()
    return { ...summary, changes: changes.map(({ op, id }) => `${op} ${id}`).sort() }
  }
  const texts = () => Object.fromEntries(job.records().map(({ id, text }) => [id, text]))
  return { ...folder, job, run, texts }
}

/** The same, after one clean run. */
async function crawled(files: Record<string, string>, options = {}) {
  const setting = await setUp(files, options)
  expect(await setting.run()).toMatchObject({ result: 'succeeded' })
  return setting
}

test('keeps the contract of a repository', async () => {
  await checkRepository(filesystem, { path: createFolder({ a: 'a', 'd/b': 'b' }).root })
})

describe('changes', () => {
  test('an added, an edited and a removed file give exactly three changes', async () => {
    const { at, write, run, texts } = await crawled({ a: 'a', 'd/b': 'b', 'd/c': 'c' })
    write('d/e/new', 'new')
    write('a', 'edited')
    fs.rmSync(at('d/b'))
    expect((await run()).changes).toEqual(['delete d/b', 'upsert a', 'upsert d/e/new'])
    expect(texts()).toEqual({ a: 'edited', 'd/c': 'c', 'd/e/new': 'new' })
  })

  test('unchanged files are not opened, nor are skipped ones', async () => {
    const { run } = await crawled({ a: 'a', 'd/b': 'b', empty: '' })
    expect(await run()).toMatchObject({ unchanged: 2, skipped: 1, changes: [] })
    expect(opened).toEqual([])
  })

  test('a file dated 2010 that is moved in is added', async () => {
    const { at, write, run, job } = await crawled({})
    write('../old', 'old')
    fs.utimesSync(at('../old'), new Date('2010-01-01'), new Date('2010-01-01'))
    fs.renameSync(at('../old'), at('old'))
    await run()
    expect(job.records()).toMatchObject([{ id: 'old', modified: '2010-01-01T00:00:00.000Z' }])
  })

  test("a renamed folder's files move to their new ids", async () => {
    const { at, run } = await crawled({ a: 'a', 'old/b': 'b' })
    fs.renameSync(at('old'), at('new'))
    expect((await run()).changes).toEqual(['delete old/b', 'upsert new/b'])
  })

  test('a same-size edit with the modification time put back is seen', async () => {
    const { at, write, run, texts } = await setUp({})
    for (const text of ['one', 'two']) {
      write('a', text)
      fs.utimesSync(at('a'), 1e9, 1e9)
      await run()
      expect(texts()).toEqual({ a: text })
    }
  })

  test('a touched file is not written', async () => {
    const { at, run } = await crawled({ a: 'a' })
    fs.utimesSync(at('a'), 1e9, 1e9)
    expect(await run()).toMatchObject({ unchanged: 1, changes: [] })
  })

  test('a file may give way to a folder of its name', async () => {
    const { at, write, run } = await crawled({ a: 'a', b: 'b' })
    fs.rmSync(at('a'))
    write('a/c', 'c')
    expect((await run()).changes).toEqual(['delete a', 'upsert a/c'])
  })

  test('a folder with more entries than a batch is listed whole', async () => {
    const names = Array.from({ length: 1001 }, (_, index) => [`d/${index}`, 'text'])
    const { job } = await crawled(Object.fromEntries(names))
    expect(job.records()).toHaveLength(1001)
  })
})

describe('faults', () => {
  test('a missing root fails the run, naming the path', async () => {
    const { root, run } = await crawled({ a: 'a' })
    fs.renameSync(root, `${root}-away`)
    const error = expect.stringContaining(`${root}: it does not exist`)
    expect(await run()).toMatchObject({ result: 'failed', error, changes: [] })
  })

  test('deletions are held while the root is a new, empty folder', async () => {
    const { root, run } = await crawled({ a: 'a', 'd/b': 'b' })
    fs.renameSync(root, `${root}-away`)
    fs.mkdirSync(root)
    expect(await run()).toMatchObject({ held: 2, changes: [] })
    fs.renameSync(`${root}-away`, root)
    expect(await run()).toMatchObject({ result: 'succeeded', held: 0, changes: [] })
  })

  test('a root that vanishes during a run is no proof that a file is gone', async () => {
    const { root } = createFolder({ a: 'a' })
    const instance = await instanceFor({ path: root })
    await instance.check()
    fs.renameSync(root, `${root}-away`)
    await expect(instance.process({ id: 'a' }, {})).rejects.toThrow(root)
  })

  test('a subfolder that cannot be listed keeps its files, and deletions elsewhere happen', async () => {
    const { at, run } = await crawled({ a: 'a', b: 'b', 'locked/c': 'c', 'locked/d/e': 'e' })
    denied.add(at('locked'))
    fs.rmSync(at('a'))
    expect(await run()).toMatchObject({ result: 'partial', failed: 1, changes: ['delete a'] })
  })

  test('a file that cannot be read fails, and its copy stays', async () => {
    const { at, write, run } = await crawled({ a: 'a', b: 'b' })
    write('a', 'edited')
    denied.add(at('a'))
    expect(await run()).toMatchObject({ failed: 1, changes: [] })
  })

  test('a sparse 2 GB file is skipped unread, beside smaller ones that are read', async () => {
    const { at, run, job, texts } = await setUp({ small: 'a', lazy: 'x'.repeat(1e5), huge: '' })
    fs.truncateSync(at('huge'), 2 ** 31)
    expect(await run()).toMatchObject({ result: 'succeeded', added: 2, skipped: 1 })
    expect(texts().lazy).toHaveLength(1e5)
    expect(opened).not.toContain(at('huge'))
    expect(JSON.stringify(await job.explain('huge'))).toContain('maxSize')
  })
})

describe('what is taken', () => {
  test('each real file once, despite a loop, a link out of the root and a FIFO', async () => {
    const { at, run, texts } = await setUp({ 'd/a': 'a', '../outside/secret': 'secret' })
    fs.symlinkSync('..', at('d/loop'))
    fs.symlinkSync('d/a', at('twin'))
    fs.symlinkSync('../outside', at('out'))
    execFileSync('mkfifo', [at('pipe')])
    expect(await run()).toMatchObject({ result: 'succeeded' })
    expect(texts()).toEqual({ 'd/a': 'a' })
  })

  test.each(['../outside/secret', 'd/../../outside/secret', 'out/secret', 'out/', '/d/a', '.env'])(
    'not %s, when someone enqueues it',
    async (id) => {
      const { root, at } = createFolder({ 'd/a': 'a', '.env': 'e', '../outside/secret': 's' })
      fs.symlinkSync('../outside', at('out'))
      const instance = await instanceFor({ path: root })
      expect(await instance.process({ id }, {})).toMatchObject({ status: 'gone' })
    },
  )

  // Other systems refuse, or merge, some of these names.
  test.runIf(process.platform === 'linux')('odd names, under distinct stable ids', async () => {
    const names = ['#1.txt', 'a%20b', 'a b', 'dir /x', '\u00e9', 'e\u0301', 'a\\b', 'a\nb']
    const files = Object.fromEntries(names.map((name) => [name, `text of ${name}`]))
    const { root, run, job, texts } = await setUp(files)
    const latin1Path = (name: string) => Buffer.from(`${root}/${name}`, 'latin1')
    fs.mkdirSync(latin1Path('\xfe'))
    fs.writeFileSync(latin1Path('\xfe/\xff'), 'x'.repeat(1e5))
    await run()
    expect(texts()).toEqual({ ...files, '\uFFFDFE/\uFFFDFF': 'x'.repeat(1e5) })
    const urls = ['%231.txt', 'a%2520b', '%FE/%FF'].map((end) => `${pathToFileURL(root)}/${end}`)
    expect(job.records().map(({ url }) => url)).toEqual(expect.arrayContaining(urls))
    expect(await run()).toMatchObject({ unchanged: 9, changes: [] })
  })

  const hidden = { '.git/config': 'g', '.notes': 'e', 'd/~$draft.docx': 'd', 'd/a.md': 'a' }

  test('no hidden or temporary file, by default', async () => {
    expect((await crawled(hidden)).texts()).toEqual({ 'd/a.md': 'a' })
  })

  test('what `hidden`, `include` and `exclude` choose', async () => {
    const options = { hidden: true, include: ['.*', '*.txt'], exclude: ['.git'] }
    const { texts } = await crawled({ ...hidden, 'd/B.TXT': 'b' }, options)
    expect(texts()).toEqual({ '.notes': 'e', 'd/B.TXT': 'b' })
  })

  test('not the data directory, even when it is named through a link', async () => {
    const { root, at } = createFolder({ 'state/token': 't', 'state2/a': 'a' })
    fs.symlinkSync(root, at('../alias'))
    const instance = await instanceFor({ path: root }, { dataDir: at('../alias/state') })
    expect((await instance.process({ id: './' }, {})).links).toEqual(['state2/'])
  })
})

test('explain gives the id of a path, and the rule that keeps it out', async () => {
  const { root, at } = createFolder({ 'd/a b': 'a', 'old/c': 'c' })
  const instance = await instanceFor({ path: root, exclude: ['old'] })
  for (const target of ['d/a b', at('d/a b'), pathToFileURL(at('d/a b')).href]) {
    expect(await instance.explain(target)).toEqual({ id: 'd/a b' })
  }
  expect(await instance.explain('d')).toEqual({ id: 'd/' })
  expect((await instance.explain(at('old/c'))).reason).toContain('`exclude` pattern old')
  expect((await instance.explain('d/absent')).reason).toContain('no such file')
  expect((await instance.explain(at('../other'))).reason).toContain('outside')
})

describe('with `acl`', () => {
  const [user, group] = [`uid:${process.getuid()}`, `gid:${process.getgid()}`]

  test("a chmod of a file, or of an ancestor, changes the file's acl", async () => {
    const { at, run, job } = await setUp({ 'd/e/a': 'a' }, { acl: true })
    for (const path of ['..', '.', 'd', 'd/e', 'd/e/a']) fs.chmodSync(at(path), 0o755)
    await run()
    const above = job.records()[0].acl ?? []
    fs.chmodSync(at('d/e/a'), 0o640)
    await run()
    expect(job.records()[0].acl).toEqual([...above, { allow: [user, group] }])
    fs.chmodSync(at('..'), 0o700)
    await run()
    expect(job.records()[0].acl).toEqual([...above, { allow: [user] }, { allow: [user, group] }])
    await run()
    expect(opened).toEqual([])
  })

  test('a copy goes when a chmod shuts trawld out, and stays through any other refusal', async () => {
    const { at, write, run } = await crawled({ a: 'a', b: 'b', c: 'c' }, { acl: true })
    fs.chmodSync(at('a'), 0o400)
    write('b', 'edited')
    denied.add(at('a')).add(at('b'))
    expect(await run()).toMatchObject({ failed: 2, changes: ['delete a'] })
    denied.clear()
    expect((await run()).changes).toEqual(['upsert a', 'upsert b'])
  })

  test.each(['normal', 'full'])('the guard keeps no such copy, in a %s run', async (mode) => {
    const { at, job } = await crawled({ a: 'a', b: 'b' }, { acl: true })
    for (const name of ['a', 'b']) {
      fs.chmodSync(at(name), 0o400)
      denied.add(at(name))
    }
    expect((await job.run({ mode })).summary).toMatchObject({ held: 0, deleted: 2 })
    expect(job.records()).toEqual([])
  })
})
