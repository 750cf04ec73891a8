import { createHmac } from 'node:crypto'
import { apiAddressOf } from 'trawld/sdk/github'
import { checkAuthority, checkRepository, createInstance } from 'trawld/sdk/testing'
import { expect, onTestFinished, test } from 'vitest'
import authority from '../../plugins/authority/github/index.ts'
import throttled from '../../plugins/repository/github/index.ts'
import { loadSchema, Site, TOKEN } from '../../plugins/repository/github/test/site.ts'
import { project } from '../helpers/drop-ins.ts'
import { testJob } from '../helpers/fakes.ts'
import { listen } from '../helpers/server.ts'
import { programs } from './programs.ts'

const schema = loadSchema(programs.githubSchema())
const github = { ...throttled, throttles: [] }
const signal = new AbortController().signal

async function open(more = {}) {
  const site = new Site(schema)
  site.url = (await listen(site.handle)).url
  onTestFinished(() => expect(site.violations).toEqual([]))
  const access = { url: site.url, token: TOKEN }
  const options = { ...access, repositories: ['acme'], public: true, ...more }
  const members = { ...access, owners: ['acme'] }
  const job = await testJob({
    repository: [github, options],
    authority: [authority, members],
    retry: { attempts: 2 },
  })
  const titlesOf = (records: any[]) =>
    records
      .filter(({ id }) => !id.startsWith('repositories/'))
      .map(({ title }) => title)
      .sort()
  return {
    ...{ site, options, members, job },
    app: site.repository('acme/app'),
    vault: site.repository('acme/vault', 'PRIVATE', ['ann', 'crawler']),
    async run(mode?: string) {
      site.requests = []
      return (await job.run({ mode })).summary
    },
    titles: () => titlesOf(job.records()),
    named: (name: string): any => job.records().find(({ title }) => title === name),
    async seenBy(user: string) {
      const ids = await job.visibleTo(user)
      return titlesOf(job.records().filter(({ id }) => ids.includes(id)))
    },
    downloads: () => site.requests.filter((name) => /^(Thread|Posts|\/.*)$/.test(name)),
  }
}

test('it meets the contract, and so does its authority', async () => {
  const { site, app, vault, options, members } = await open()
  const issue = site.thread(app, 'issues', 'Crash', site.upload(app, 'log.txt', 'Trace'))
  for (const words of ['a', 'b', 'c']) site.post(issue, 'comments', 'bob', words)
  site.thread(vault, 'pullRequests', 'Fix')
  site.thread(vault, 'discussions', 'Why')
  expect(await checkRepository(github, options)).toHaveLength(6)
  await checkAuthority(authority, members, 'ann')
})

test('each kind of site has its API in its own place', () => {
  const sites = ['https://github.com/', 'https://acme.ghe.com', 'https://git.example.org:8443/']
  expect(sites.map(apiAddressOf)).toEqual([
    'https://api.github.com',
    'https://api.acme.ghe.com',
    'https://git.example.org:8443/api',
  ])
})

test('a thread has all its posts in order, less drafts and hidden ones', async () => {
  const { site, app, run, named } = await open()
  const issue = site.thread(
    app,
    'issues',
    'Crash',
    '<!-- Say what\r\nhappened -->\r\nUse `<!-- x -->`\r\n```\r\nopen',
  )
  site.edit(issue, {
    closed: true,
    labels: { nodes: [{ name: 'bug' }] },
    milestone: { title: 'v2' },
  })
  site.post(issue, 'comments', null, 'Same')
  site.post(issue, 'comments', 'bob', 'Buy now', { isMinimized: true })
  site.post(issue, 'comments', 'bob', '```html\n<!-- kept -->\n```')

  const pull = site.thread(app, 'pullRequests', 'Fix', '')
  const review = site.post(pull, 'reviews', 'bob', 'Nearly', { state: 'CHANGES_REQUESTED' })
  for (const path of ['a.ts', 'b.ts', 'c.ts']) {
    site.post(review, 'comments', 'bob', `Mend ${path}`, { path, state: 'SUBMITTED' })
  }
  site.post(pull, 'comments', 'ann', 'Done')
  site.post(pull, 'reviews', 'crawler', 'A draft', { state: 'PENDING' })
  site.post(pull, 'reviews', 'bob', 'Good', { state: 'APPROVED' })
  site.edit(pull, { closed: true, merged: true })

  const discussion = site.thread(app, 'discussions', 'Why', 'Why so?')
  for (const words of ['Unsure', 'No idea']) site.post(discussion, 'comments', 'bob', words)
  const answer = site.post(discussion, 'comments', 'ann', 'Because', { isAnswer: true })
  for (const words of ['r1', 'r2', 'r3']) site.post(answer, 'replies', 'bob', words)

  expect(await run()).toMatchObject({ result: 'succeeded' })
  const outline = (title: string) =>
    named(title).text.replaceAll(', 2026-03-02\n\n', ' | ').split('\n\n')
  expect(outline('Crash')).toEqual([
    'Use `<!-- x -->`\n```\nopen\n```',
    '## ghost | Same',
    '## bob | ```html\n<!-- kept -->\n```',
  ])
  expect(outline('Fix')).toEqual([
    'Fix',
    '## bob reviewed: changes requested | Nearly',
    '## bob on a.ts | Mend a.ts',
    '## bob on b.ts | Mend b.ts',
    '## bob on c.ts | Mend c.ts',
    '## ann | Done',
    '## bob reviewed: approved | Good',
  ])
  expect(outline('Why').slice(3)).toEqual([
    '## ann answered | Because',
    '## bob | r1',
    '## bob | r2',
    '## bob | r3',
  ])
  expect(named('Crash').fields).toMatchObject({
    kind: 'issue',
    state: 'closed',
    labels: ['bug'],
    milestone: 'v2',
  })
  expect(named('Fix').fields).toMatchObject({ kind: 'pull request', state: 'merged' })
  expect(named('Why').fields).toMatchObject({ kind: 'discussion', category: 'Q&A' })
})

