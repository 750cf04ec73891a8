import { execFileSync } from 'node:child_process'
import * as fs from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { checkAuthority, checkRepository, createInstance, createTestJob } from 'trawld/sdk/testing'
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import ldap from '../../plugins/authority/ldap/index.ts'
import smb from '../../plugins/repository/smb/index.ts'
import { Project } from '../helpers/project.ts'
import { readPage, Walkthrough } from '../helpers/walkthrough.ts'
import { Random } from '../simulation/random.ts'
import { createAuthority } from './certificates.ts'
import { isRoot } from './install.ts'
import { randomPaths, writePosixTree } from './posix-trees.ts'
import { PASSWORD, startSamba } from './samba.ts'

const TREES = Number(process.env.TREES ?? 6)
const USERS = ['ann', 'bob', 'cy', 'di', 'ed']
const GROUPS = ['staff', 'sales', 'interns', 'legal', 'printers']
const DOMAIN_LOCAL = -0x7fff_fffc
const [FULL, READ, WRITE, TRAVERSE] = ['0x1f01ff', '0x1200a9', '0x116', '0x20']
const LONG_AGO = new Date('2020-01-01')

/** Samba judges by the Windows permissions alone, as Windows does. */
const AS_WINDOWS = ['acl_xattr:ignore system acls = yes']
const SHARES = {
  windows: AS_WINDOWS,
  mixed: [],
  unix: ['vfs objects = dfs_samba4'],
  plain: ['msdfs root = yes'],
  guarded: [],
  team: AS_WINDOWS,
}

const certificates = createAuthority('corp')
let samba: Awaited<ReturnType<typeof startSamba>>
let sids: Record<string, string>
let directory: Record<string, unknown>
let authority: any

const optionsFor = (path: string, more = {}) => ({
  url: `smb://127.0.0.1/${path}`,
  username: 'CORP\\Administrator',
  password: PASSWORD,
  ...more,
})

async function crawl(path: string, more = {}, settings = {}) {
  const job = await createTestJob({
    repository: [smb, optionsFor(path, more)],
    transformations: ['extract'],
    authority,
    retry: { attempts: 1 },
    ...settings,
  })
  onTestFinished(job.close)
  const run = async () => {
    const { summary, changes } = await job.run()
    return { ...summary, changes: changes.map(({ op, id }) => `${op} ${id}`).sort() }
  }
  return { job, run, ids: () => job.records().map(({ id }) => id) }
}

async function check(path: string, more = {}) {
  const instance = await createInstance(smb, optionsFor(path, more))
  onTestFinished(instance.close)
  await instance.check?.(new AbortController())
}

/** Writes files below a folder of a share, behind the server's back. */
function write(path: string, files: Record<string, string>) {
  const at = (name: string) => join(samba.folderOf(path), name)
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(at(name)), { recursive: true })
    fs.writeFileSync(at(name), text)
    fs.utimesSync(at(name), LONG_AGO, LONG_AGO)
  }
  return at
}

/** Those of the files that the server lets a user download. */
function openedBy(user: string, share: string, files: string[]): string[] {
  const folder = fs.mkdtempSync(join(tmpdir(), 'trawld-opened-'))
  onTestFinished(() => fs.rmSync(folder, { recursive: true }))
  const commands = files.map((file, at) => `get ${file} ${folder}/${at}\n`)
  try {
    samba.run(['smbclient', `//127.0.0.1/${share}`, '-U', user], commands.join(''))
  } catch (error: any) {
    expect(`${error.stdout}${error.stderr}`).toMatch(/tree connect failed: NT_STATUS_ACCESS_DENIED/)
  }
  return files.filter((_, at) => fs.existsSync(`${folder}/${at}`)).sort()
}

function unixIdsOf(names: string[]): number[] {
  const answer = samba.run(['wbinfo', `--sids-to-unix-ids=${names.map((name) => sids[name])}`])
  return [...answer.matchAll(/\d+$/gm)].map(Number)
}

