import { once } from 'node:events'
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { connect, createServer } from 'node:net'
import { join } from 'node:path'
import { checkRepository, createInstance, createTestJob } from 'trawld/sdk/testing'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import rclone from '../../plugins/repository/rclone/index.ts'
import { project } from '../helpers/drop-ins.ts'
import { eventually, isAlive } from '../helpers/project.ts'
import { type Remote, startAzurite, startSftp, startWebdav } from './remotes.ts'

const starters = { SFTP: startSftp, WebDAV: startWebdav, Azurite: startAzurite }
const remotes: Record<string, any> = {}
beforeAll(() =>
  Promise.all(
    Object.entries(starters).map(async ([name, start]) => {
      remotes[name] = await start()
    }),
  ),
)
afterAll(() => Promise.all(Object.values(remotes).map(({ server }) => server.close())))

async function jobFor(options: any) {
  const job = await createTestJob({
    repository: [rclone, options],
    transformations: ['extract'],
    retry: { attempts: 1 },
  })
  onTestFinished(job.close)
  const texts = () => Object.fromEntries(job.records().map(({ id, text }) => [id, text]))
  return Object.assign(job, { texts })
}

async function check(options: any) {
  const instance = await createInstance(rclone, options)
  onTestFinished(instance.close)
  return instance.check?.({ signal: new AbortController().signal })
}

const below = (folder: string, files: Record<string, string>) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]))

describe.each(Object.keys(starters))('%s', (name) => {
  test('keeps the contract', async () => {
    const remote: Remote = remotes[name]
    remote.put({ 'contract/a.txt': 'one', 'contract/b/c.txt': 'two' })
    expect(await checkRepository(rclone, remote.optionsFor('contract'))).toHaveLength(2)
  })

  test('follows edits, moves and deletions, and downloads only what has changed', async () => {
    const remote: Remote = remotes[name]
    const taken = { 'a.txt': 'one', "b [1]/c+d é'%20#?=&.txt": 'two', 'b [1]/-e/f.txt': 'three' }
    const left = { 'old/x.txt': 'x', '.hidden': 'x', id_rsa: 'x', 'big.txt': 'x'.repeat(2000) }
    remote.put(below('my [docs]', { ...taken, ...left }))
    const choices = {
      exclude: ['old'],
      maxSize: '1kB',
      readers: ['staff'],
      baseUrl: 'https://f.test',
    }
    const job = await jobFor({ ...remote.optionsFor('my [docs]'), ...choices })
    const { downloads } = remote
    const before = downloads?.() ?? 0
    expect((await job.run()).summary).toMatchObject({ result: 'succeeded', skipped: 2 })
    expect(job.texts()).toEqual(taken)
    expect(job.records()[0]).toMatchObject({
      url: 'https://f.test/a.txt',
      acl: [{ allow: ['staff'] }],
    })
    expect((await job.run()).changes).toEqual([])
    if (downloads) {
      await eventually(() => downloads() >= before + 3)
      expect(downloads()).toBe(before + 3)
    }

    remote.put(below('my [docs]', { 'a.txt': 'ONE', 'g/f.txt': 'three' }))
    remote.remove('my [docs]/b [1]')
    await job.run()
    expect(job.texts()).toEqual({ 'a.txt': 'ONE', 'g/f.txt': 'three' })

    remote.put({ 'my [docs]/new.txt': 'four', 'outside.txt': 'secret' })
    remote.remove('my [docs]/g')
    await job.refresh(['new.txt', 'g/f.txt', '../outside.txt', '/a.txt', 'old/x.txt'])
    expect(job.texts()).toEqual({ 'a.txt': 'ONE', 'new.txt': 'four' })
  })

  test('a refused login fails the run, and says so', async () => {
    const remote: Remote = remotes[name]
    const job = await jobFor({ ...remote.optionsFor('contract'), ...remote.wrongLogin })
    expect((await job.run()).summary.error).toMatch(/authenticate|401|403|400/)
  })
})

describe.each(['SFTP', 'WebDAV'])('%s', (name) => {
  test('what cannot be read or reached is not deleted', async () => {
    const remote = remotes[name]
    const files = { 'a.txt': 'one', 'closed/b.txt': 'two', 'fine.txt': 'a longer text' }
    remote.put(below('faults', files))
    const options = remote.optionsFor('faults')
    const job = await jobFor(options)
    await job.run()
    const setModes = (modes: number[]) => {
      for (const [at, path] of ['a.txt', 'closed'].entries()) {
        remote.setMode(`faults/${path}`, modes[at])
      }
    }
    // A file that has not changed is not opened.
    setModes([0, 0o755])
    expect((await job.run()).summary.result).toBe('succeeded')
    setModes([0o644, 0o755])
    remote.put({ 'faults/a.txt': 'edited' })
    setModes([0, 0])
    expect(await job.run()).toMatchObject({ summary: { result: 'partial' }, changes: [] })
    await expect(check(options)).rejects.toThrow(/may list the folder, but not read a.txt/)
    setModes([0o644, 0o755])

    remote.remove('faults')
    expect((await job.refresh(['a.txt'])).changes).toEqual([])
    expect(await job.run()).toMatchObject({ summary: { result: 'failed' }, changes: [] })
    expect(job.texts()).toEqual(files)
  })
})

