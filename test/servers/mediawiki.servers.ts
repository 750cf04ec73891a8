import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { checkRepository, createInstance, createTestJob } from 'trawld/sdk/testing'
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from 'vitest'
import mediawiki from '../../plugins/repository/mediawiki/index.ts'
import { ADMIN, BOT, startMediawiki } from './mediawiki.ts'

const PRIVATE = "$wgGroupPermissions['*']['read'] = false;"
const { signal } = new AbortController()
let wiki: Awaited<ReturnType<typeof startMediawiki>>

const edit = (title: string, text: string) => wiki.act('edit', { title, text })
const upload = (filename: string, text: string) =>
  wiki.act('upload', {
    filename,
    file: new File([text], filename),
    text: 'A list',
    ignorewarnings: 1,
  })
const sql = (query: string) => wiki.maintain('sql', `--query=${query}`)

beforeAll(async () => {
  wiki = await startMediawiki()
  await edit('Template:Phone', '555-0100')
  await edit(
    'Café & co',
    '== Hours ==\nCall {{Phone}}.\n* [[Menu|Our menu]]\n[[Category:Good food]]',
  )
  await edit('Cafe', '#REDIRECT [[Café & co]]')
  await edit('Talk:Café & co', 'Is it open?')
  await upload('Prices.txt', 'Tea costs two')
})
afterEach(() => wiki.configure(''))
afterAll(() => wiki?.server.close())

async function jobFor(more = {}) {
  const job = await createTestJob({
    repository: [mediawiki, { url: wiki.url, ...more }],
    transformations: ['extract'],
    retry: { attempts: 1 },
  })
  onTestFinished(job.close)
  const find = (title: string) => job.records().find((record) => record.title === title)
  const titles = () => job.records().map(({ title }) => title)
  return Object.assign(job, { find, titles: () => titles().sort() })
}

async function instanceFor(more = {}) {
  const instance = await createInstance(mediawiki, { url: wiki.url, ...more })
  onTestFinished(instance.close)
  return instance
}

test('keeps the contract', async () => {
  expect(await checkRepository(mediawiki, { url: wiki.url, namespaces: ['File'] })).toHaveLength(2)
})

test('reads rendered pages, and renders nothing twice', async () => {
  const job = await jobFor()
  await job.run()
  expect(job.titles()).toEqual(['Café & co', 'Main Page'])
  expect(job.find('Café & co')).toMatchObject({
    text: '## Hours\n\nCall 555-0100.\n\n- Our menu',
    url: expect.stringMatching(/Caf%C3%A9_%26_co$/),
    fields: { categories: ['Good food'] },
    modified: expect.any(String),
  })
  wiki.takeRequests()
  expect((await job.run()).changes).toEqual([])
  expect(wiki.takeRequests()).not.toMatch(/action=parse|allpages/)
  expect(JSON.stringify(await job.explain('Talk:Café & co'))).toMatch(/outside `namespaces`/)

  await job.edit({ repository: [mediawiki, { url: wiki.url, readers: ['staff'] }] })
  wiki.takeRequests()
  expect((await job.run()).summary.updated).toBe(2)
  expect(wiki.takeRequests()).toMatch(/allpages/)
})

test('follows edits, templates, moves, deletions and restorations by recent changes alone', async () => {
  const names = ['Edited', 'Moved', 'Banished', 'Deleted', 'Redirected', 'Replaced', 'Usurper']
  for (const name of names) await edit(`Help:${name}`, `${name} {{Sign}}`)
  await edit('Template:Sign', 'old sign')
  await edit('Help:Signed', 'By {{Sign}}')
  const job = await jobFor({ namespaces: ['help'] })
  await job.run()
  const movedId = job.find('Help:Moved')?.id

  await edit('Help:Edited', 'New words')
  await edit('Help:Added', 'Fresh')
  await edit('Help:Redirected', '#REDIRECT [[Help:Edited]]')
  await wiki.act('move', { from: 'Help:Moved', to: 'Help:Renamed' })
  await wiki.act('move', { from: 'Help:Banished', to: 'Project:Banished', noredirect: 1 })
  await wiki.act('delete', { title: 'Help:Deleted' })
  await wiki.act('delete', { title: 'Help:Replaced' })
  await wiki.act('move', { from: 'Help:Usurper', to: 'Help:Replaced' })
  wiki.takeRequests()
  await job.run()
  const left = ['Added', 'Edited', 'Renamed', 'Replaced', 'Signed']
  expect(job.titles()).toEqual(left.map((name) => `Help:${name}`))
  expect(job.find('Help:Edited')?.text).toBe('New words')
  expect(job.find('Help:Replaced')?.text).toBe('Usurper old sign')
  expect(job.find('Help:Renamed')).toMatchObject({
    id: movedId,
    url: expect.stringMatching(/Renamed$/),
  })

  // Without their own entries, only the template can lead to the pages.
  sql("DELETE FROM recentchanges WHERE rc_title = 'Signed'")
  // MediaWiki keeps a page's old rendering if its template is edited in the same second as the page.
  await sleep(1000)
  await edit('Template:Sign', 'new sign')
  await wiki.act('undelete', { title: 'Help:Deleted' })
  wiki.maintain('runJobs')
  await job.run()
  expect(job.find('Help:Signed')?.text).toBe('By new sign')
  expect(job.find('Help:Deleted')?.text).toBe('Deleted new sign')
  expect(wiki.takeRequests()).not.toMatch(/allpages/)
})