test("an unchanged run reads no thread, and a comment's edit or deletion is seen", async () => {
  const { site, app, run, named, downloads } = await open()
  const issues = ['A', 'B', 'C', 'D', 'E'].map((title) => site.thread(app, 'issues', title))
  site.edit(issues[4], { body: site.upload(app, 'log.txt', 'Trace') })
  const [first] = ['One', 'Two'].map((words) => site.post(issues[0], 'comments', 'bob', words))
  const rude = site.post(issues[1], 'comments', 'bob', 'Rude')
  await run()
  expect(await run()).toMatchObject({ unchanged: 8 })
  expect(downloads()).toEqual([])
  site.edit(first, { body: 'Better' })
  site.remove(rude)
  expect(await run()).toMatchObject({ updated: 2 })
  expect(downloads()).toHaveLength(2)
  expect([named('A').text.includes('Better'), named('B').text]).toEqual([true, 'About B'])
})

test('a minimal run lists only the latest changes, unless a repository has changed', async () => {
  const { site, app, run, titles, seenBy, downloads } = await open({
    discussions: false,
    pullRequests: false,
  })
  const issues = Array.from({ length: 20 }, (_, at) => site.thread(app, 'issues', `I${at}`))
  site.now += 3_600_000
  await run()
  site.edit(issues[0], { title: 'Renamed' })
  site.remove(issues[1])
  expect(await run('minimal')).toMatchObject({ updated: 1, deleted: 0 })
  expect(site.requests.filter((name) => name === 'Threads')).toHaveLength(2)
  expect(await run()).toMatchObject({ updated: 0, deleted: 1 })
  expect([titles().length, downloads()]).toEqual([19, []])
  app.visibility = 'PRIVATE'
  await run('minimal')
  expect(await seenBy('bob')).toEqual([])
})

test('deletions, transfers, renames and lost access', async () => {
  const { site, app, vault, run, titles, named, seenBy } = await open({
    repositories: ['acme/app', 'acme/vault'],
  })
  const [deleted, moved] = ['Deleted', 'Moved', 'Stays'].map((title) =>
    site.thread(app, 'issues', title),
  )
  site.edit(deleted, { body: site.upload(app, 'log.txt', 'Trace') })
  site.thread(app, 'discussions', 'Talk')
  await run()
  site.remove(deleted)
  site.transfer(moved, vault)
  app.nameWithOwner = 'other/tool'
  app.hasDiscussionsEnabled = false
  expect(await run()).toMatchObject({ result: 'succeeded', added: 1, deleted: 4 })
  expect([titles(), await seenBy('bob')]).toEqual([['Moved', 'Stays'], ['Stays']])
  expect(named('Stays').url).toContain('/other/tool/')
  vault.own.hidden = true
  expect(await run()).toMatchObject({ deleted: 2, warnings: 1 })
  expect(titles()).toEqual(['Stays'])
})

