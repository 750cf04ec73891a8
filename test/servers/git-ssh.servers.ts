import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { createInstance, createTestJob } from 'trawld/sdk/testing'
import { afterEach, expect, onTestFinished, test, vi } from 'vitest'
import git from '../../plugins/repository/git/index.ts'
import { createRepository } from '../../plugins/repository/git/test/repositories.ts'
import { project } from '../helpers/drop-ins.ts'
import { call, expectSuccess } from './output-suite.ts'
import { createKey, startSshd } from './sshd.ts'

afterEach(() => void vi.unstubAllEnvs())

/** A repository behind sshd, and a desktop user's ssh, which has a program to prompt with. */
async function setUp() {
  const { dir } = project()
  const file = (name: string) => join(dir, name)
  const stranger = createKey(file('stranger'))
  const sshd = await startSshd([createKey(file('key')), createKey(file('locked'), 'passphrase')])
  onTestFinished(() => sshd.server.close())

  const repository = createRepository({ 'a.txt': 'one', 'b.txt': 'two' })
  function publish() {
    const bundle = execFileSync('git', [
      '-C',
      repository.path,
      'bundle',
      'create',
      '-q',
      '-',
      'main',
    ])
    writeFileSync(join(sshd.server.dir, 'bundle'), bundle)
    sshd.server.prepare(['rm', '-rf', 'docs.git'])
    sshd.server.prepare(['env', 'HOME=.', 'git', 'clone', '--bare', '-bmain', 'bundle', 'docs.git'])
  }
  publish()

  function configure({ key = 'key', hostKey = sshd.hostKey } = {}) {
    writeFileSync(file('known_hosts'), hostKey && `[127.0.0.1]:${sshd.port} ${hostKey}`)
    const lines = [
      `Port ${sshd.port}`,
      `IdentityFile ${file(key)}`,
      'IdentityAgent none',
      `UserKnownHostsFile ${file('known_hosts')}`,
    ]
    writeFileSync(file('config'), lines.join('\n'))
  }
  configure()

  // ssh finds its configuration by the user's entry in passwd, and not by HOME.
  const script = (name: string, text: string) =>
    writeFileSync(file(name), `#!/bin/sh\n${text}\n`, { mode: 0o755 })
  script('ssh', `echo started >> ${file('starts')}; exec /usr/bin/ssh -F ${file('config')} "$@"`)
  script('askpass', `touch ${file('prompted')}; exit 1`)
  vi.stubEnv('PATH', `${dir}:${process.env.PATH}`)
  vi.stubEnv('SSH_ASKPASS', file('askpass'))
  vi.stubEnv('SSH_ASKPASS_REQUIRE', 'force')

  const url = `ssh://git@127.0.0.1:${sshd.port}${sshd.server.dir}/docs.git`
  const prompted = () => existsSync(file('prompted'))
  const starts = () => readFileSync(file('starts'), 'utf8').match(/started/g)?.length ?? 0
  return { starts, sshd, url, file, stranger, repository, publish, configure, prompted }
}

async function jobAt(url: string) {
  const job = await createTestJob({ repository: [git, { url }] })
  onTestFinished(job.close)
  return job
}

test('follows a branch, by either form of address', async () => {
  const { url, repository, publish } = await setUp()
  const jobs = [await jobAt(url), await jobAt('git@127.0.0.1:docs.git')]
  for (const job of jobs) expect(await expectSuccess(job)).toMatchObject({ added: 2 })
  repository.commit({ 'a.txt': 'edited', 'b.txt': null })
  publish()
  for (const job of jobs) expect(await expectSuccess(job)).toMatchObject({ updated: 1, deleted: 1 })
})

test.each([
  ['an unknown host', () => ({ hostKey: '' }), 'ssh-keyscan'],
  ['a changed host key', (stranger) => ({ hostKey: stranger }), 'ssh-keygen -R'],
  ['a refused key', () => ({ key: 'stranger' }), 'no key that the server accepts'],
  ['a key with a passphrase', () => ({ key: 'locked' }), 'passphrase'],
])('%s fails the run at once, with no prompt', async (_, settingsFor, advice) => {
  const { url, sshd, stranger, configure, prompted, starts } = await setUp()
  const job = await jobAt(url)
  await expectSuccess(job)
  const before = starts()
  configure(settingsFor(stranger))
  const { summary, changes } = await job.run()
  expect.soft(prompted()).toBe(false)
  expect.soft(sshd.log()).not.toContain('Failed password')
  expect.soft(starts() - before).toBe(1)
  expect([summary.result, changes]).toEqual(['failed', []])
  expect(JSON.stringify(summary)).toContain(advice)
  expect(JSON.stringify(summary)).not.toContain('@@@')
})

test.each(['GIT_SSH_COMMAND', 'core.sshCommand'])("the user's %s is kept", async (name) => {
  const { url, file, configure, prompted } = await setUp()
  const use = (key: string) => {
    const command = `ssh -i ${file(key)}`
    if (name === 'GIT_SSH_COMMAND') return vi.stubEnv(name, command)
    writeFileSync(file('gitconfig'), `[core]\nsshCommand = ${command}\n`)
    vi.stubEnv('GIT_CONFIG_GLOBAL', file('gitconfig'))
  }
  configure({ key: 'stranger' })
  const instance = await createInstance(git, { url })
  onTestFinished(instance.close)
  use('key')
  await instance.check?.(call)
  use('locked')
  await expect(instance.check?.(call)).rejects.toThrow('Permission denied')
  expect(prompted()).toBe(false)
})

test('ssh is ended when a silent server is given up on', async () => {
  await setUp()
  const controller = new AbortController()
  const silent = createServer().listen(0, '127.0.0.1')
  onTestFinished(() => void silent.close())
  await once(silent, 'listening')
  const hungUp = once(silent, 'connection').then(([socket]) => {
    controller.abort(new Error('out of time'))
    return new Promise((resolve) =>
      socket
        .resume()
        .on('error', () => {})
        .on('close', resolve),
    )
  })
  const url = `ssh://git@127.0.0.1:${(silent.address() as any).port}/docs.git`
  const instance = await createInstance(git, { url })
  onTestFinished(instance.close)
  await expect(instance.check?.(controller)).rejects.toThrow('out of time')
  await hungUp
})
