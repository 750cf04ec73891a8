import { mkdirSync, readdirSync, readFileSync } from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { eventually, isAlive, Project } from '../helpers/project.ts'
import { crawl, fetching, hang, json, page, serve, shell, showing } from './apps.ts'

test.each([
  ['a busy loop', 'for (;;);', 'its scripts were still busy'],
  ['all memory', 'for (const all = []; ; ) all.push(Array(1e6).fill(0.5))', 'crashed its tab'],
])('a page that takes %s costs one item', async (_, code, cause) => {
  const { first, indexed, why } = await crawl(
    { '/': page('home', 'bad', ...'abcdef'), '/bad': shell(code), '*': showing('Fine') },
    { renderTimeout: '10s' },
    { retry: { attempts: 1 } },
  )
  expect(first).toMatchObject({ failed: 1 })
  expect(indexed()).toHaveLength(7)
  expect(await why('/bad')).toContain(cause)
})

/** The real command, with a temporary folder of its own by which its browser is known. */
async function startRun(routes) {
  const site = await serve(routes)
  const repository = { use: 'web', urls: [site.origin] }
  const job = {
    repository,
    outputs: [{ use: 'jsonl', path: 'out.jsonl' }],
    workers: 1,
    retry: { attempts: 1 },
  }
  const project = new Project({ 'trawld.yaml': { jobs: { app: job } } })
  onTestFinished(() => project.close())
  const temporary = project.path('t')
  mkdirSync(temporary)
  project.env = { TMPDIR: temporary }
  const running = project.spawn('run', '--json')
  await eventually(() => site.paths().includes('/data'))

  const read = (pid: number, name: string) => {
    try {
      return readFileSync(`/proc/${pid}/${name}`, 'utf8')
    } catch {
      return ''
    }
  }
  const parentOf = (pid: number) => Number(/PPid:\s*(\d+)/.exec(read(pid, 'status'))?.[1])
  const processes = () =>
    readdirSync('/proc')
      .map(Number)
      .filter(
        (pid) => read(pid, 'cmdline').includes(`${temporary}/trawld-browser-`) && isAlive(pid),
      )
  const isBrowser = (pid: number) =>
    /^(?!.*--type=).*--remote-debugging-pipe/s.test(read(pid, 'cmdline'))
  const browser = processes().find(isBrowser) as number
  const leftovers = () => [
    ...processes(),
    ...readdirSync(temporary).filter((name) => /browser|chrom|playwright/.test(name)),
  ]
  return { site, project, running, browser, runner: parentOf(browser), leftovers }
}

test('pages in a browser that dies are rendered again, and no browser outlives the run', async () => {
  const { site, project, running, browser, leftovers } = await startRun({
    '/': page('home', ...'abc'),
    '/data': hang,
    '*': fetching('/data'),
  })
  site.routes['/data'] = json('Fine')
  process.kill(browser, 'SIGKILL')
  expect(await running.code).toBe(0)
  expect(Object.values(project.texts()).sort()).toEqual(['Fine', 'Fine', 'Fine', 'home'])
  await expect.poll(leftovers).toEqual([])
})

test('a runner that is killed leaves no browser or profile, even a frozen one', async () => {
  const { running, browser, runner, leftovers } = await startRun({
    '/': fetching('/data'),
    '/data': hang,
  })
  expect(leftovers()).not.toEqual([])
  process.kill(browser, 'SIGSTOP')
  running.child.kill('SIGSTOP')
  process.kill(runner, 'SIGKILL')
  await expect.poll(leftovers).toEqual([])
})
