import assert from 'node:assert/strict'
import { hash } from 'node:crypto'
import { copyFileSync, mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { extname, join } from 'node:path'
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { createTestJob } from 'trawld/sdk/testing'
import { type Daemon, runInDaemon, withDaemon } from '../daemon.ts'
import { benchFile } from '../install.ts'
import { median, printSection, printTable, whole } from '../report.ts'
import type { Case } from '../settings.ts'
import { CLI, configure, trawld } from '../trawld.ts'

const SAMPLES = 7
const MAX_FILE_BYTES = 50_000

interface Sample {
  id: string
  question: string
}

/** Files that the dependencies ship, in an order that mixes them. */
function realFiles(): string[] {
  const root = benchFile('../../node_modules')
  const rank = (name: string) => hash('md5', name)
  return (readdirSync(root, { recursive: true }) as string[])
    .filter((name) => /^[^.].*\.(md|[cm]?[jt]s)$/.test(name))
    .map((name) => [rank(name), join(root, name)])
    .sort()
    .map(([, path]) => path)
    .filter((path) => statSync(path).isFile() && statSync(path).size < MAX_FILE_BYTES)
}

/** Fills a folder, and returns some of its files, each with six of its words. */
function copyInto(folder: string, files: string[]): Sample[] {
  mkdirSync(folder, { recursive: true })
  const samples: Sample[] = []
  for (const [at, file] of files.entries()) {
    const id = `${at}${extname(file)}`
    copyFileSync(file, join(folder, id))
    if (samples.length === SAMPLES) continue
    const words = readFileSync(file, 'utf8').match(/\b[a-z]{4,}\b/g) ?? []
    if (words.length > 100) samples.push({ id, question: words.slice(50, 56).join(' ') })
  }
  return samples
}

/** Times each feature through each interface, and resolves to the milliseconds by name. */
async function timeAll(dir: string, samples: Sample[]) {
  const times: Record<string, number> = {}
  async function time(name: string, act: (sample: Sample) => Promise<unknown>, asked = samples) {
    const all: number[] = []
    for (const sample of asked) {
      const start = performance.now()
      assert.ok(await act(sample), `${name} gave a wrong answer for ${sample.id}`)
      all.push(performance.now() - start)
    }
    times[name] = median(all)
  }
  const once = (name: string, act: () => Promise<unknown>) => time(name, act, samples.slice(0, 1))
  const cli = async (...words: string[]) =>
    JSON.parse((await trawld([...words, '--json'], dir)).output)

  async function commands(name: string) {
    await time(`search: ${name}`, async ({ question }) => (await cli('search', question)).total)
    await time(`read: ${name}`, async ({ id }) => (await cli('show', id)).text)
    await time(`explain: ${name}`, async ({ id }) => (await cli('explain', id)).known)
    await time(`status: ${name}`, () => cli('status'))
  }
  async function tools(name: string, transport: Parameters<Client['connect']>[0]) {
    const client = new Client({ name: 'bench', version: '1' })
    await client.connect(transport)
    const use = async (name: string, input: object): Promise<any> =>
      (await client.callTool({ name, arguments: { ...input } })).structuredContent
    try {
      await time(
        `search: ${name}`,
        async (one) => (await use('search', { query: one.question })).total,
      )
      await time(`read: ${name}`, async ({ id }) => (await use('read', { id })).text)
    } finally {
      await client.close()
    }
  }
  async function routes(daemon: Daemon) {
    const get = (path: string) => daemon.call('GET', path)
    await once('first run: API', async () => (await runInDaemon(daemon)).added)
    await once('unchanged run: API', async () => (await runInDaemon(daemon)).unchanged)
    await time('search: API', async (one) => (await get(`/search?q=${one.question}`)).total)
    await time('read: API', async ({ id }) => (await get(`/jobs/bench/document?id=${id}`)).text)
    await time('explain: API', async ({ id }) => (await get(`/jobs/bench/explain?id=${id}`)).known)
    await time('status: API', () => get('/jobs'))
  }

  const path = join(dir, 'files')
  const jobs = { bench: { repository: { use: 'filesystem', path } } }
  configure(dir, { jobs })
  await once('first run: command', async () => (await cli('run')).added)
  await once('unchanged run: command', async () => (await cli('run')).unchanged)
  await commands('command')
  const stdio = { command: process.execPath, args: [CLI, 'mcp'], cwd: dir }
  await tools('MCP, standard input', new StdioClientTransport(stdio))

  await withDaemon({ jobs, data: 'served' }, dir, async (daemon) => {
    await routes(daemon)
    await commands('command, to a daemon')
    const requestInit = { headers: { authorization: `Bearer ${daemon.token}` } }
    const url = new URL('/mcp', daemon.url)
    await tools('MCP, HTTP', new StreamableHTTPClientTransport(url, { requestInit }))
  })

  const job = await createTestJob({
    repository: ['filesystem', { path }],
    transformations: ['extract'],
  })
  await once('first run: test kit', async () => (await job.run()).summary.added)
  await once('unchanged run: test kit', async () => (await job.run()).summary.unchanged)
  await job.close()
  return times
}

export const interfaces: Case = async ({ interfaceSizes }, dir) => {
  const files = realFiles()
  const rows: Record<string, Record<string, string>> = {}
  for (const size of interfaceSizes) {
    assert.ok(size <= files.length, `there are only ${whole(files.length)} files`)
    const home = join(dir, String(size))
    const times = await timeAll(home, copyInto(join(home, 'files'), files.slice(0, size)))
    for (const [name, ms] of Object.entries(times)) {
      rows[name] = { ms: name, ...rows[name], [`${whole(size)} files`]: whole(ms) }
    }
  }
  printSection(
    'Interfaces',
    `Manuals and code from the dependencies. A run is timed once, and the rest ${SAMPLES} times.`,
  )
  printTable(Object.values(rows).sort((a, b) => a.ms.localeCompare(b.ms)))
}
