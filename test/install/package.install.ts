import { delimiter, posix } from 'node:path'
import { marked } from 'marked'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { Stranger } from './stranger.ts'
import { setsUpOcr, tsc, works } from './uses.ts'

// Installs are slow, so each way to install is tried on one Node, and not on all of them.
const [firstNode = process.execPath, secondNode = firstNode, thirdNode = firstNode] =
  process.env.TRAWLD_TEST_NODES?.split(delimiter) ?? []

const publisher = new Stranger(firstNode)
let gitUrl: string
let tarball: string
let packed: string[]

beforeAll(async () => {
  gitUrl = await publisher.publishCheckout()
  const printed = await publisher.run('npm', 'pack', '--json', gitUrl)
  const [{ filename, files }] = JSON.parse(printed)
  tarball = publisher.path(filename)
  packed = files.map(({ path }) => path)
})
afterAll(() => publisher.close())

function stranger(node: string): Stranger {
  const here = new Stranger(node)
  onTestFinished(() => here.close())
  return here
}

test('the tarball holds the licence, and no tests or source', () => {
  expect(packed).toContain('LICENSE')
  const isSource = (path: string) => /(?<!\.d)\.tsx?$/.test(path) && !path.startsWith('config/')
  expect(packed.filter((path) => path.includes('.test.') || isSource(path))).toEqual([])
})

test('the tarball holds every file that its documents link to', () => {
  const linked: string[] = []
  for (const page of packed.filter((path) => path.endsWith('.md'))) {
    marked.walkTokens(marked.lexer(publisher.read(`source/${page}`)), (token) => {
      if (token.type !== 'link' && token.type !== 'image') return
      const [path] = token.href.split('#')
      if (path && !URL.canParse(path)) linked.push(posix.join(posix.dirname(page), path))
    })
  }
  expect(linked).toContain('docs/installing.md')
  const isPacked = (target: string) =>
    packed.some((path) => path === target || path.startsWith(posix.join(target, '/')))
  expect(linked.filter((target) => !isPacked(target))).toEqual([])
})

test.each([
  ['the tarball', () => tarball, firstNode],
  ['a git URL', () => gitUrl, secondNode],
])('it works in a project, installed from %s', async (_, source, node) => {
  const here = stranger(node)
  here.write({ 'package.json': { private: true, type: 'module' } })
  await here.run('npm', 'install', source())
  await works(here, here.path('node_modules/.bin/trawld'))

  // In a project, types are found through the package's exports, with no `paths`.
  const options = ['--noEmit', '--strict', '--module', 'nodenext', '--types', 'node']
  await here.run(tsc, ...options, 'plugins/stamp.ts')
})

test('it works installed globally, from the tarball', async () => {
  const here = stranger(thirdNode)
  await here.run('npm', 'install', '--global', '--prefix', here.path('prefix'), tarball)
  await works(here, here.path('prefix/bin/trawld'))
  await setsUpOcr(here, here.path('prefix/bin/trawld'))
})
