import { symlinkSync } from 'node:fs'
import { expect, test } from 'vitest'
import { attachmentDigest } from '../../daemon/registry/attachment-digest.ts'
import { packagesOf } from '../../daemon/registry/packages.ts'
import { project } from '../helpers/drop-ins.ts'

test.each(['README.md', '.hidden/a', 'a.test.txt', 'a.log', 'node_modules/a', '../linked/a'])(
  'an edit to %s changes the hash of an attached folder',
  async (name) => {
    const here = project({ 'notes/a': 'a', 'linked/b': 'b', [`notes/${name}`]: 'one' })
    symlinkSync('../linked', here.path('notes/link'))
    symlinkSync('../notes', here.path('linked/loop'))
    const before = await attachmentDigest(here.path('notes'))
    here.write({ [`notes/${name}`]: 'two' })
    expect(await attachmentDigest(here.path('notes'))).not.toBe(before)
  },
)

test('so does an edit to a file after the 5,000th', async () => {
  const here = project({ 'notes/z': 'one', 'linked/a': '' })
  // 71 links to one folder of 71 files are quick to make.
  for (let at = 0; at < 71; at++) {
    symlinkSync('absent', here.path(`linked/${at}`))
    symlinkSync('../linked', here.path(`notes/${at}`))
  }
  const before = await attachmentDigest(here.path('notes'))
  here.write({ 'notes/z': 'two' })
  expect(await attachmentDigest(here.path('notes'))).not.toBe(before)
})

test('a folder of ordinary files keeps the hash that version 0.1 gave it', async () => {
  const here = project({ 'notes/a': 'a', 'notes/d/b': 'b', 'notes/.git/HEAD': 'c' })
  expect(await attachmentDigest(here.path('notes'))).toBe('nSZrdeoPZYfsYPdD')
})

const installed = {
  'node_modules/a/package.json': { dependencies: { '@s/b': '1' }, devDependencies: { tool: '1' } },
  'node_modules/a/index.js': "require('undeclared')",
  'node_modules/a/build.js': "require('tool')",
  'node_modules/a/node_modules/@s/b/words.txt': 'one',
  'node_modules/undeclared/index.js': "require('a')",
  'node_modules/tool/index.js': '',
  'node_modules/trawld/index.js': '',
  'plugins/helper.cjs': "require('a')",
}

function pluginOf(code: string) {
  const here = project({ ...installed, 'plugins/p.ts': code })
  const hash = async () => (await packagesOf([here.path('plugins/p.ts')], new Map())).hash
  return { here, hash }
}

test.each([
  "export { default } from 'a'",
  "import 'a/index.js'",
  "const load = () => import('a')",
  "const load = createRequire(import.meta.url)\nload('a')",
  "import helper from './helper.cjs'",
])('a package is found in: %s', async (code) => {
  expect(await pluginOf(code).hash()).toBeDefined()
})

test.each([
  "import { z } from 'trawld/sdk'\nimport fs from 'fs'\nconst letter = 'a'",
  "import type { A } from 'a'",
  "// import a from 'a'",
])('none is found in: %s', async (code) => {
  expect(await pluginOf(code).hash()).toBeUndefined()
})

test.each([
  ['a/index.js', true],
  ['a/node_modules/@s/b/words.txt', true],
  ['undeclared/index.js', true],
  ['a/README.md', false],
  ['tool/index.js', false],
])('whether an edit to %s counts, wherever it is installed: %s', async (file, counts) => {
  const { here, hash } = pluginOf("import 'a'")
  here.write({ [`node_modules/${file}`]: `${here.read(`node_modules/${file}`)}\n` })
  expect((await hash()) !== (await pluginOf("import 'a'").hash())).toBe(counts)
})
