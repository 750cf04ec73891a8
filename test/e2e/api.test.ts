import { statSync } from 'node:fs'
import { expect, test } from 'vitest'
import { answer, numbers, project, toJsonl } from '../helpers/drop-ins.ts'
import { eventually } from '../helpers/project.ts'

test('the API guards every route, explains bad requests, and drives a job', async () => {
  const here = project({ 'docs/a.txt': 'a needle' })
  const { url, api, request, run } = await here.serve()
  expect(statSync(here.path('trawld-data/token')).mode & 0o777).toBe(0o600)

  const { paths } = await api('GET', 'openapi.json')
  const routes = Object.entries(paths).flatMap(([path, methods]: any) =>
    Object.keys(methods).map((method) => [method.toUpperCase(), path]),
  )
  expect(routes.length).toBeGreaterThan(30)
  for (const [method, path] of [
    ...routes,
    ['GET', '/api/v1/openapi.json'],
    ['GET', '/docs/json'],
    ['GET', '/absent'],
  ]) {
    for (const headers of [{}, { authorization: 'Bearer wrong' }]) {
      const { status } = await fetch(url + path.replace('{name}', 'docs'), {
        method,
        headers,
      } as any)
      expect([method, path, status]).toEqual([method, path, path === '/health' ? 200 : 401])
    }
  }
  expect((await fetch(`${url}/docs`)).status).toBe(200)

  const refusals: [string, string, unknown, number, string][] = [
    ['PUT', 'jobs/docs', { repository: 'filesytem' }, 400, 'did you mean "filesystem"'],
    ['PUT', 'jobs/docs', { repository: 'filesystem' }, 400, 'repository.path: this is required'],
    ['PUT', 'jobs/a%2Fb', { repository: 'web' }, 400, 'a name has'],
    ['PUT', 'jobs/docs', '{"repository":', 400, 'not valid JSON'],
    ['PUT', 'jobs/docs', `${'['.repeat(5000)}${']'.repeat(5000)}`, 400, 'nested'],
    ['PUT', 'jobs/docs', { arguments: { big: 'x'.repeat(4_100_000) } }, 413, '4MB'],
    ['POST', 'jobs/docs/start', undefined, 404, 'no job "docs"'],
    ['GET', 'search?q=a&limt=3', undefined, 400, 'did you mean "limit"'],
  ]
  for (const [method, path, body, status, message] of refusals) {
    const response = await request(method, path, body)
    expect([response.status, await response.json()]).toMatchObject([
      status,
      { code: expect.any(String), message: expect.stringContaining(message) },
    ])
  }

  const events = (await request('GET', 'events')).body?.pipeThrough(new TextDecoderStream()) as any
  expect(
    await api('PUT', 'jobs/docs', { repository: { use: 'filesystem', path: 'docs' } }),
  ).toMatchObject({ name: 'docs', state: 'idle' })
  expect(await run('docs')).toMatchObject({ result: 'succeeded', added: 1 })
  expect((await request('POST', 'jobs/docs/abort')).status).toBe(409)
  expect(await api('GET', 'search?q=needle')).toMatchObject({ items: [{ id: 'a.txt' }] })
  expect(await api('GET', 'plugins')).toContainEqual(
    expect.objectContaining({
      kind: 'repository',
      name: 'web',
      source: 'bundled',
      configSchema: expect.any(Object),
    }),
  )
  expect(await (await request('GET', '/metrics')).text()).toContain(
    'trawld_runs_total{job_name="docs",result="succeeded"} 1',
  )
  let heard = ''
  for await (const text of events) {
    heard += text
    if (heard.includes('daemon.idle')) break
  }
  expect(heard).toMatch(/event: run.started\ndata: {.*\n\nevent: run.succeeded/)

  here.write({ 'docs/b.txt': 'b' })
  expect(
    await here.json('run', 'docs', '--dry-run'),
    'commands go through the daemon',
  ).toMatchObject([{ change: 'added', id: 'b.txt' }, { added: 1 }])
  expect(await here.json('run', 'docs')).toMatchObject([{ added: 1, unchanged: 1 }])
  expect(await here.cli('serve')).toMatchObject({ code: 1, stderr: expect.stringContaining(url) })
})

const leaky = `import { defineRepository, secret, z } from 'trawld/sdk'
export default defineRepository({
  name: 'leaky',
  config: z.object({ url: z.string(), key: secret(z.string()) }),
  create: ({ url, key }, { log, state }) => ({
    check() {
      throw new Error('refused ' + key + ' at ' + url)
    },
    async seed({ queue }) {
      const session = await state.update('session', () => 'PLANTED-in-state')
      console.log('using', key, url, session)
      log.warn({ key }, 'signing in at ' + url)
      await queue.enqueue(['a'])
    },
    process() {
      throw new Error('refused ' + encodeURIComponent(key) + ' of length ' + key.length + ' at ' + url)
    },
  }),
})
`

test('a planted secret shows up in no reply, log, metric, event or export', async () => {
  const url = (where) => `https://ann:PLANTED-${where}@example.test/?api_key=PLANTED-query-${where}`
  const job = (repository) => ({
    repository,
    retry: { attempts: 1 },
    notifications: [
      { use: 'webhook', url: 'http://127.0.0.1:9/PLANTED-hook', events: ['job.stale'] },
    ],
  })
  const here = project({
    'plugins/leaky.ts': leaky,
    'key.txt': 'PLANTED in a file\n',
    'trawld.yaml': {
      server: { token: '${TOKEN}' },
      connections: {
        source: { use: 'leaky', url: url('file'), key: '${file:key.txt}' },
        lost: { use: 'absent', key: 'PLANTED-lost' },
      },
      jobs: { filed: job('source') },
    },
  })
  here.env.TOKEN = 'PLANTED-token'
  const daemon = await here.serve()
  const { api, request, run } = daemon
  const events = (await request('GET', 'events')).body?.pipeThrough(new TextDecoderStream()) as any

  const stored = await api(
    'PUT',
    'jobs/stored',
    job({ use: 'leaky', url: url('api'), key: 'PLANTED/literal' }),
  )
  await api('PUT', 'jobs/stored', stored.definition)
  const seen: unknown[] = [stored, await run('filed'), await run('stored')]
  expect(seen[2], 'a masked secret keeps its value').toMatchObject({
    error: expect.stringContaining('of length 15'),
  })
  seen.push(await api('POST', 'connections/source/check'), await api('POST', 'jobs/stored/check'))
  for (const path of [
    'jobs',
    'connections',
    'plugins',
    'status',
    'openapi.json',
    '/metrics',
    'jobs/filed/runs',
    'jobs/filed/documents',
    'jobs/stored/failures',
    'jobs/stored/explain?id=a',
  ]) {
    seen.push(await (await request('GET', path)).text())
  }
  for await (const text of events) {
    if (seen.push(text) && text.includes('run of stored failed')) break
  }
  seen.push(
    await here.cli('config', 'export'),
    await here.cli('status', 'stored'),
    daemon.stdout,
    daemon.stderr,
  )

  expect(daemon.stderr).toContain('using ********')
  expect(JSON.stringify(seen).match(/.{0,80}PLANTED.{0,20}/g)).toBeNull()
})

test('SIGTERM lets what is in flight finish, and the run resumes at the next start', async () => {
  const body = `appendFileSync('calls', item.id + ' ')\nawait new Promise((done) => setTimeout(done, 300))\n${answer('item.id')}`
  const here = project({
    'plugins/numbers.ts': numbers(6, body, "import { appendFileSync } from 'node:fs'"),
    'trawld.yaml': { jobs: { job: { repository: 'numbers', concurrency: 2, ...toJsonl } } },
  })
  const first = await here.serve()
  const { runId } = await first.api('POST', 'jobs/job/start')
  await eventually(() => here.read('calls'))
  first.child.kill('SIGTERM')
  expect(await first.code).toBe(0)
  expect(here.changes()).toHaveLength(here.read('calls').trim().split(' ').length)
  expect((await (await here.serve()).rest('job')).lastRun).toMatchObject({ runId, added: 6 })
  expect(here.read('calls').trim().split(' ')).toHaveLength(6)
})

test('commands reach a daemon though they lack its variables, and only while it serves', async () => {
  const jobs = { job: { repository: { use: 'filesystem', path: '${FOLDER}' } } }
  const here = project({ 'trawld.yaml': { jobs }, 'docs/a.txt': 'text' })
  here.env.FOLDER = 'docs'
  const daemon = await here.serve()
  here.env = {}
  expect(await here.json('run')).toMatchObject([{ added: 1 }])
  daemon.child.kill('SIGKILL')
  await daemon.code
  expect(await here.cli('status')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('FOLDER'),
  })
})