const filesIn = (paths: string[]) => paths.filter((path) => !path.endsWith('/'))

/** Has the server make random trees, so that it does the inheriting. Gives their files. */
function writeWindowsTrees(share: string): string[] {
  const named = [...USERS, ...GROUPS, 'Domain Users', 'Users', 'Backup Operators']
  const trustees = [
    ...named.map((name) => sids[name]),
    'S-1-1-0',
    'S-1-5-11',
    'S-1-5-2',
    'S-1-5-18',
  ]
  const steps: unknown[][] = [['permit', share, '', `(A;OICI;${READ};;;S-1-1-0)`, false]]
  const files: string[] = []
  for (let seed = 0; seed < TREES; seed++) {
    const random = new Random(`${share} ${seed}`)
    const paths = randomPaths(random, `${seed}/`, 30)
    for (const path of paths) {
      const isFolder = path.endsWith('/')
      const name = path.replace(/\/$/, '').replaceAll('/', '\\')
      const entry = (type: string) => {
        const flags = isFolder
          ? random.pick(['OICI', 'OICI', 'OICIIO', 'OI', 'CI', 'OICINP', ''])
          : ''
        const rights = random.pick([FULL, READ, READ, WRITE, TRAVERSE])
        return `(${type};${flags};${rights};;;${random.pick(trustees)})`
      }
      const some = (type: string, most: number) =>
        Array.from({ length: random.below(most + 1) }, () => entry(type))
      // Now and then a denial comes late, which only some tools would allow.
      const entries = [...some('D', 1), ...some('A', 4), ...(random.chance(15) ? some('D', 1) : [])]
      steps.push(isFolder ? ['folder', share, name] : ['file', share, name, path])
      if (random.chance(70))
        steps.push(['permit', share, name, entries.join(''), random.chance(80)])
    }
    files.push(...filesIn(paths))
  }
  samba.change(steps)
  return files
}

async function expectAsServer(share: string, files: string[], more = {}) {
  const { job, run } = await crawl(share, more)
  expect(await run()).toMatchObject({ result: 'succeeded', added: files.length })
  for (const user of USERS) {
    const opened = openedBy(user, share, files)
    expect(opened.length).toBeGreaterThan(files.length / 20)
    expect(opened.length).toBeLessThan(files.length)
    expect(await job.visibleTo(user), user).toEqual(opened)
  }
  expect(await job.visibleTo('nobody')).toEqual([])
  return job
}

