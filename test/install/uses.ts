// What a new user does with an installed trawld, whose command is `trawld`.
import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { expect } from 'vitest'
import { packageRoot } from '../../daemon/installation.ts'
import { makeSample, pdfOf, writers } from '../../plugins/transformation/extract/test/samples.ts'
import { scanOf, shown } from '../../plugins/transformation/extract/test/scans.ts'
import { listen } from '../helpers/server.ts'
import type { Stranger } from './stranger.ts'

export const tsc = join(packageRoot, 'node_modules/.bin/tsc')

const stamp = `
import { defineTransformation, z } from 'trawld/sdk'

export default defineTransformation({
  name: 'stamp',
  config: z.object({ word: z.string() }),
  create: ({ word }) => ({
    transform: (document) => ({ ...document, text: \`\${document.text} \${word.toLowerCase()}\` }),
  }),
})
`

const pages = {
  '/': '<a href="/fish">Fish</a> <a href="/birds">Birds</a>',
  '/fish': '<h1>Herring</h1><p>Herring swim in shoals</p>',
  '/birds': '<h1>Gannets</h1><p>Gannets nest on cliffs, and dive for herring</p>',
}
const question = 'where does a gannet make its nest?'

async function search(here: Stranger, trawld: string, ...words: string[]): Promise<any[]> {
  return JSON.parse(await here.run(trawld, 'search', ...words, '--json')).items
}

/** Resolves to the citation that answers `question`. */
async function crawlsAndSearches(here: Stranger, trawld: string): Promise<string> {
  const { url } = await listen((request, response) => {
    const body = pages[request.url as string]
    response.writeHead(body ? 200 : 404, { 'content-type': 'text/html' }).end(body)
  })
  const transformations = ['extract', { use: 'stamp', word: 'SMOKED' }]
  here.write({
    'plugins/stamp.ts': stamp,
    'trawld.yaml': { jobs: { site: { repository: { use: 'web', urls: [url] }, transformations } } },
  })
  await here.run(trawld, 'run')
  expect(await search(here, trawld, '"shoals" "smoked"')).toMatchObject([{ id: `${url}/fish` }])

  const [{ citation }] = await search(here, trawld, ...question.split(' '))
  expect(citation).toBe(`${url}/birds`)
  return citation
}

async function answersAnAssistant(transport, citation: string) {
  const client = new Client({ name: 'test', version: '1' })
  const call = async (name: string, input): Promise<any> =>
    (await client.callTool({ name, arguments: input })).structuredContent
  try {
    await client.connect(transport)
    const { hits } = await call('search', { query: question })
    expect(hits[0].citation).toBe(citation)
    expect((await call('read', { id: hits[0].id })).text).toContain('dive for herring')
  } finally {
    await client.close()
  }
}

async function servesItsPages(url: string) {
  for (const page of ['/', '/docs']) {
    const html = await (await fetch(url + page)).text()
    const files = [...html.matchAll(/(?:src|href)="([^"#]+)"/g)].map(([, file]) => file)
    expect(files.length, page).toBeGreaterThan(1)
    for (const file of files) {
      const response = await fetch(new URL(file, url + page))
      await response.arrayBuffer()
      expect(response.status, file).toBe(200)
    }
  }
}

async function serves(here: Stranger, trawld: string, citation: string) {
  const args = ['mcp', '--config', here.path('trawld.yaml')]
  const overStdio = new StdioClientTransport({ ...here.options, cwd: '/', command: trawld, args })
  await answersAnAssistant(overStdio, citation)

  const { url, stop } = await here.start(trawld)
  await servesItsPages(url)
  const token = await here.run(trawld, 'token', 'create', 'assistant', '--scope', 'search')
  const requestInit = { headers: { authorization: `Bearer ${token.trim()}` } }
  const overHttp = new StreamableHTTPClientTransport(new URL('/mcp', url), { requestInit })
  await answersAnAssistant(overHttp, citation)
  expect(await stop()).toBe(0)
}

/** Each format loads its libraries on first use, so only reading it shows that they are there. */
async function readsEachFormat(here: Stranger, trawld: string) {
  const files = Object.entries(writers).map(([extension, write], index) => [
    `files/report.${extension}`,
    write(makeSample(1, index + 1)),
  ])
  here.write(Object.fromEntries(files))
  here.write({ 'files/old.txt': Buffer.from('Le café ferme à midi, même en été.', 'latin1') })
  const summary = JSON.parse(await here.run(trawld, 'run', './files', '--json'))
  expect(summary).toMatchObject({ added: files.length + 1, skipped: 0 })
  expect(summary.warnings).toBeUndefined()
  const [{ text }] = await search(here, trawld, 'midi')
  expect(text).toContain('même en été')
}

async function hasTypes(here: Stranger) {
  const subpaths = readdirSync(join(packageRoot, 'plugin-sdk')).filter((name) =>
    existsSync(join(packageRoot, 'plugin-sdk', name, 'index.ts')),
  )
  // The declarations are checked too, since a type that they lack would silently be `any`.
  const check = () => here.run(tsc, '-p', 'plugins/notes', '--skipLibCheck', 'false')
  here.write({
    'plugins/notes/stamp.ts': stamp,
    'plugins/notes/sdk.ts': subpaths.map((name) => `import 'trawld/sdk/${name}'`).join('\n'),
  })
  await check()
  here.write({ 'plugins/notes/stamp.ts': stamp.replace('z.string()', 'z.number()') })
  await expect(check()).rejects.toThrow("'toLowerCase' does not exist on type 'number'")
}

async function writesAndSharesAPlugin(here: Stranger, trawld: string) {
  await here.run(trawld, 'plugin', 'new', 'repository', 'notes')
  await here.run(trawld, 'plugin', 'test', 'plugins/notes')
  const [{ filename }] = JSON.parse(await here.run('npm', 'pack', '--json', './plugins/notes'))
  await hasTypes(here)
  here.remove('plugins/notes')

  await here.run(trawld, 'plugin', 'add', filename)
  const repository = { use: 'notes', label: 'Memo' }
  here.write({ 'trawld.yaml': { jobs: { notes: { repository } } } })
  await here.run(trawld, 'run', 'notes')
  expect(await search(here, trawld, 'memo')).toMatchObject([{ job: 'notes', title: 'Memo hello' }])
}

export async function works(here: Stranger, trawld: string) {
  const citation = await crawlsAndSearches(here, trawld)
  await serves(here, trawld, citation)
  await readsEachFormat(here, trawld)
  await writesAndSharesAPlugin(here, trawld)
}

export async function setsUpOcr(here: Stranger, trawld: string) {
  await here.run(trawld, 'setup', 'ocr')
  const scan = await scanOf(['The ferry leaves at seven.'])
  here.write({ 'scans/notice.pdf': pdfOf([shown(scan)]) })
  await here.run(trawld, 'run', './scans')
  const [{ text }] = await search(here, trawld, 'when does the ferry leave')
  expect(text).toContain('The ferry leaves at seven.')
}
