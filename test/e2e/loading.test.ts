import { expect, test } from 'vitest'
import { project } from '../helpers/drop-ins.ts'

// Node's module hooks differ between versions, so .ci/run runs this file on several.

const plugin = `
  import { createRequire } from 'node:module'
  import { defineRepository } from 'trawld/sdk'
  import common from './common.cjs'
  import data from './data.json' with { type: 'json' }
  import { Word } from './word.js'

  const required = createRequire(import.meta.url)('./required.js')

  export default defineRepository({
    name: 'mixed',
    create: () => ({
      seed: ({ queue }) => queue.enqueue([{ id: 'a' }]),
      async process() {
        const { late } = await import('./late.ts')
        const text = [Word.Typed, data.word, common, required, late].join(' ')
        return { status: 'ok', document: { text } }
      },
    }),
  })`

test('a drop-in made of every kind of module loads, with no warning', async () => {
  const here = project({
    'plugins/mixed/index.ts': plugin,
    'plugins/mixed/word.ts': `export enum Word { Typed = 'typed' }`,
    'plugins/mixed/late.ts': `export const late: string = 'late'`,
    'plugins/mixed/data.json': { word: 'json' },
    'plugins/mixed/common.cjs': `module.exports = 'common'`,
    'plugins/mixed/required.js': `module.exports = 'required'`,
    'trawld.yaml': {
      jobs: { mixed: { repository: 'mixed', outputs: [{ use: 'jsonl', path: 'out.jsonl' }] } },
    },
  })
  const { code, stdout, stderr } = await here.cli('run', 'mixed')
  expect(stdout + stderr).not.toMatch(/Warning/)
  expect([code, here.texts()], stderr).toEqual([0, { a: 'typed json common required late' }])
})
