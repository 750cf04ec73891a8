import { expect, test } from 'vitest'
import { project, toJsonl } from '../helpers/drop-ins.ts'
import { eventually } from '../helpers/project.ts'

/** A drop-in that re-exports an ES package, which takes its text from a CommonJS one. */
function projectWith(revision = '') {
  return project({
    'trawld.yaml': { jobs: { job: { repository: 'words', ...toJsonl } } },
    'plugins/words.js': "export { default } from 'words'",
    'node_modules/words/package.json': { type: 'module', main: 'index.js' },
    'node_modules/words/index.js': `import { defineRepository } from 'trawld/sdk'
import text from 'word'
export default defineRepository({ name: 'words', ${revision} create: () => ({
  seed: ({ queue }) => queue.enqueue({ id: 'a', version: '1' }),
  process: () => ({ status: 'ok', document: { text } }),
}) })`,
    ...word('one'),
  })
}

const word = (text: string) => ({ 'node_modules/word/index.js': `module.exports = '${text}'` })

test.each([
  ['redoes the documents', '', 'two'],
  ['leaves them to a plugin that declares `revision`', 'revision: 1,', 'one'],
])('an upgrade between two runs %s', async (_, revision, text) => {
  const here = projectWith(revision)
  await here.cli('run', 'job')
  here.write(word('two'))
  await here.cli('run', 'job')
  expect(here.texts()).toEqual({ a: text })
})

test('a running daemon takes up a package that is replaced, and then edited', async () => {
  const here = projectWith()
  const daemon = await here.serve()
  await daemon.run('job')
  const loads = () => daemon.stderr.split('"plugin.loaded"').length
  for (const text of ['replaced', 'edited']) {
    const before = loads()
    if (text === 'replaced') here.remove('node_modules/word')
    here.write(word(text))
    await eventually(() => loads() > before)
    await daemon.run('job')
    expect(here.texts()).toEqual({ a: text })
  }
})
