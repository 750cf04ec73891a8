import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { connect, createServer as createTcpServer } from 'node:net'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { checkRepository, createInstance, createTestJob } from 'trawld/sdk/testing'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import imap from '../../plugins/repository/imap/index.ts'
import { CLIENT, deskWithOAuth } from '../helpers/authorization-server.ts'
import { project } from '../helpers/drop-ins.ts'
import { eventually } from '../helpers/project.ts'
import { createAuthority } from './certificates.ts'
import { PASSWORD, startDovecot } from './dovecot.ts'

const authority = createAuthority('ours')
const { signal } = new AbortController()
let dovecot: Awaited<ReturnType<typeof startDovecot>>
let ownerOfToken: (token: string) => Promise<string | undefined>
const introspection = createServer(async (request, response) => {
  const username = await ownerOfToken(new URLSearchParams(await text(request)).get('token') ?? '')
  response.setHeader('content-type', 'application/json')
  response.end(JSON.stringify({ active: Boolean(username), username }))
})

beforeAll(async () => {
  await once(introspection.listen(0, '127.0.0.1'), 'listening')
  const url = `http://127.0.0.1:${(introspection.address() as any).port}/`
  dovecot = await startDovecot(authority.issue('mail', 'IP:127.0.0.1'), url)
})
afterAll(async () => {
  await dovecot?.server.close()
  introspection.close()
})

const mail = (subject: string, body = `About ${subject}`) =>
  `From: Bo <bo@example.org>\r\nTo: ann@example.org\r\nSubject: ${subject}\r\n\r\n${body}\r\n`

const WITH_ATTACHMENT = `From: bo@example.org
Subject: =?UTF-8?Q?Caf=C3=A9?=
MIME-Version: 1.0
Content-Type: multipart/mixed; boundary=b

--b
Content-Type: text/plain

See the menu.
--b
Content-Type: text/html; name=menu.html
Content-Disposition: attachment; filename=menu.html
Content-Transfer-Encoding: base64

${btoa('<p>Rhubarb crumble</p>')}
--b--
`.replaceAll('\n', '\r\n')

let accounts = 0

/** A new account, with messages of these subjects by folder. */
async function account(folders: Record<string, string[]>) {
  const user = `user${++accounts}`
  const client = await dovecot.logIn(user)
  onTestFinished(() => client.close())
  for (const [folder, subjects] of Object.entries(folders)) {
    if (folder !== 'INBOX') await client.mailboxCreate(folder)
    for (const subject of subjects) await client.append(folder, mail(subject))
  }
  const options = { host: '127.0.0.1', port: dovecot.port, tls: 'none', user, password: PASSWORD }
  return { user, client, options }
}

async function jobFor(options: object, more = {}) {
  const job = await createTestJob({
    repository: [imap, { ...options }],
    transformations: ['extract'],
    retry: { attempts: 2, delay: '1ms' },
    ...more,
  })
  onTestFinished(job.close)
  const titles = () => Object.fromEntries(job.records().map(({ id, title }) => [id, title]))
  return Object.assign(job, { titles })
}

async function check(options: object, context = {}) {
  const instance = await createInstance(imap, { ...options }, context)
  onTestFinished(instance.close)
  return instance.check?.({ signal })
}

