import { expect, test } from 'vitest'
import { Prose } from './prose.ts'

function blocksOf(write: (prose: Prose) => void) {
  const prose = new Prose(1e6)
  write(prose)
  const text = prose.finish()
  return prose.blocks.map(({ start, end, ...rest }) => ({ text: text.slice(start, end), ...rest }))
}

test('a paragraph that looks like a heading or a fence is escaped', () => {
  expect(blocksOf((prose) => prose.paragraph('\n# of\0 items\n```\n#1 '))).toEqual([
    { type: 'paragraph', text: '\\# of items\n\\```\n#1' },
  ])
})

test('appended content keeps its blocks, and takes the place that they lack', () => {
  const blocks = blocksOf((prose) => {
    prose.write('Before')
    prose.place = { page: 2 }
    prose.append({ text: '# A', blocks: [{ type: 'heading', level: 1, start: 0, end: 3 }] })
    prose.append({ text: '\nplain\n' })
  })
  expect(blocks).toEqual([
    { type: 'paragraph', text: 'Before' },
    { type: 'heading', level: 1, page: 2, text: '# A' },
    { type: 'paragraph', page: 2, text: 'plain' },
  ])
})

test('a long table is one block, as wide as its widest row', () => {
  const [table, ...others] = blocksOf((prose) => {
    for (let row = 0; row < 5000; row++) prose.row(['a'])
    prose.row(['b', 'c'])
  })
  expect(others).toEqual([])
  expect(table?.text).toBe(`| a |  |\n| --- | --- |\n${'| a |  |\n'.repeat(4999)}| b | c |`)
})

test('a table of one cell is a paragraph', () => {
  expect(blocksOf((prose) => prose.row(['', 'a|b']))).toEqual([{ type: 'paragraph', text: 'a|b' }])
})
