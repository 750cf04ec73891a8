import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { rootCertificates } from 'node:tls'
import { eventTypes } from 'trawld/sdk'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { configSchema } from '../daemon/config/config-schema.ts'
import { jobSchema } from '../daemon/config/job-schema.ts'
import { configFrom } from '../daemon/config/load.ts'
import { errorTypes, TrawldError } from '../daemon/errors.ts'
import { packageRoot } from '../daemon/installation.ts'
import { project, toJsonl } from './helpers/drop-ins.ts'
import { eventually } from './helpers/project.ts'
import { listen } from './helpers/server.ts'
import { Walkthrough } from './helpers/walkthrough.ts'

const read = (path: string) => readFileSync(join(packageRoot, path), 'utf8')
const blocks = (page: string, language: string) =>
  [...read(page).matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 'gs'))].map(
    ([, code]) => code,
  )
const pages = [
  'README.md',
  ...readdirSync(join(packageRoot, 'docs'), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
]

test.each(pages)('the links of %s lead somewhere, and its YAML is valid', (page) => {
  for (const [, file, anchor] of read(page).matchAll(/\]\((?!http)([^)#]*)#?([^)]*)\)/g)) {
    const target = file ? join(dirname(page), file) : page
    expect(existsSync(join(packageRoot, target)), target).toBe(true)
    if (anchor) expect(read(target).toLowerCase().replaceAll(' ', '-')).toContain(`#-${anchor}\n`)
  }
  for (const block of blocks(page, 'yaml')) {
    const value = parse(block.replace(/\$\{file:.*?\}/g, 'what-the-file-holds'))
    const isWhole = Object.keys(value).every((key) => key in configSchema.shape)
    configFrom(isWhole ? value : { jobs: { job: { repository: 'web', ...value } } }, {
      baseDir: project({ 'corp-ca.pem': rootCertificates[0] }).dir,
    })
  }
})

test('every key and event is documented', () => {
  for (const key of Object.keys({ ...configSchema.shape, ...jobSchema.shape })) {
    expect(read('docs/configuration.md')).toContain(`| \`${key}\` `)
  }
  for (const type of eventTypes) expect(read('docs/operating.md')).toContain(`\`${type}\``)
})

test('the page of errors has each type under its status and code, with a cause and a remedy', () => {
  const documented = read('docs/errors.md')
    .split('\n## ')
    .slice(1)
    .flatMap((section) =>
      [...section.matchAll(/^\| `(\w+)` +\| \w.*\| \w.*\|$/gm)].map(
        ([, type]) => `${section.split('\n')[0]} ${type}`,
      ),
    )
  const real = Object.keys(errorTypes).map((type: any) => {
    const { status, code } = new TrawldError(type, '')
    return `${status} \`${code}\` ${type}`
  })
  expect(documented).toEqual(real)
})

test("the guide shows its connector's real code, and its test passes", async () => {
  const shown = blocks('docs/plugin-guide.md', 'ts')
  const connector = read('config/examples/plugins/helpdesk/index.ts')
  expect(shown).toContain(connector)
  expect(connector.trimEnd().split('\n').length).toBeLessThanOrEqual(40)
  const guideTest = shown.find((code) => code.includes('createTestJob'))
  const here = project()
  await here.json('plugin', 'new', 'repository', 'notes')
  here.write({ 'plugins/notes/index.test.ts': guideTest })
  expect(await here.cli('plugin', 'test', 'plugins/notes')).toMatchObject({ code: 0 })
})

test("the README's first commands give its cited answer", async () => {
  const [commands] = blocks('README.md', 'console')
  const page = new Walkthrough(`~~~console\n${commands}~~~`, { 'npx trawld': 'trawld' })
  cpSync(join(packageRoot, 'docs'), page.here.path('docs'), { recursive: true })
  await page.finish()
})

test("the README's connector works, and indexes no refusal", async () => {
  let status = 200
  const { url: baseUrl } = await listen((request, response) => {
    const list = [{ id: 7, updated: status }]
    if (request.url === '/tickets') response.end(JSON.stringify(list))
    else response.writeHead(status).end(JSON.stringify({ subject: 'Help', body: `A ${status}` }))
  })
  const repository = { use: 'tickets', baseUrl, auth: { token: 'the token' } }
  const here = project({
    'plugins/tickets.ts': blocks('README.md', 'ts')[0],
    'trawld.yaml': { jobs: { job: { repository, ...toJsonl } } },
  })
  await here.json('run')
  status = 401
  expect(await here.json('run')).toMatchObject([{ result: 'failed' }])
  expect(here.texts()).toEqual({ 7: 'A 200' })
})

test('the shipped configuration indexes this manual', async () => {
  const here = project()
  const flags = ['--config', join(packageRoot, 'config/trawld.yaml'), '--data', 'trawld-data']
  const { rest } = await here.serve(...flags)
  await eventually(async () => (await rest('manual')).lastRun)
  const [{ items }] = await here.json('search', 'deletion', 'guard', ...flags)
  expect(items[0].id).toBe('guarantees.md')
})