describe.runIf(isRoot)('a Samba domain', () => {
  beforeAll(async () => {
    const { file, keyFile } = certificates.issue('files', 'IP:127.0.0.1')
    const tls = [
      `tls certfile = ${file}`,
      `tls keyfile = ${keyFile}`,
      `tls cafile = ${certificates.file}`,
    ]
    samba = await startSamba(SHARES, [...tls, 'ldap server require strong auth = no'])
    sids = samba.change([
      ...[...USERS, 'trawld', 'gone', 'expired'].map((name) => ['user', name]),
      ...GROUPS.map((name) =>
        name === 'printers' ? ['group', name, DOMAIN_LOCAL] : ['group', name],
      ),
      ['join', 'staff', 'sales', 'di'],
      ['join', 'sales', 'ann', 'interns'],
      ['join', 'interns', 'bob'],
      ['join', 'legal', 'cy', 'ann'],
      ['join', 'printers', 'legal', 'ed'],
      ['join', 'Backup Operators', 'interns'],
      ['set', 'gone', 'userAccountControl', 514],
      ['set', 'expired', 'accountExpires', '130000000000000000'],
      ['set', 'ann', 'mail', 'ann@example.org'],
    ])
    // A primary group is in no `member` or `memberOf`.
    const primary = ['set', 'cy', 'primaryGroupID', sids.legal.split('-').at(-1)]
    samba.change([primary, ['leave', 'Domain Users', 'cy']])
    const url = `ldap://127.0.0.1:${await samba.forward(389)}`
    directory = {
      url,
      startTls: false,
      username: 'trawld@corp.test',
      password: PASSWORD,
      timeout: '2m',
    }
    authority = [ldap, directory]
    vi.stubEnv('PATH', samba.path)
  })
  afterAll(async () => {
    vi.unstubAllEnvs()
    await samba?.close()
  })

  describe('each user finds just the files that the server lets them open', () => {
    test('with Windows permissions, inherited and denied', async () => {
      const job = await expectAsServer('windows', writeWindowsTrees('windows'), {
        rules: 'windows',
      })
      const levels = job.records().flatMap(({ acl }) => acl ?? [])
      expect(levels.some(({ except }) => except)).toBe(true)
    })

    test('with Unix permissions and POSIX ACLs', async () => {
      const ids = { uids: unixIdsOf(USERS), gids: unixIdsOf(GROUPS), masks: [1, 4, 5, 6, 7, 7, 7] }
      const files = Array.from({ length: TREES }, (_, seed) => {
        const random = new Random(`unix ${seed}`)
        const paths = randomPaths(random, `${seed}/`, 30)
        writePosixTree(random, samba.folderOf('unix'), paths, ids)
        return filesIn(paths)
      })
      await expectAsServer('unix', files.flat())
    })
  })

  // Samba then goes by a rough Unix copy of each list too, which no client can see.
  test('where Samba keeps both kinds, the default rules err on the side of hiding', async () => {
    const files = writeWindowsTrees('mixed')
    const [strict, listed] = [await crawl('mixed'), await crawl('mixed', { rules: 'windows' })]
    await Promise.all([strict.run(), listed.run()])
    for (const user of USERS) {
      const opened = openedBy(user, 'mixed', files)
      const found = await strict.job.visibleTo(user)
      const byList = await listed.job.visibleTo(user)
      expect(byList).toEqual(expect.arrayContaining([...opened, ...found]))
      expect(found.filter((id) => !opened.includes(id)).length).toBeLessThan(files.length / 100)
      expect(found.length).toBeGreaterThan(opened.length / 2)
    }
  })

  test("the share's permissions and its top folder's count too", async () => {
    const at = write('guarded', { 'a.txt': 'a' })
    const { job, run } = await crawl('guarded')
    async function expectReaders(expected: string[]) {
      await run()
      for (const user of USERS) {
        const opened = openedBy(user, 'guarded', ['a.txt'])
        expect(await job.visibleTo(user), user).toEqual(opened)
        expect(opened.length > 0, user).toBe(expected.includes(user))
      }
    }
    const allowed = [sids.Administrator, sids.staff, sids.legal].map(
      (sid) => `${sid}:ALLOWED/0/READ`,
    )
    const list = [`${sids.printers}:DENIED/0/FULL`, ...allowed].join()
    samba.run(['sharesec', '--configfile', samba.settings, 'guarded', '--replace', list])
    await expectReaders(['bob', 'di'])
    execFileSync('setfacl', ['-m', `o::-,g:${unixIdsOf(['interns'])}:rx`, at('')])
    await expectReaders(['bob'])
  })

  describe('from nothing to a search as two users', () => {
    beforeAll(() => {
      const [staff, legal] = [sids.staff, sids.legal].map((sid) => `(A;OICI;${READ};;;${sid})`)
      const crawler = `(A;OICI;${READ};;;${sids.trawld})`
      samba.change([
        ['permit', 'team', '', crawler + staff, false],
        ['file', 'team', 'Budget 2027.md', '# Budget\n\nThe budget for travel is small.'],
        ['folder', 'team', 'legal'],
        ['permit', 'team', 'legal', crawler + legal, false],
        ['file', 'team', 'legal\\lawsuit.txt', 'The budget for the lawsuit is large.'],
      ])
    })

    test('by the README', async () => {
      const readme = fs.readFileSync(
        new URL('../../plugins/repository/smb/README.md', import.meta.url),
      )
      const blocks = [...`${readme}`.matchAll(/^```\w+\n(.*?)^```/gms)].map(([, code]) => code)
      const settings = blocks
        .filter((code) => code.includes('jobs:'))[0]
        .replace('dc.corp.example.org', `127.0.0.1:${await samba.forward(636)}`)
        .replace('files.corp.example.org', '127.0.0.1')
        .replace('corp.example.org', 'corp.test')
        .replace(/S-1-5-21-[\d-]+/, sids.staff)
      const project = new Project({
        'trawld.yaml': settings,
        'corp-ca.pem': certificates.cert,
      })
      project.env = { CORP_PASSWORD: PASSWORD }
      onTestFinished(() => project.close())

      const printed: string[] = []
      for (const [, command] of blocks.join('').matchAll(/^trawld (.*?) *(#.*)?$/gm)) {
        const { code, stdout, stderr } = await project.cli(...command.split(' '))
        expect(code, stdout + stderr).toBe(0)
        printed.push(stdout)
      }
      const [asAnn, asBob, why] = printed.slice(-3)
      expect(asAnn).toContain('The budget for the lawsuit is large.')
      expect(asAnn).toContain('smb://127.0.0.1/team/Budget%202027.md')
      expect(asBob).toContain('The budget for travel is small.')
      expect(asBob).not.toContain('lawsuit')
      expect(why).toContain(sids.legal)
    })

    test('by the walk-through', async () => {
      const walk = new Walkthrough(readPage('docs/walkthroughs/file-share.md'), {
        'dc.corp.example.org': `127.0.0.1:${await samba.forward(636)}`,
        'files.corp.example.org': '127.0.0.1',
        'corp.example.org': 'corp.test',
        'S-1-5-21-1111-2222-3333-1103': sids.trawld,
        'S-1-5-21-1111-2222-3333-1104': sids.staff,
        'S-1-5-21-1111-2222-3333-1105': sids.legal,
      })
      walk.here.write({ 'corp-password': `${PASSWORD}\n`, 'corp-ca.pem': certificates.cert })
      await walk.finish()
    })
  })

  test("smb keeps the test kit's contract", async () => {
    write('plain', { 'kit/a.txt': 'a', 'kit/b/c.txt': 'c' })
    const records = await checkRepository(smb, optionsFor('plain/kit', { encrypt: true }))
    expect(records.map(({ id }) => id)).toEqual(['a.txt', 'b/c.txt'])
  })

  test('a run downloads only what has changed, and follows moves and deletions', async () => {
    const files = { 'a.txt': 'a', 'b.txt': 'b', 'c.txt': 'c', 'd/e.txt': 'e', 'same.txt': 'old' }
    const at = write('plain/edits', files)
    const { job, run } = await crawl('plain/edits')
    await run()
    // With its size and time as before, only a download could show this.
    write('plain/edits', { 'same.txt': 'new', 'a.txt': 'longer' })
    fs.rmSync(at('b.txt'))
    fs.chmodSync(at('c.txt'), 0o600)
    fs.renameSync(at('d'), at('f'))
    expect((await run()).changes).toEqual([
      ...['delete b.txt', 'delete d/e.txt'],
      ...['upsert a.txt', 'upsert c.txt', 'upsert f/e.txt'],
    ])
    expect(await job.visibleTo('ann')).toEqual(['a.txt', 'f/e.txt', 'same.txt'])

    fs.chmodSync(at('f'), 0o700)
    await job.refresh(['f/e.txt'])
    expect(await job.visibleTo('ann')).toEqual(['a.txt', 'same.txt'])
  })

  test('names stay names, and what is ruled out stays out', async () => {
    const odd = [
      '!ls.txt',
      'a; del b.txt',
      '$(x) `y` %U.txt',
      "-it's.txt",
      'é 東京\u2028.txt',
      ' [a].txt',
    ]
    const at = write('plain/names', {
      ...Object.fromEntries(odd.map((name) => [name, 'odd'])),
      ...{ 'b.txt': 'b', 'Drafts/x.txt': 'x', 'big.txt': 'x'.repeat(101), id_rsa: 'key' },
      'quote" and\nbreak': 'the server shows this under a short name',
    })
    fs.symlinkSync('msdfs:127.0.0.1\\guarded', at('link'))
    const { job, run, ids } = await crawl('plain/names', { exclude: ['drafts'], maxSize: '100B' })
    expect(await run()).toMatchObject({ result: 'succeeded', added: odd.length + 2 })
    expect(ids()).toEqual(expect.arrayContaining([...odd, 'b.txt']))

    const pushed = ['B.TXT', '*', '../kit/a.txt', 'Drafts/x.txt', 'link/a.txt', 'x" 0\ndel b.txt']
    expect((await job.refresh(pushed)).changes).toEqual([])
    expect(fs.existsSync(at('b.txt'))).toBe(true)
  })

  test('what the account can no longer read is shut', async () => {
    const files = { 'a.txt': 'a', 'b.txt': 'b', 'c/d.txt': 'd', 'e.txt': 'e' }
    const at = write('plain/closing', files)
    const options = { username: 'trawld' }
    const { job, run } = await crawl('plain/closing', options)
    await run()
    for (const name of ['b.txt', 'c']) fs.chmodSync(at(name), 0o700)
    await run()
    expect(await job.visibleTo('ann')).toEqual(['a.txt', 'e.txt'])
    await expect(check('plain/closing', options)).rejects.toThrow(
      /permissions of (b.txt|c); give it Read/,
    )
  })

  test('a file with new permissions that never downloads is shut', async () => {
    const at = write('plain/stuck', { 'a.txt': 'a', 'b.txt': 'b' })
    const { job, run } = await crawl('plain/stuck')
    await run()
    for (const name of ['a.txt', 'b.txt']) fs.appendFileSync(at(name), ' and more')
    fs.chmodSync(at('b.txt'), 0o600)
    const onlyLists = `input=$(cat)
      if printf '%s\\n' "$input" | grep -q '^get '; then exit 1; fi
      printf '%s\\n' "$input" | PATH='${samba.path}' smbclient "$@"`
    const programs = write('plain/programs', {})
    fs.mkdirSync(programs(''), { recursive: true })
    fs.writeFileSync(programs('smbclient'), `#!/bin/sh\n${onlyLists}`, { mode: 0o755 })
    vi.stubEnv('PATH', `${programs('')}:${samba.path}`)
    onTestFinished(() => void vi.stubEnv('PATH', samba.path))
    expect(await run()).toMatchObject({ failed: 2, changes: ['delete b.txt'] })
    expect(await job.visibleTo('ann')).toEqual(['a.txt'])
  })

  test('a listing may outlast `itemTimeout` while it keeps coming', async () => {
    const names = Array.from({ length: 30 }, (_, at) => `${at}.slow`)
    const at = write('plain/long', Object.fromEntries([...names, 'a.txt'].map((it) => [it, 'a'])))
    const slowly = `PATH='${samba.path}' smbclient "$@" | while IFS= read -r line; do
      case $line in FILENAME:*.slow) sleep 0.2;; esac
      printf '%s\\n' "$line"
    done`
    fs.writeFileSync(at('smbclient'), `#!/bin/sh\n${slowly}`, { mode: 0o755 })
    vi.stubEnv('PATH', `${at('')}:${samba.path}`)
    onTestFinished(() => void vi.stubEnv('PATH', samba.path))
    const options = { acl: false, include: ['*.txt'], connections: 1 }
    const { run } = await crawl('plain/long', options, { itemTimeout: '5s' })
    expect(await run()).toMatchObject({ result: 'succeeded', added: 1 })
  })

  test('a connection that breaks, at any point, deletes and changes nothing', async () => {
    const names = Array.from({ length: 12 }, (_, at) => `${at % 2 ? 'sub/' : ''}${at}.txt`)
    const writeAll = (size: number) =>
      write('plain/breaking', Object.fromEntries(names.map((name) => [name, 'x'.repeat(size)])))
    let limit = Infinity
    const url = `smb://127.0.0.1:${await samba.forward(445, () => limit)}/plain/breaking`
    vi.stubEnv('PATH', '/usr/bin')
    onTestFinished(() => void vi.stubEnv('PATH', samba.path))
    await expect(check('', { url })).rejects.toThrow(/only on port 445.*`readers`/)

    const { job, run } = await crawl('', { url, readers: [sids.legal], localGroups: {} })
    writeAll(10)
    await run()
    writeAll(5000)
    for (limit of [500, 4000, 7000, 20_000]) {
      expect(await run(), `${limit}`).toMatchObject({
        result: expect.stringMatching(/partial|failed/),
        deleted: 0,
      })
      expect(await job.visibleTo('cy')).toHaveLength(names.length)
      for (const { text } of job.records()) expect([10, 5000]).toContain(text?.length)
    }
    limit = Infinity
    expect(await run()).toMatchObject({ result: 'succeeded' })
    expect(await job.visibleTo('bob')).toEqual([])
  })

  test.each([
    ['plain', { password: 'wrong' }, /`username` or `password` was refused/],
    ['plain', { username: 'gone' }, /may not sign in.*DISABLED/],
    ['absent', {}, /no such share/],
    ['plain/absent', {}, /there is no folder/],
    ['guarded', { username: 'ed' }, /Read in the share's permissions/],
  ])('check of %s with %j names the cause', (path, options, cause) =>
    expect(check(path, options)).rejects.toThrow(cause),
  )

  describe('ldap', () => {
    async function namesOf(user: string, more = {}, context = {}) {
      const instance = await createInstance(ldap, { ...directory, ...more }, context)
      return Promise.resolve(instance.namesOf(user, new AbortController())).finally(instance.close)
    }
    const accountsIn = (names: string[] = []) =>
      Object.keys(sids)
        .filter((name) => names.includes(sids[name]))
        .sort()

    test('gives nested, primary and domain-local groups', async () => {
      const bob = await checkAuthority(ldap, directory, 'bob')
      expect(accountsIn(bob)).toEqual(['Domain Users', 'bob', 'interns', 'sales', 'staff'])
      expect(accountsIn(await namesOf('CY@corp.test'))).toEqual(['cy', 'legal', 'printers'])
      expect(await namesOf('ann@example.org', { userAttribute: 'mail' })).toContain(sids.ann)
    })

    test('gives nothing for an account that is disabled, expired or no user', async () => {
      for (const name of ['gone', 'expired', 'staff', 'FILES$', 'ann)(cn=*', 'ann\0x']) {
        expect(await namesOf(name), name).toBeUndefined()
      }
    })

    test('starts TLS, and only with a server that it trusts', async () => {
      const network = { ca: certificates.cert }
      expect(await namesOf('ann', { startTls: true }, { network })).toContain(sids.ann)
      await expect(namesOf('ann', { startTls: true })).rejects.toThrow(/`network.ca`/)
    })

    test('check names the right to read groups', async () => {
      const tokenGroups = 'b7c69e6d-2cc7-11d2-854e-00a0c983f608'
      const denial = `--sddl=(OD;;RP;${tokenGroups};;${sids.trawld})`
      const user = '--objectdn=CN=expired,CN=Users,DC=corp,DC=test'
      samba.run(['samba-tool', 'dsacl', 'set', '-s', samba.settings, user, denial])
      const base = 'CN=expired,CN=Users,DC=corp,DC=test'
      await expect(checkAuthority(ldap, { ...directory, base }, 'expired')).rejects.toThrow(
        /Windows Authorization Access Group/,
      )
    })
  })
})