test('each user finds what GitHub lets them read, with no new run', async () => {
  const { site, app, vault, job, options, run, seenBy } = await open()
  const inner = site.repository('acme/inner', 'INTERNAL', ['bob'])
  const third = site.repository('acme/third', 'PRIVATE', ['bob'])
  for (const repository of [app, vault, inner, third])
    site.thread(repository, 'issues', repository.nameWithOwner.slice(5))
  await run()
  expect(await seenBy('Ann')).toEqual(['app', 'vault'])
  expect(await seenBy('bob')).toEqual(['app', 'inner', 'third'])
  expect(await seenBy('"} nobody')).toEqual(['app'])
  vault.own.readers = ['bob']
  inner.own.readOnly = true
  expect([await seenBy('ann'), await seenBy('bob')]).toEqual([['app'], ['app', 'third', 'vault']])

  // On an Enterprise Server, "public" may mean only those who can sign in.
  await job.edit({ repository: [github, { ...options, public: undefined }] })
  await run()
  expect([await seenBy('nobody'), await seenBy('ann')]).toEqual([[], ['app']])
  site.before = (name) => (name === 'Access' ? [502, 'Bad gateway'] : undefined)
  await expect(seenBy('bob')).rejects.toThrow('502')
})

test.each(['nothing', 'Repository', 'Threads', 'Thread', '/user-attachments'])(
  'a repository that becomes private is shut while %s fails',
  async (failing) => {
    const { site, app, run, seenBy } = await open({ attachments: 'all' })
    site.thread(app, 'issues', 'Crash', site.upload(app, 'log.txt', 'Trace'))
    await run()
    Object.assign(app, { visibility: 'PRIVATE' }).own.readers = ['ann']
    site.before = (name) => (name.replace(/\/files.*/, '') === failing ? [502, ''] : undefined)
    await run()
    expect(await seenBy('bob')).toEqual([])
    site.before = () => undefined
    await run()
    expect([await seenBy('ann'), await seenBy('bob')]).toEqual([['Crash', 'log.txt'], []])
  },
)

test('the token fetches a file only when asked to, and never for a public thread', async () => {
  const { site, app, vault, job, options, run, titles, named, seenBy } = await open({
    maxSize: '1kB',
  })
  const secret = site.upload(vault, 'pay.txt', 'Salaries')
  const elsewhere = site.upload(app, 'other.txt', '').replace('127.0.0.1', 'localhost')
  const files = [
    site.upload(app, 'my log.txt', 'Trace'),
    site.upload(app, 'big.txt', 'x'.repeat(2000)),
  ]
  site.thread(app, 'issues', 'Open', [secret, elsewhere, ...files].join(' '))
  site.post(site.thread(vault, 'issues', 'Pay'), 'comments', 'ann', secret)
  site.before = (name) =>
    (name.endsWith('/pay.txt') && [200, '<h1>Sign in</h1>', { 'content-type': 'text/html' }]) ||
    undefined
  expect(await run()).toMatchObject({ result: 'succeeded', skipped: 3, warnings: 3 })
  expect(titles()).toEqual(['Open', 'Pay', 'my log.txt'])
  expect(await named('my log.txt').body.text()).toBe('Trace')

  site.before = () => undefined
  await job.edit({ repository: [github, { ...options, attachments: 'all' }] })
  await run()
  expect(await seenBy('ann')).toEqual(['Open', 'Pay', 'my log.txt', 'pay.txt'])
  expect(await seenBy('bob')).toEqual(['Open', 'my log.txt'])
  await job.edit({ repository: [github, { ...options, attachments: 'none' }] })
  await run()
  expect(titles()).toEqual(['Open', 'Pay'])
})

const secondary = { message: 'You have exceeded a secondary rate limit.' }
const primary = { type: 'RATE_LIMITED', message: 'API rate limit exceeded for user ID 1.' }
const spent = { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '4000000000' }

test.each([
  ['the hourly limit', [200, { errors: [primary] }, spent], { at: 4e12 }],
  ['a secondary limit with a time', [403, secondary, { 'retry-after': '90' }], { after: 90_000 }],
  ['a secondary limit with none', [403, secondary], { after: 60_000 }],
  ['a secondary limit with status 200', [200, { errors: [secondary] }], { after: 60_000 }],
])('%s pauses the job for as long as GitHub asks', async (_, reply, when) => {
  const { site, options } = await open()
  site.before = () => reply
  const instance: any = await createInstance(github, options)
  onTestFinished(() => instance.close())
  const item = { id: 'threads/1', attempt: 1, declareAcl() {} }
  await expect(instance.process(item, { signal })).rejects.toMatchObject({
    name: 'RetryLater',
    pauseBin: true,
    ...when,
  })
  expect(site.requests).toHaveLength(1)
})