test('a file that cannot be read does not stay open to former `readers`', async () => {
  const { put, setMode, optionsFor } = remotes.SFTP
  put({ 'readers/a.txt': 'one', 'readers/b.txt': 'two' })
  const job = await jobFor({ ...optionsFor('readers'), readers: ['staff'] })
  await job.run()
  setMode('readers/a.txt', 0)
  await job.edit({ repository: [rclone, { ...optionsFor('readers'), readers: ['board'] }] })
  await job.run()
  expect(job.records()).toMatchObject([{ id: 'b.txt', acl: [{ allow: ['board'] }] }])
})

test('an edit in the second of the listing is not missed, and links are not followed', async () => {
  const { put, root, optionsFor } = remotes.SFTP
  put({ 'quick/a.txt': '' })
  symlinkSync(root, join(root, 'quick/loop'))
  const job = await jobFor(optionsFor('quick'))
  for (const text of ['one', 'two']) {
    writeFileSync(join(root, 'quick/a.txt'), text)
    await job.run()
    expect(job.texts()).toEqual({ 'a.txt': text })
  }
})

test('a listing whose errors rclone only counts deletes nothing', async () => {
  const { put, root, setMode, server } = remotes.WebDAV
  put({ 'local/a.txt': 'one', 'local/closed/b.txt': 'two' })
  // Root could read any folder.
  const program = join(server.dir, 'unprivileged')
  const dropping = process.getuid?.() === 0 ? 'setpriv --reuid=65534' : ''
  writeFileSync(program, `#!/bin/sh\nexec ${dropping} rclone "$@"`, { mode: 0o755 })
  const job = await jobFor({ type: 'local', path: join(root, 'local'), program })
  expect((await job.run()).summary.added).toBe(2)
  setMode('local/closed', 0)
  onTestFinished(() => setMode('local/closed', 0o755))
  expect(await job.run()).toMatchObject({ summary: { result: 'partial' }, changes: [] })
})

test('there are heartbeats while a listing is awaited, so a large folder does not time out', async () => {
  const { put, optionsFor } = remotes.WebDAV
  put({ 'long/a.txt': 'one' })
  const options = optionsFor('long')
  const url = new URL(options.settings.url)
  const port = Number(url.port)
  const calls: unknown[] = []
  const relay = createServer(async (socket) => {
    socket.on('error', () => {})
    await eventually(() => calls.length > 1).catch(() => {})
    socket.pipe(connect(port, '127.0.0.1').on('error', () => {})).pipe(socket)
  })
  await once(relay.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void relay.close())
  url.port = (relay.address() as any).port
  const settings = { ...options.settings, url: url.href }
  const instance = await createInstance(rclone, { ...options, settings })
  onTestFinished(instance.close)
  const queue: any = {
    enqueue: async (items) => calls.push(items),
    heartbeat: () => calls.push('beat'),
  }
  await instance.seed({ queue, signal: new AbortController().signal })
  expect(calls.slice(0, 2)).toEqual(['beat', 'beat'])
  expect(calls.filter((call) => call !== 'beat').flat()).toMatchObject([{ id: 'a.txt' }])
})

test('`check` names a missing program, remote or type', async () => {
  const { configFile } = remotes.Azurite.optionsFor('')
  await expect(check({ type: 'local', program: 'no-such-rclone' })).rejects.toThrow(/install it/)
  await expect(check({ remote: 'nowhere', configFile })).rejects.toThrow(/section in config file/)
  await expect(check({ type: 'nothing' })).rejects.toThrow(/backend/)
})

test('rclone has no secret on its command line, and ends when its runner is killed', async () => {
  const { put, optionsFor } = remotes.WebDAV
  put({ 'killed/a.txt': 'one' })
  const here = project()
  const program = here.path('noting')
  const script = `#!/bin/sh\necho $$ $PPID > ${here.path('pids')}\nexec rclone "$@"`
  writeFileSync(program, script, { mode: 0o755 })
  const repository = { use: 'rclone', ...optionsFor('killed'), program }
  const transformations = ['wait']
  here.write({
    'trawld.yaml': { jobs: { files: { repository, transformations, workers: 1 } } },
    'plugins/wait.ts': `import { writeFileSync } from 'node:fs'
      import { defineTransformation } from 'trawld/sdk'
      const transform = () => new Promise(() => writeFileSync('${here.path('waiting')}', 'yes'))
      export default defineTransformation({ name: 'wait', create: () => ({ transform }) })`,
  })
  const { child } = here.spawn('run', 'files')
  await eventually(() => here.read('waiting'))
  const [pid, runner] = here.read('pids').split(' ').map(Number)
  expect(readFileSync(`/proc/${pid}/cmdline`, 'utf8')).not.toMatch(/sesame|pass=/)
  process.kill(runner, 'SIGKILL')
  child.kill('SIGKILL')
  await eventually(() => !isAlive(pid))
})