test('reads a private wiki and its files', async () => {
  wiki.configure(PRIVATE)
  const job = await jobFor({ auth: ADMIN, namespaces: ['File'], readers: ['staff'] })
  const texts = () => job.records().map(({ text }) => text)
  await upload('Notes.txt', 'First')
  await job.run()
  expect(texts().sort()).toEqual(['A list', 'A list', 'First', 'Tea costs two'])
  for (const { acl } of job.records()) expect(acl).toEqual([{ allow: ['staff'] }])
  await upload('Notes.txt', 'Second')
  await wiki.act('delete', { title: 'File:Prices.txt' })
  await job.run()
  expect(texts()).toEqual(['A list', 'Second'])
})

test('`check` names what is missing', async () => {
  const check = async (more: object) => (await instanceFor(more)).check?.({ signal })
  await expect(check({ namespaces: ['Nope'] })).rejects.toThrow(
    /no namespace Nope; it has Main, Talk/,
  )
  wiki.configure(PRIVATE)
  await expect(check({})).rejects.toThrow(/the right "read"/)
  const auth = { ...BOT, password: BOT.password.replace('a', 'b') }
  await expect(check({ auth })).rejects.toThrow(/refused the login of Admin@trawld/)
  await expect(check({ auth: { ...ADMIN, password: 'wrong' } })).rejects.toThrow(/Incorrect/)
  await check({ auth: BOT })
  await expect(check({ auth: BOT, namespaces: ['File'] })).rejects.toThrow(/own name and password/)
})

test('a page that cannot be rendered does not stay open to former `readers`', async () => {
  const job = await jobFor({ readers: ['staff'] })
  await job.run()
  expect(job.titles()).not.toEqual([])
  wiki.configure("$wgAPIModules['parse'] = 'ApiDisabled';")
  await job.edit({ repository: [mediawiki, { url: wiki.url, readers: ['board'] }] })
  await job.run()
  expect(job.titles()).toEqual([])
})

test('waits while the wiki lags', async () => {
  wiki.configure("$wgHooks['ApiMaxLagInfo'][] = function (&$info) { $info['lag'] = 60; };")
  const checking = (await instanceFor()).check?.({ signal })
  await expect(checking).rejects.toMatchObject({ name: 'RetryLater', after: 5000, pauseBin: true })
})

test('logs in again when its session has ended', async () => {
  const instance = await instanceFor({ auth: BOT })
  await instance.check?.({ signal })
  wiki.configure("$wgCookiePrefix = 'another';")
  wiki.takeRequests()
  await instance.check?.({ signal })
  expect(wiki.takeRequests()).toMatch(/assert=user.*meta=tokens.*assert=user/s)
})

test('a wiki that turns private deletes nothing, and a page that is closed or suppressed goes', async () => {
  for (const name of ['Closed', 'Suppressed', 'Open']) await edit(`User:Admin/${name}`, name)
  const job = await jobFor({ namespaces: ['User'], listEvery: '0s' })
  await job.run()
  wiki.configure(PRIVATE)
  expect(await job.run()).toMatchObject({ summary: { result: 'failed' }, changes: [] })

  // Neither leaves a trace in the changes that others may read.
  sql("DELETE FROM page WHERE page_title = 'Admin/Suppressed'")
  wiki.configure("$closed = ['User:Admin/Closed'];")
  await job.run()
  expect(job.titles()).toEqual(['User:Admin/Open'])
})

test('lists every page, in several batches, once recent changes no longer reach back', async () => {
  const job = await jobFor({ namespaces: ['Project talk'] })
  await job.run()
  const page = (number: number) =>
    `<page><title>Project talk:P${number}</title><revision><timestamp>2020-01-01T00:00:00Z</timestamp>
    <contributor><username>Admin</username></contributor><text>Text ${number}</text></revision></page>`
  const dump = join(wiki.server.dir, 'dump.xml')
  const pages = Array.from({ length: 51 }, (_, number) => page(number)).join('')
  writeFileSync(dump, `<mediawiki version="0.10">${pages}</mediawiki>`)
  wiki.maintain('importDump', '--no-updates', dump)
  sql('DELETE FROM recentchanges')
  expect((await job.run()).summary).toMatchObject({ result: 'succeeded', added: 51 })
})