/** Stands before Dovecot, to see the commands and to spoil the answers. */
async function relay() {
  const state = { port: 0, commands: '', spoil: (answer: string): string | undefined => answer }
  const server = createTcpServer((near) => {
    const far = connect(dovecot.port, '127.0.0.1').setEncoding('latin1')
    near.on('data', (bytes) => {
      state.commands += bytes
      far.write(bytes)
    })
    far.on('data', (answer: string) => {
      const spoilt = state.spoil(answer)
      if (spoilt === undefined) near.destroy()
      else near.write(spoilt, 'latin1')
    })
    near.on('error', () => {}).on('close', () => far.destroy())
    far.on('error', () => {}).on('close', () => near.destroy())
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  state.port = (server.address() as any).port
  return state
}

test('keeps the contract', async () => {
  const { options } = await account({ INBOX: ['One', 'Two'], Archive: ['Three'] })
  expect(await checkRepository(imap, options)).toHaveLength(3)
})

test('reads folders and attachments, marks nothing as seen, and downloads nothing twice', async () => {
  const { client, options, user } = await account({
    INBOX: ['One'],
    'Projets.Été & "co" 東京.2026': ['Two'],
    Trash: ['Thrown away'],
    Junk: ['Spam'],
  })
  await client.append('INBOX', WITH_ATTACHMENT, [], new Date('2020-02-03T04:05:06Z'))
  await client.append('INBOX', mail('Large', 'word '.repeat(1000)))
  const wire = await relay()
  const job = await jobFor({ ...options, port: wire.port, maxSize: '2kB' })
  expect((await job.run()).summary).toMatchObject({ result: 'succeeded', added: 3, skipped: 1 })
  expect(job.titles()).toEqual({
    'INBOX/1': 'One',
    'INBOX/2': 'Café',
    'Projets.Été & "co" 東京.2026/1': 'Two',
  })
  expect(job.records()[1]).toMatchObject({
    text: 'See the menu.\n\n# menu.html\n\nRhubarb crumble',
    url: expect.stringMatching(/^imap:\/\/127.0.0.1\/INBOX;UIDVALIDITY=\d+\/;UID=2$/),
    modified: '2020-02-03T04:05:06.000Z',
    fields: { folder: 'INBOX', author: 'bo@example.org', attachments: ['menu.html'] },
    acl: [{ allow: [user] }],
  })
  expect(await client.status('INBOX', { unseen: true })).toMatchObject({ unseen: 3 })
  expect(wire.commands).toMatch(/BODY\.PEEK/)

  wire.commands = ''
  expect((await job.run()).changes).toEqual([])
  expect(wire.commands).toMatch(/SEARCH/)
  expect(wire.commands).not.toMatch(/FETCH/)
  expect((await job.refresh(['Trash/1', 'Nowhere/1', 'INBOX/99', 'odd'])).changes).toEqual([])
  expect(JSON.stringify(await job.explain('Trash/7'))).toMatch(/junk, trash or drafts/)
})

test('`include` and `exclude` take folders with all below them', async () => {
  const { options } = await account({
    INBOX: ['a'],
    Trash: ['b'],
    'Work.Open': ['c'],
    'Work.Private.Pay': ['d'],
    '[Gmail].All Mail': ['e'],
  })
  const globs = { include: ['Work', 'trash', '[Gmail]/All Mail'], exclude: ['Work/Private'] }
  const job = await jobFor({ ...options, ...globs, acl: false })
  await job.run()
  expect(Object.values(job.titles()).sort()).toEqual(['b', 'c', 'e'])
  expect(job.records()[0].acl).toBeUndefined()
})

test('follows expunges, moves, renamed folders and a new UIDVALIDITY', async () => {
  const { client, options } = await account({
    INBOX: ['Expunged', 'Marked', 'Moved', 'Kept'],
    Old: ['Renamed'],
    Remade: ['First', 'Second'],
  })
  const job = await jobFor(options)
  await job.run()
  await client.mailboxOpen('INBOX')
  await client.messageDelete('1', { uid: true })
  await client.messageMove('3', 'Old', { uid: true })
  await client.messageFlagsAdd('2', ['\\Deleted'], { uid: true })
  await client.mailboxRename('Old', 'New')
  await client.mailboxDelete('Remade')
  await client.mailboxCreate('Remade')
  await client.append('Remade', mail('Same UID'))
  expect((await job.run()).summary.result).toBe('succeeded')
  expect(job.titles()).toEqual({
    'INBOX/4': 'Kept',
    'New/1': 'Renamed',
    'New/2': 'Moved',
    'Remade/1': 'Same UID',
  })
})

test('a refusal, a short listing or a lost connection deletes nothing', async () => {
  const { options } = await account({ INBOX: ['One', 'Two', 'Three'], Archive: ['Four'] })
  const wire = await relay()
  const job = await jobFor({ ...options, port: wire.port })
  const faults: [RegExp, string | undefined][] = [
    [/OK Search completed/, 'NO Busy'],
    [/OK List completed/, 'NO Busy'],
    [/OK \[READ-ONLY\]/, 'NO [UNAVAILABLE]'],
    [/OK Fetch completed/, 'NO Busy'],
    [/(?<=SEARCH 1 2) 3|(?<=UID ALL )1:3/, ' 1'],
    [/\* \d+ FETCH \([^{]*?\)\r\n/g, ''],
    [/BODY\[\]/, undefined],
    [/\* LIST/, undefined],
  ]
  await job.run()
  for (const [sign, replacement] of faults) {
    wire.spoil = (answer) => {
      if (replacement !== undefined) return answer.replace(sign, replacement)
      return sign.test(answer) ? undefined : answer
    }
    const { summary, changes } = await job.run({ mode: 'full' })
    expect(summary.result, `${sign}`).not.toBe('succeeded')
    expect(changes, `${sign}`).toEqual([])
  }
  // The messages of a folder that fails are asked about, but not downloaded.
  wire.spoil = (answer) => answer
  await job.run()
  wire.commands = ''
  wire.spoil = (answer) => answer.replace(/OK Search completed/, 'NO Busy')
  await job.run()
  expect(wire.commands).not.toMatch(/BODY/)
  wire.spoil = (answer) => answer
  expect(await job.run()).toMatchObject({ summary: { result: 'succeeded' }, changes: [] })
})

test('a folder that may not be read keeps its messages, and `check` names it', async () => {
  const { options, user } = await account({ INBOX: ['One'], Closed: ['Two'] })
  const job = await jobFor(options)
  await job.run()
  const rights = join(dovecot.server.dir, 'acl')
  writeFileSync(rights, `Closed user=${user} l\n`)
  onTestFinished(() => writeFileSync(rights, ''))
  expect(await job.run()).toMatchObject({ summary: { result: 'partial' }, changes: [] })
  await expect(check(options)).rejects.toThrow(/folder Closed: .*denied.*the right to read it/i)
})

test('a message that cannot be read does not stay open to former `readers`', async () => {
  const { options } = await account({ INBOX: ['Pay'] })
  const wire = await relay()
  const given = { ...options, port: wire.port }
  const job = await jobFor({ ...given, readers: ['staff'] })
  await job.run()
  wire.spoil = (answer) => (answer.includes('About Pay') ? undefined : answer)
  await job.edit({ repository: [imap, { ...given, readers: ['board'] }] })
  expect((await job.run()).summary.failed).toBe(1)
  expect(job.records()).toEqual([])
})

test('a wrong password is tried once', async () => {
  const { options } = await account({ INBOX: ['One'] })
  const wire = await relay()
  const job = await jobFor({ ...options, port: wire.port, password: 'wrong' })
  expect((await job.run()).summary.error).toMatch(/refused the login of user\d+.*the password/)
  expect(wire.commands.match(/AUTHENTICATE|LOGIN/g)).toHaveLength(1)
})

test.each(['implicit', 'starttls'])('with tls: %s, the certificate is checked', async (tls) => {
  const { options } = await account({})
  const secure = { ...options, tls, port: tls === 'implicit' ? dovecot.tlsPort : dovecot.port }
  await check(secure, { network: { ca: authority.cert } })
  await expect(check(secure)).rejects.toThrow(/certificate/)
})

test('logs in with OAuth, and renews a token that is refused', async () => {
  const { options, user } = await account({ INBOX: ['One'] })
  const provider = await deskWithOAuth(0)
  ownerOfToken = async (token) => {
    const headers = { authorization: `Bearer ${token}` }
    const { status } = await fetch(`${provider.url}/changes`, { headers })
    return status === 200 ? provider.callers.at(-1) : undefined
  }
  const refreshToken = await provider.newRefreshToken(user)
  const auth = { ...CLIENT, refreshToken, tokenUrl: `${provider.url}/token` }
  const job = await jobFor({ ...options, password: undefined, auth })
  expect((await job.run()).summary.added).toBe(1)
  expect((await job.run()).summary.result).toBe('succeeded')
  expect(provider.grants).toHaveLength(1)
  provider.expire()
  expect((await job.run()).summary.result).toBe('succeeded')
  expect(provider.grants).toHaveLength(2)
  const stranger = { ...options, password: undefined, auth: { token: 'made-up' } }
  await expect(check(stranger)).rejects.toThrow(/refused the login.*scope/)
})

test('a daemon hears of the inbox by IDLE and of other folders by polling', async () => {
  const { client, options, user } = await account({ INBOX: ['One', 'Two'], Archive: ['Old'] })
  const wire = await relay()
  const repository = { use: 'imap', ...options, port: wire.port, watch: true, pollInterval: '1s' }
  const outputs = ['search', { use: 'jsonl', path: 'out.jsonl' }]
  const here = project({ 'trawld.yaml': { jobs: { mail: { repository, outputs } } } })
  const daemon = await here.serve()
  const holds = (...ids: string[]) =>
    eventually(() => Object.keys(here.texts()).sort().join() === ids.join())
  await holds('Archive/1', 'INBOX/1', 'INBOX/2')
  const { lastRun } = await daemon.rest('mail')

  await client.append('INBOX', WITH_ATTACHMENT)
  await holds('Archive/1', 'INBOX/1', 'INBOX/2', 'INBOX/3')
  await client.mailboxOpen('INBOX')
  await client.messageMove('1', 'Archive', { uid: true })
  await holds('Archive/1', 'Archive/2', 'INBOX/2', 'INBOX/3')
  await client.mailboxOpen('Archive')
  await client.messageDelete('1', { uid: true })
  await holds('Archive/2', 'INBOX/2', 'INBOX/3')
  expect(wire.commands).toMatch(/ IDLE\r\n/)
  expect((await daemon.rest('mail')).lastRun).toEqual(lastRun)

  const search = async (reader: string) =>
    (await here.cli('search', 'rhubarb', '--reader', reader)).stdout
  expect(await search(user)).toMatch(/Café/)
  expect(await search('someone')).not.toMatch(/Café/)
})

test('`watch` needs no polling for the inbox, and ends when the connection does', async () => {
  const { client, options } = await account({ INBOX: ['One'] })
  const wire = await relay()
  const instance = await createInstance(imap, { ...options, port: wire.port, pollInterval: '1d' })
  onTestFinished(instance.close)
  const pushes = (instance.watch as any)({ signal })
  expect((await pushes.next()).value).toEqual([])
  await client.append('INBOX', mail('Two'))
  expect((await pushes.next()).value).toEqual(['INBOX/2'])
  wire.spoil = () => undefined
  await expect(pushes.next()).rejects.toThrow(/connection/i)
})