test('a run gets past a limit, and a partial answer deletes nothing', async () => {
  const { site, app, run, titles } = await open()
  for (const title of ['A', 'B', 'C']) site.thread(app, 'issues', title)
  const limits = [
    [403, secondary, { 'retry-after': '0' }],
    [200, { errors: [primary] }, { ...spent, 'x-ratelimit-reset': '1' }],
  ]
  site.before = (name) => (name === 'Thread' ? limits.shift() : undefined)
  expect(await run()).toMatchObject({ result: 'succeeded', added: 5 })

  const list = (nodes: unknown[], hasNextPage = false) => ({
    node: { list: { nodes, pageInfo: { hasNextPage, endCursor: null } } },
  })
  const tooMuch = {
    type: 'RESOURCE_LIMITS_EXCEEDED',
    message: 'Resource limits for this query exceeded.',
  }
  for (const body of [
    { data: list([]), errors: [tooMuch] },
    { data: list([null]) },
    { data: list([], true) },
    { data: { node: null } },
    {},
  ]) {
    site.before = (name, { after }) => (name === 'Threads' && after ? [200, body] : undefined)
    expect(await run(), JSON.stringify(body)).toMatchObject({ result: 'partial', deleted: 0 })
  }
  site.before = () => [
    200,
    {
      data: { node: null },
      errors: [{ type: 'FORBIDDEN', path: ['node'], message: 'SAML enforcement' }],
    },
  ]
  expect(await run()).toMatchObject({ result: 'failed', deleted: 0 })
  expect(titles()).toEqual(['A', 'B', 'C'])
})

test("a long thread has a heartbeat after each page, which restarts the item's time limit", async () => {
  const { site, app, options } = await open()
  const issue = site.thread(app, 'issues', 'Long')
  for (let count = 0; count < 10; count++) site.post(issue, 'comments', 'bob', 'More')
  const instance: any = await createInstance(github, options)
  onTestFinished(() => instance.close())
  const queue = { heartbeat: () => site.requests.push('beat') }
  await instance.process(
    { id: `threads/${issue.id}`, attempt: 1, declareAcl() {} },
    { signal, queue },
  )
  expect(site.requests.join(' ')).toContain('Posts beat Posts beat')
})

test('check names what is missing', async () => {
  const { site, vault, options, members } = await open()
  const check = async (plugin: any, given: object) => {
    const instance: any = await createInstance(plugin, given)
    return instance.check({ signal }).finally(() => instance.close())
  }
  await expect(check(github, { ...options, token: 'wrong' })).rejects.toThrow('Bad credentials')
  await expect(check(github, { ...options, repositories: ['acme/ap', 'acne'] })).rejects.toThrow(
    /under acme\/ap;.*under acne;/,
  )
  site.lacks = new Set(['pullRequests', 'discussions'])
  await expect(check(github, options)).rejects.toThrow(/"Pull requests: read".*"Discussions: read"/)
  await check(github, { ...options, pullRequests: false, discussions: false })
  await expect(check(authority, { ...members, owners: ['acne'] })).rejects.toThrow('named acne')
  vault.own.readOnly = true
  await expect(check(authority, members)).rejects.toThrow(/acme\/vault.*write access/)
})

test('a webhook refreshes a thread, if the job takes its repository', async () => {
  const hookSecret = 'hush'
  const { site, app, vault, job, run, titles, seenBy } = await open({ hookSecret })
  const [edited, moved] = ['Old', 'Moved'].map((title) => site.thread(app, 'issues', title))
  await run()
  const send = (event: string, json: object, secret = hookSecret) => {
    const body = JSON.stringify(json)
    const signature = `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`
    return job.receive({
      body,
      headers: { 'x-github-event': event, 'x-hub-signature-256': signature },
    })
  }
  site.edit(edited, { title: 'New' })
  const edit = { issue: { node_id: `old:${edited.id}` } }
  expect((await send('issues', edit, 'wrong')).refused).toBeDefined()
  await send('issues', edit)
  const new_issue = { node_id: site.transfer(moved, vault).id }
  await send('issues', { issue: { node_id: moved.id }, changes: { new_issue } })
  const foreign = site.thread(site.repository('acme-labs/app'), 'discussions', 'Foreign')
  await send('discussion', { discussion: { node_id: foreign.id } })
  expect([titles(), await seenBy('bob')]).toEqual([['Moved', 'New'], ['New']])
  app.visibility = 'PRIVATE'
  await send('repository', { action: 'privatized' })
  expect(await seenBy('bob')).toEqual([])
})

test('from the command line to a search as two users', async () => {
  const { site, vault, options, members } = await open()
  const issue = site.thread(vault, 'issues', 'Pay', 'Some words. '.repeat(160))
  const comment = site.post(issue, 'comments', 'bob', 'The salary table. '.repeat(40))
  const job = {
    repository: { use: 'github', ...options },
    authority: { use: 'github', ...members },
  }
  const here = project({ 'trawld.yaml': { jobs: { job } } })
  expect(await here.json('run')).toMatchObject([{ result: 'succeeded', added: 3 }])
  const find = async (user: string) =>
    (await here.json('search', 'salary', '--user', user))[0].items
  expect(await find('ann')).toMatchObject([{ title: 'Pay', citation: comment.url() }])
  expect(await find('bob')).toEqual([])
})
